//! Sets `CODE_DIGEST`, by which a sweep knows the results of another build. A version number is not enough, since
//! builds from git share one.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{env, fs, io};

/// A package lacks the core's source, and pins the core's version instead.
const SOURCES: [&str; 5] = ["src", "crates/core/src", "data/pro-log.csv", "models", "Cargo.lock"];

fn hash_tree(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if path.is_file() {
        (path, fs::read(path)?).hash(hasher);
    } else if path.is_dir() {
        let mut entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        entries.sort();
        entries.iter().try_for_each(|entry| hash_tree(entry, hasher))?;
    }
    Ok(())
}

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    (env!("CARGO_PKG_VERSION"), env::var_os("CARGO_FEATURE_TRAIN")).hash(&mut hasher);
    for source in SOURCES.into_iter().filter(|source| Path::new(source).exists()) {
        println!("cargo::rerun-if-changed={source}");
        hash_tree(Path::new(source), &mut hasher)?;
    }
    println!("cargo::rustc-env=CODE_DIGEST={:016x}", hasher.finish());
    Ok(())
}
