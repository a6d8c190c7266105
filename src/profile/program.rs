//! A program to profile.

use std::path::{Path, PathBuf};

use turnaround_core::error::{Context, Error, Result};

use super::sizes::Sizes;
use crate::files::find_program;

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
    pub stdout: Stdout,
    /// Those that count as success.
    pub exit_codes: Vec<u8>,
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
    Sources {
        files: Vec<PathBuf>,
        cflags: Vec<String>,
        libs: Vec<String>,
    },
    /// In the folder, or else on `PATH`.
    Binary(PathBuf),
}

#[derive(Debug, Clone)]
pub enum Stdin {
    Empty,
    File(String),
    Text(String),
}

#[derive(Debug, Clone)]
pub enum Stdout {
    /// It is read and thrown away. Some programs skip their work when they write to `/dev/null`.
    Pipe,
    File(String),
}

/// Flags that win over a manifest.
pub struct Overrides {
    /// They follow the manifest's.
    pub cflags: Vec<String>,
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

/// A file in `folder` goes before a program on `PATH`.
pub fn find_binary(folder: &Path, name: &Path) -> Result<PathBuf> {
    let local = folder.join(name);
    let is_bare = name.components().count() == 1;
    if is_bare && !local.is_file() {
        let missing = || Error::Failed(format!("{}: no such file, and no such program on PATH", name.display()));
        return find_program(name).ok_or_else(missing);
    }
    local.metadata().at(name.display())?;
    Ok(local.strip_prefix(".").unwrap_or(&local).to_owned())
}
