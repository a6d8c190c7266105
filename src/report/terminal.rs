//! Results go to standard output; warnings and progress go to standard error.

use std::fmt::Display;
use std::path::Path;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use turnaround_core::error::Result;

use crate::files::write_atomically;
use crate::trace::Trace;

pub const EMPTY_WINDOW: &str = "no job runs in that --window";

pub fn print(text: impl Display) -> Result<()> {
    write_atomically(Path::new("-"), |out| writeln!(out, "{text}"))
}

pub fn print_json(object: &serde_json::Value) -> Result<()> {
    print(format_args!("{object:#}"))
}

pub fn warn(message: impl Display) {
    eprintln!("warning: {message}");
}

pub fn note(message: impl Display) {
    eprintln!("note: {message}");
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
