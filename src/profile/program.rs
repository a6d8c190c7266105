//! What to profile: programs from the command line or from a manifest.

use std::path::{Path, PathBuf};

use super::manifest;
use super::sizes::Sizes;
use crate::error::{Result, misuse};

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

/// Each file is a manifest, a C source or a ready binary.
pub fn load(files: &[PathBuf], overrides: &Overrides) -> Result<Vec<Program>> {
    let mut programs = Vec::new();
    for file in files {
        match has_extension(file, "toml") {
            true => programs.extend(manifest::read(file, overrides)?),
            false => programs.push(single_file(file, files, overrides)?),
        }
    }
    for (index, program) in programs.iter().enumerate() {
        if programs[..index].iter().any(|earlier| earlier.name == program.name) {
            misuse!("two programs are named `{}`; give each one once", program.name);
        }
    }
    if overrides.runs.is_some() && programs.iter().all(|program| matches!(program.sizes, Sizes::List(_))) {
        misuse!("--runs draws from a range such as 1e3..1e6; to run listed sizes more than once, use --repeat");
    }
    Ok(programs)
}

fn single_file(file: &Path, all_files: &[PathBuf], overrides: &Overrides) -> Result<Program> {
    let Some(sizes) = overrides.sizes.clone() else {
        misuse!("{} needs input sizes, as in --sizes 1e3..1e6 or --sizes 1000,2000", file.display());
    };
    let shares_name = all_files.iter().any(|other| other != file && name_of(other) == name_of(file));
    Ok(Program {
        name: if shares_name { file.display().to_string() } else { name_of(file) },
        folder: PathBuf::from("."),
        priority: None,
        code: match has_extension(file, "c") {
            true => Code::Sources { files: vec![file.to_owned()], cflags: Vec::new(), libs: Vec::new() },
            false => Code::Binary(file.to_owned()),
        },
        args: vec!["{size}".to_owned()],
        stdin: Stdin::Empty,
        generate: None,
        types: Vec::new(),
        sizes,
        runs: overrides.runs.unwrap_or(DEFAULT_RUNS),
        repeat: overrides.repeat.unwrap_or(1),
    })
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

fn has_extension(file: &Path, extension: &str) -> bool {
    file.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}
