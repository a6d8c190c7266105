//! A program to profile.

use std::path::{Path, PathBuf};

use super::sizes::Sizes;

pub const DEFAULT_RUNS: u32 = 40;

#[derive(Debug, Clone)]
pub struct Program {
    pub name: String,
    /// Where it is compiled and run. Its paths are relative to this.
    pub folder: PathBuf,
    /// That of its class.
    pub priority: Option<u32>,
    pub code: Code,
    pub args: Vec<String>,
    pub stdin: Stdin,
    /// An untimed shell command that makes `{input}`.
    pub generate: Option<String>,
    /// Empty when it has only one kind of input.
    pub types: Vec<String>,
    pub sizes: Sizes,
    /// How many sizes are drawn from a range.
    pub runs: u32,
    pub repeat: u32,
}

#[derive(Debug, Clone)]
pub enum Code {
    Sources { files: Vec<PathBuf>, cflags: Vec<String>, libs: Vec<String> },
    Binary(PathBuf),
}

#[derive(Debug, Clone)]
pub enum Stdin {
    Empty,
    File(String),
    Text(String),
}

/// Flags that win over a manifest.
pub struct Overrides {
    pub sizes: Option<Sizes>,
    pub runs: Option<u32>,
    pub repeat: Option<u32>,
}

/// The file's name, without `.c`.
pub fn name_of(file: &Path) -> String {
    let name = if has_extension(file, "c") { file.file_stem() } else { file.file_name() };
    name.unwrap_or(file.as_os_str()).to_string_lossy().into_owned()
}

/// The folder that holds `file`; `.` for a bare name.
pub fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub fn has_extension(file: &Path, extension: &str) -> bool {
    file.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}
