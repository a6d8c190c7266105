//! The lines of `slurm.conf`: comments, continued lines, quotes and `Include`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use turnaround_core::error::{Error, Result, fail};

use crate::files::read_text;
use crate::trace::text::lines::shown;

const MOST_FILES: usize = 1000;
const DEEPEST_INCLUDE: usize = 20;

/// One `Key=value`.
#[derive(Debug, Clone)]
pub struct Setting {
    /// The file and the line.
    pub place: Arc<str>,
    /// As it was typed.
    pub key: String,
    pub value: String,
}

impl Setting {
    pub fn name(&self) -> String {
        self.key.to_lowercase()
    }

    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::Failed(format!("{}: `{}`: {cause}", self.place, shown(self.to_string().as_bytes())))
    }

    pub fn parse<T>(&self, parse: impl FnOnce(&str) -> Result<T, String>) -> Result<T> {
        parse(&self.value).map_err(|cause| self.error(cause))
    }

    /// Each item of its list, as a setting of its own. A flag has an empty value.
    pub fn items(&self) -> impl Iterator<Item = Self> {
        let items = self.value.split(',').map(|item| item.trim().trim_start_matches('='));
        items.filter(|item| !item.is_empty() && *item != "(null)").map(|item| {
            let (key, value) = item.split_once('=').unwrap_or((item, ""));
            Self { place: self.place.clone(), key: key.to_owned(), value: value.to_owned() }
        })
    }
}

impl std::fmt::Display for Setting {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        if self.value.is_empty() { out.write_str(&self.key) } else { write!(out, "{}={}", self.key, self.value) }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Conf {
    /// None is empty.
    pub lines: Vec<Vec<Setting>>,
    /// All that were read, the main one first.
    pub files: Vec<PathBuf>,
}

impl Conf {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(path, &read_text(path)?)
    }

    pub fn parse(path: &Path, text: &str) -> Result<Self> {
        let mut conf = Self { lines: Vec::new(), files: vec![path.to_owned()] };
        conf.add(path, text, 0).map(|()| conf)
    }

    fn add(&mut self, path: &Path, text: &str, depth: usize) -> Result<()> {
        let (mut joined, mut first) = (String::new(), 0);
        // One more line ends a last one that is continued.
        for (index, line) in text.replace("\r\n", "\n").split(['\n', '\r']).chain([""]).enumerate() {
            first = if joined.is_empty() { index + 1 } else { first };
            let comment = line.match_indices('#').map(|(at, _)| at).find(|&at| !line[..at].ends_with('\\'));
            let line = line[..comment.unwrap_or(line.len())].trim_end();
            joined.push_str(line.trim_end_matches('\\'));
            if line.ends_with('\\') {
                continue;
            }
            let (line, place) = (std::mem::take(&mut joined), format!("{}:{first}", path.display()));
            match line.trim().split_once(char::is_whitespace) {
                Some((word, name)) if word.eq_ignore_ascii_case("include") => {
                    self.include(path, name.trim(), &place, depth)?
                }
                _ => self.lines.extend(Some(settings(&line, place.into())?).filter(|line| !line.is_empty())),
            }
        }
        Ok(())
    }

    /// A copy of a cluster's files is seldom where the cluster has them, so the end of the path is also looked for
    /// beside the main file.
    fn include(&mut self, from: &Path, name: &str, place: &str, depth: usize) -> Result<()> {
        if depth >= DEEPEST_INCLUDE || self.files.len() >= MOST_FILES {
            fail!("{place}: too many files include one another; does one include itself?");
        }
        let cluster = self.lines.iter().flatten().rfind(|setting| setting.name() == "clustername");
        let name = name.trim_matches('"').replace("%c", cluster.map_or("%c", |setting| &setting.value));
        let folders = [&self.files[0], from].map(|file| file.with_file_name(""));
        let ends = name.match_indices('/').map(|(at, _)| &name[at + 1..]).filter(|_| name.starts_with('/'));
        let mut candidates =
            ends.chain([name.as_str()]).flat_map(|end| folders.iter().map(move |folder| folder.join(end)));
        let Some(paths) = candidates.find_map(|path| matching(&path)) else {
            fail!("{place}: there is no file `{name}` to include; put a copy beside {}", from.display())
        };
        for path in paths {
            let text = read_text(&path).map_err(|cause| Error::Failed(format!("{place}: {cause}")))?;
            self.files.push(path.clone());
            self.add(&path, &text, depth + 1)?;
        }
        Ok(())
    }
}

/// The file, or those that fit a `*` in its name; `None` if it or their folder does not exist.
fn matching(path: &Path) -> Option<Vec<PathBuf>> {
    let Some((start, end)) = path.file_name()?.to_str()?.split_once('*') else {
        return path.is_file().then(|| vec![path.to_owned()]);
    };
    let fits = |name: &str| name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end));
    let entries = std::fs::read_dir(path.with_file_name(".")).ok()?.flatten();
    let names = entries.map(|entry| entry.file_name()).filter(|name| name.to_str().is_some_and(fits));
    let mut paths = Vec::from_iter(names.map(|name| path.with_file_name(name)));
    paths.sort();
    Some(paths)
}

fn settings(line: &str, place: Arc<str>) -> Result<Vec<Setting>> {
    let (mut found, mut rest) = (Vec::new(), line.trim());
    while !rest.is_empty() {
        let is_key =
            |(key, _): &(&str, &str)| key.trim_end().bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let Some((key, after)) = rest.split_once('=').filter(is_key).filter(|(key, _)| !key.is_empty()) else {
            fail!("{place}: `{}` is not Key=value", shown(rest.as_bytes()))
        };
        // After `Key= ` comes the next setting, but after `Key = ` its value.
        let is_next_setting =
            |word: &str| word.contains('=') && !key.ends_with(char::is_whitespace) && !found.is_empty();
        let after =
            if after.split_whitespace().next().is_some_and(is_next_setting) { after } else { after.trim_start() };
        let (value, after) = match after.strip_prefix('"') {
            Some(quoted) => {
                quoted.split_once('"').ok_or_else(|| Error::Failed(format!("{place}: a quote is not closed")))?
            }
            None => after.split_once(char::is_whitespace).unwrap_or((after, "")),
        };
        found.push(Setting { place: place.clone(), key: key.trim_end().to_owned(), value: value.replace("\\#", "#") });
        rest = after.trim_start();
    }
    Ok(found)
}
