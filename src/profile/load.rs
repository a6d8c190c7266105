//! Programs from the command line or from manifests.

use std::path::{Path, PathBuf};

use turnaround_core::error::{Result, misuse};

use super::manifest;
use super::program::{Code, DEFAULT_RUNS, Overrides, Program, Stdin, Stdout, has_extension, name_of};
use super::sizes::Sizes;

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
    if !overrides.cflags.is_empty() && programs.iter().all(|program| matches!(program.code, Code::Binary(_))) {
        misuse!("--cflags is for C sources, and a ready binary is not compiled");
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
            true => Code::Sources { files: vec![file.to_owned()], cflags: overrides.cflags.clone(), libs: Vec::new() },
            false => Code::Binary(file.to_owned()),
        },
        args: vec!["{size}".to_owned()],
        stdin: Stdin::Empty,
        stdout: Stdout::Pipe,
        exit_codes: vec![0],
        generate: None,
        types: Vec::new(),
        sizes,
        runs: overrides.runs.unwrap_or(DEFAULT_RUNS),
        repeat: overrides.repeat.unwrap_or(1),
    })
}
