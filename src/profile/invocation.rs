//! One run's command, with its placeholders filled in and its input prepared.

use std::borrow::Cow;
use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};

use turnaround_core::error::{Context, Error, Result};

use super::blocking::Usage;
use super::measure::Runner;
use super::plan::Run;
use super::program::{Program, Stdin};

/// Prepares the input, untimed, and then measures the program. An error says why this run has no time.
pub fn measure(runner: &Runner, program: &Program, binary: &Path, run: Run, scratch: &Path) -> Result<Usage> {
    // A new folder each time, so that no run reads what an earlier one left.
    let folder = tempfile::tempdir_in(scratch).at("cannot make a folder for its input")?;
    let input = folder.path().join("input");
    let (size, input_name) = (run.size.to_string(), input.to_string_lossy());
    let values = [("{size}", size.as_str()), ("{type}", run.input_type), ("{input}", &input_name)];

    if let Some(generate) = &program.generate {
        let output = match generate.contains("{input}") {
            true => Stdio::null(),
            false => File::create(&input).at("cannot write its input")?.into(),
        };
        let mut shell = Command::new("/bin/sh");
        shell.arg("-c").arg(fill(generate, &values, quoted));
        shell.current_dir(&program.folder).stdin(Stdio::null()).stdout(output);
        runner.run(shell).at("`generate` failed")?;
    }

    let stdin = match &program.stdin {
        Stdin::Empty => Stdio::null(),
        Stdin::File(name) => {
            let name = fill(name, &values, Cow::Borrowed);
            File::open(program.folder.join(&name)).at(format_args!("cannot open `{name}` for its `stdin`"))?.into()
        }
        Stdin::Text(text) => {
            // A file, unlike a pipe, never makes the program wait for us.
            let file = folder.path().join("stdin");
            fs::write(&file, fill(text, &values, Cow::Borrowed)).at("cannot write its input")?;
            File::open(file).at("cannot read its input")?.into()
        }
    };
    let mut command = Command::new(binary);
    command.args(program.args.iter().map(|argument| fill(argument, &values, Cow::Borrowed)));
    command.current_dir(&program.folder).stdin(stdin).stdout(Stdio::null());
    runner.run(command).map_err(Error::Failed)
}

/// One shell word. A NUL byte cannot be quoted, and is refused when the command starts.
fn quoted(value: &str) -> Cow<'_, str> {
    shlex::Quoter::new().allow_nul(true).quote(value).unwrap_or_default()
}

/// One pass, so that a value that looks like a placeholder stays as it is. Other braces are left for awk and sh.
fn fill<'a>(template: &str, values: &[(&str, &'a str)], spell: fn(&'a str) -> Cow<'a, str>) -> String {
    let mut filled = String::new();
    let mut rest = template;
    while let Some(brace) = rest.find('{') {
        filled.push_str(&rest[..brace]);
        rest = &rest[brace..];
        let found = values.iter().find(|(placeholder, _)| rest.starts_with(placeholder));
        let (length, text) =
            found.map_or((1, Cow::from("{")), |&(placeholder, value)| (placeholder.len(), spell(value)));
        filled.push_str(&text);
        rest = &rest[length..];
    }
    filled + rest
}
