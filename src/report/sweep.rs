//! A sweep's results.csv.

use std::io;
use std::io::Write;

use serde_json::{Map, Value, json};
use turnaround_core::time::seconds;

use super::format::merged;
use crate::sweep::{Cell, Command, Finding, Grid};
use crate::trace::as_text;

#[rustfmt::skip]
const COMMON: [&str; 17] = [
    "trace", "policy", "load", "cpus", "seed", "switch_cost_s", "status", "oracle", "jobs", "trained_on", "mean_turnaround_s",
    "p99_turnaround_s", "max_turnaround_s", "mean_slowdown", "mean_wait_s", "mean_response_s", "makespan_s",
];
const OF_COMPARE: [&str; 2] = ["switches", "over_srpt"];
const OF_BATCH: [&str; 5] = ["capacity", "mean_bounded_slowdown", "max_wait_s", "on_time_share", "utilisation"];
const LAST: [&str; 5] = ["measure", "low_95", "high_95", "error", "predictor"];

pub fn row(grid: &Grid, Cell { setting, policy, .. }: &Cell, finding: &Finding) -> Value {
    let place = json!({
        "trace": grid.inputs[setting.input].name,
        "policy": policy,
        "load": setting.load,
        "cpus": setting.cpus,
        "seed": setting.seed,
        "switch_cost_s": seconds(setting.switch_cost),
        "status": if finding.is_ok() { "ok" } else { "failed" },
    });
    merged(place, finding.clone().unwrap_or_else(|error| Map::from_iter([("error".to_owned(), error.into())])).into())
}

pub fn write_csv(out: &mut dyn Write, command: Command, rows: &[Value]) -> io::Result<()> {
    let columns = [&COMMON[..], if command == Command::Batch { &OF_BATCH } else { &OF_COMPARE }, &LAST].concat();
    let mut csv = csv::Writer::from_writer(out);
    csv.write_record(&columns)?;
    for row in rows {
        csv.write_record(columns.iter().map(|column| match &row[column] {
            Value::Null => String::new(),
            Value::String(text) => as_text(text).into_owned(),
            other => other.to_string(),
        }))?;
    }
    csv.flush()
}
