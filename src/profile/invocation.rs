//! One run's command, with its placeholders filled in and its input prepared.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread;

use turnaround_core::error::Context;

use super::blocking::Usage;
use super::fault::Fault;
use super::measure::Runner;
use super::placeholders::fill;
use super::plan::Run;
use super::program::{Program, Stdin, Stdout};

/// A program that stops itself, or a clock that keeps jumping, must not be tried for ever.
const MOST_TRIES: usize = 10;

/// Repeats a run that was paused. An error says why this run has no time.
pub fn measure(runner: &Runner, program: &Program, binary: &Path, run: Run, scratch: &Path) -> Result<Usage, String> {
    for _ in (0..MOST_TRIES).take_while(|_| !runner.interrupted()) {
        match measure_once(runner, program, binary, run, scratch) {
            Ok(usage) => return Ok(usage),
            Err(Fault::Failed(why)) => return Err(why),
            Err(Fault::Paused) => {}
        }
    }
    Err(format!("it was stopped, or the machine was suspended, in each of {MOST_TRIES} tries"))
}

/// Prepares the input, untimed, and then measures the program.
fn measure_once(runner: &Runner, program: &Program, binary: &Path, run: Run, scratch: &Path) -> Result<Usage, Fault> {
    // A new folder each time, so that no run reads what an earlier one left.
    let folder = tempfile::tempdir_in(scratch).at("cannot make a folder for its input")?;
    let [input, output] = ["input", "output"].map(|name| folder.path().join(name));
    let (size, input_name, output_name) = (run.size.to_string(), input.to_string_lossy(), output.to_string_lossy());
    let values =
        [("{size}", size.as_str()), ("{type}", run.input_type), ("{input}", &input_name), ("{output}", &output_name)];

    if let Some(generate) = &program.generate {
        let output = match generate.contains("{input}") {
            true => Stdio::null(),
            false => File::create(&input).at("cannot write its input")?.into(),
        };
        let mut shell = Command::new("/bin/sh");
        shell.arg("-c").arg(fill(generate, &values, quoted));
        shell.current_dir(&program.folder).stdin(Stdio::null()).stdout(output);
        runner.run(shell, &[0]).map_err(|fault| fault.within("`generate` failed"))?;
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
    let stdout = match &program.stdout {
        Stdout::Pipe => drained_pipe().at("cannot make a pipe for its output")?,
        Stdout::File(name) => {
            let name = fill(name, &values, Cow::Borrowed);
            File::create(program.folder.join(&name)).at(format_args!("cannot write `{name}`, its `stdout`"))?.into()
        }
    };
    let mut command = Command::new(binary);
    command.args(program.args.iter().map(|argument| fill(argument, &values, Cow::Borrowed)));
    command.current_dir(&program.folder).stdin(stdin).stdout(stdout);
    runner.run(command, &program.exit_codes)
}

/// Its reader ends with its last writer, which may be a daemon that outlives the run; so nothing waits for it.
fn drained_pipe() -> io::Result<Stdio> {
    let (reader, writer) = io::pipe()?;
    // In a larger pipe the program seldom waits for us, which would count as its I/O.
    #[cfg(target_os = "linux")]
    let _ = nix::fcntl::fcntl(&reader, nix::fcntl::FcntlArg::F_SETPIPE_SZ(1 << 20));
    thread::Builder::new().spawn(|| io::copy(&mut BufReader::with_capacity(64 << 10, reader), &mut io::sink()))?;
    Ok(writer.into())
}

/// One shell word. A NUL byte cannot be quoted, and is refused when the command starts.
fn quoted(value: &str) -> Cow<'_, str> {
    shlex::Quoter::new().allow_nul(true).quote(value).unwrap_or_default()
}
