//! What the commands print: results to standard output, everything else to standard error.

pub mod accuracy;
pub mod batch;
pub mod comparison;
pub mod html;
pub mod live;
pub mod model;
pub mod ostep;
pub mod paper;
pub mod prediction;
pub mod schedule;
pub mod sweep;
pub mod timeline;
pub mod trace;

use std::fmt::Display;
use std::path::Path;

use comfy_table::{CellAlignment, Table, presets};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::error::Result;
use crate::files::write_atomically;
use crate::time::{Nanos, seconds};
use crate::trace::Trace;

/// The version of every command's JSON.
pub const JSON_FORMAT: u32 = 1;

const EMPTY_WINDOW: &str = "no job runs in that --window";

pub fn print(text: impl Display) -> Result<()> {
    write_atomically(Path::new("-"), |out| writeln!(out, "{text}"))
}

pub fn print_json(object: &serde_json::Value) -> Result<()> {
    print(format_args!("{object:#}"))
}

/// The keys of two JSON objects in one.
pub fn merged(mut object: serde_json::Value, more: serde_json::Value) -> serde_json::Value {
    if let (Some(object), serde_json::Value::Object(more)) = (object.as_object_mut(), more) {
        object.extend(more);
    }
    object
}

pub fn warn(message: impl Display) {
    eprintln!("warning: {message}");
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

pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// `12.0% (9.1% to 14.8%)`.
pub fn with_interval(share: f64, interval: Option<[f64; 2]>) -> String {
    percent(share) + &interval.map_or(String::new(), |[low, high]| format!(" ({} to {})", percent(low), percent(high)))
}

/// `1 job`, `2 jobs`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn quanta_in_seconds(quanta: &[Nanos]) -> serde_json::Value {
    quanta.iter().copied().map(seconds).collect()
}

/// A user's text must not move the cursor or break a line.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// Columns from `first_figure` on are aligned to the right.
pub fn table(header: &[&str], first_figure: usize, rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table
        .load_style(presets::NOTHING)
        .set_header(header.to_vec())
        .add_rows(rows.into_iter().map(|row| Vec::from_iter(row.iter().map(|cell| printable(cell)))));
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        if index >= first_figure {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt()
}
