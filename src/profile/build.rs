//! From sources or a ready binary to something that can be run.

use std::borrow::Cow;
use std::env;
use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};

use turnaround_core::error::{Context, Result, fail};
use turnaround_core::job::Sections;

use super::placeholders::fill;
use super::plan::Run;
use super::program::{Code, Program, find_binary};
use crate::elf;

#[derive(Clone)]
pub struct Built {
    /// Absolute, since it runs in another folder.
    pub path: PathBuf,
    pub sections: Sections,
}

/// The compiler's flags for one run. Runs that agree in them share a binary.
pub fn flags(program: &Program, run: Run) -> Result<Vec<String>> {
    let Code::Sources { cflags, .. } = &program.code else { return Ok(Vec::new()) };
    let size = run.size.to_string();
    let filled = |flag: &String| fill(flag, &[("{size}", &size), ("{type}", run.input_type)], Cow::Borrowed);
    Ok(words_of("CFLAGS", "-O2")?.iter().chain(cflags).map(filled).collect())
}

/// Sources are compiled to `target`, an absolute path.
pub fn build(program: &Program, flags: &[String], target: &Path) -> Result<Built> {
    match &program.code {
        Code::Binary(file) => {
            let file = find_binary(&program.folder, file)?;
            Ok(Built { sections: elf::read(&file)?, path: path::absolute(&file).at(file.display())? })
        }
        Code::Sources { files, libs, .. } => {
            for file in files {
                program.folder.join(file).metadata().at(file.display())?;
            }
            let mut command = compiler()?;
            command.args(flags).arg("-o").arg(target);
            command.args(files.iter().map(|file| as_operand(file)));
            command.args(libs.iter().map(|library| link_argument(library))).arg("-lm");
            compile(command.current_dir(&program.folder), &program.name)?;
            let sections = elf::read(target).at(format_args!("the compiler's output for {}", program.name))?;
            Ok(Built { path: target.to_owned(), sections })
        }
    }
}

fn compiler() -> Result<Command> {
    let words = words_of("CC", "cc")?;
    let name = words.first().map_or("cc", String::as_str);
    // A relative path in CC starts where the user is, not at the manifest.
    let mut command =
        if name.contains('/') { Command::new(path::absolute(name).at("CC")?) } else { Command::new(name) };
    command.args(words.iter().skip(1));
    Ok(command)
}

fn words_of(variable: &str, default: &str) -> Result<Vec<String>> {
    let value = env::var(variable).unwrap_or_else(|_| default.to_owned());
    shlex::split(&value).ok_or("a quote is not closed").at(variable)
}

/// Keeps a file whose name starts with `-` or `@` from being read as options.
fn as_operand(file: &Path) -> PathBuf {
    if file.to_string_lossy().starts_with(['-', '@']) { Path::new(".").join(file) } else { file.to_owned() }
}

/// `z` means `-lz`; flags and files stand as they are.
fn link_argument(library: &str) -> String {
    let is_file = library.contains('/') || [".a", ".o", ".so"].iter().any(|ending| library.ends_with(ending));
    if is_file || library.starts_with('-') { library.to_owned() } else { format!("-l{library}") }
}

fn compile(command: &mut Command, name: &str) -> Result<()> {
    let output = match command.stdin(Stdio::null()).output() {
        Ok(output) => output,
        Err(cause) => {
            let compiler = command.get_program().display();
            fail!("cannot run the C compiler `{compiler}`: {cause}; install one, or name it in CC")
        }
    };
    if !output.status.success() {
        let complaints = String::from_utf8_lossy(&output.stderr);
        let cause = first_error(&complaints)
            .map_or_else(|| format!("the compiler ended with {}", output.status), str::to_owned);
        fail!("cannot compile {name}: {cause}");
    }
    Ok(())
}

/// The linker states its cause without the word "error", before the driver's own "error: ld returned 1".
fn first_error(complaints: &str) -> Option<&str> {
    const MARKS: [&str; 4] = ["error:", "undefined reference", "multiple definition", "cannot find"];
    let mut lines = complaints.lines().map(str::trim).filter(|line| !line.is_empty());
    lines.clone().find(|line| MARKS.iter().any(|mark| line.contains(mark))).or_else(|| lines.next())
}
