//! Figures and tables as text, and pieces of JSON.

use comfy_table::{CellAlignment, Table, presets};
use turnaround_core::time::{MILLISECOND, Nanos, readable, seconds};

use crate::trace::Trace;

pub use crate::printable::printable;

/// The version of every command's JSON.
pub const JSON_FORMAT: u32 = 1;

/// The keys of two JSON objects in one.
pub fn merged(mut object: serde_json::Value, more: serde_json::Value) -> serde_json::Value {
    if let (Some(object), serde_json::Value::Object(more)) = (object.as_object_mut(), more) {
        object.extend(more);
    }
    object
}

/// What rounds to zero at `places` decimals must lose its minus sign.
fn without_minus_zero(value: f64, places: usize) -> f64 {
    if value.abs() < 0.5 / 10f64.powi(places as i32) { 0.0 } else { value }
}

pub fn percent(share: f64) -> String {
    format!("{:.1}%", without_minus_zero(100.0 * share, 1))
}

pub fn signed(value: f64, places: usize) -> String {
    format!("{:+.places$}", without_minus_zero(value, places))
}

/// `12.0% (9.1% to 14.8%)`.
pub fn with_interval(share: f64, interval: Option<[f64; 2]>) -> String {
    percent(share) + &interval.map_or(String::new(), |[low, high]| format!(" ({} to {})", percent(low), percent(high)))
}

/// A time of the trace's jobs. An exercise's have no unit, as in its own table.
pub fn time_in(trace: &Trace, time_s: f64) -> String {
    if trace.is_exercise() { trimmed(time_s / seconds(MILLISECOND)) } else { readable(time_s) }
}

/// With at most three decimals.
pub fn trimmed(value: f64) -> String {
    format!("{value:.3}").trim_end_matches('0').trim_end_matches('.').to_owned()
}

/// `1 job`, `2 jobs`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn quanta_in_seconds(quanta: &[Nanos]) -> serde_json::Value {
    quanta.iter().copied().map(seconds).collect()
}

/// Columns from `first_figure` on are aligned to the right.
pub fn table(header: &[&str], first_figure: usize, rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table
        .load_style(presets::NOTHING)
        .set_header(header.iter().map(|heading| printable(heading)))
        .add_rows(rows.into_iter().map(|row| Vec::from_iter(row.iter().map(|cell| printable(cell)))));
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        if index >= first_figure {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt()
}
