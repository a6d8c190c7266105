//! Results go to standard output; warnings and progress go to standard error.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use turnaround_core::error::Result;

use crate::files::write_atomically;
use crate::printable::{printable, printable_lines};
use crate::trace::Trace;

pub const EMPTY_WINDOW: &str = "no job runs in that --window";

/// What starts each further line of a warning or an error. Any other line break came with a name.
const CONTINUATION: &str = "\n  ";

/// It cannot tell a line break within a name from the text's own, so pass names through `printable`.
pub fn print(text: impl Display) -> Result<()> {
    write_atomically(Path::new("-"), |out| writeln!(out, "{}", printable_lines(&text.to_string())))
}

/// A result whose command leaves standard output to others.
pub fn print_aside(text: &str) {
    _ = writeln!(io::stderr(), "{}", printable_lines(text));
}

pub fn print_json(object: &serde_json::Value) -> Result<()> {
    write_atomically(Path::new("-"), |out| writeln!(out, "{object:#}"))
}

/// A message that cannot be written is no reason to give up the result.
fn tell(kind: &str, message: &str) {
    let lines = Vec::from_iter(message.split(CONTINUATION).map(printable));
    _ = io::stderr().write_all(format!("{kind}: {}\n", lines.join(CONTINUATION)).as_bytes());
}

pub fn warn(message: impl Display) {
    tell("warning", &message.to_string());
}

pub fn print_error(error: impl Display) {
    tell("error", &error.to_string());
}

pub fn note(message: impl Display) {
    tell("note", &message.to_string());
}

pub fn warn_of_reading(trace: &Trace) {
    trace.warnings().iter().for_each(warn);
}

/// Drawn only on a terminal, and only once training starts.
pub fn training_progress() -> ProgressBar {
    let style = ProgressStyle::with_template("training {bar:30} round {pos}/{len}, {elapsed}  {msg}");
    ProgressBar::no_length().with_style(style.expect("the template is valid")).with_finish(ProgressFinish::AndClear)
}

/// Drawn only on a terminal.
pub fn progress(length: usize, noun: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(&format!("{{bar:30}} {{pos}}/{{len}} {noun}, {{elapsed}}  {{msg}}"));
    ProgressBar::new(length as u64)
        .with_style(style.expect("the template is valid"))
        .with_finish(ProgressFinish::AndClear)
}
