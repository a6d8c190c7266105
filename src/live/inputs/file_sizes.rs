//! The sizes of the files that arguments name, where the shell would find them.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

/// Many commands name the same file or pattern.
#[derive(Default)]
pub struct FileSizes(FxHashMap<PathBuf, Option<u64>>);

/// With `~` and the variables of the environment filled in.
pub fn expanded(folder: &Path, name: &str) -> PathBuf {
    let variable = |name: &str| std::env::var(name).ok();
    let expand =
        |text: &str| shellexpand::full_with_context_no_errors(text, || variable("HOME"), variable).into_owned();
    Path::new(&expand(&folder.to_string_lossy())).join(expand(name))
}

impl FileSizes {
    /// Of a pattern such as `*.txt`, the total.
    pub fn of(&mut self, folder: &Path, name: &str) -> Option<u64> {
        let bytes = |path: &Path| Some(std::fs::metadata(path).ok().filter(|file| file.is_file())?.len());
        *self.0.entry(expanded(folder, name)).or_insert_with_key(|path| {
            // `**` would walk a whole tree, which no plain shell does.
            let pattern = path.to_str().filter(|text| text.contains(['*', '?', '[']) && !text.contains("**"));
            bytes(path).or_else(|| {
                glob::glob(pattern?).ok()?.flatten().filter_map(|file| bytes(&file)).reduce(u64::saturating_add)
            })
        })
    }
}
