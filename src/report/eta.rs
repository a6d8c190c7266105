//! What `slurm eta` prints.

use serde_json::{Value, json};
use turnaround_core::time::{MINUTE, Nanos, readable, seconds};

use super::format::{JSON_FORMAT, count, percent, printable, table};
use crate::analysis::starts::backtest::{Accuracy, Findings};
use crate::slurm::eta::{Answer, Estimate};

fn from_now(time: Nanos) -> String {
    if time < MINUTE { "now".to_owned() } else { readable(seconds(time)) }
}

pub fn text(answer: &Answer) -> String {
    if answer.estimates.is_empty() {
        return "No job is waiting.".to_owned();
    }
    let row = |Estimate { job, times }: &Estimate| {
        let cells = times
            .as_ref()
            .ok()?
            .map(|[low, median, high]| [from_now(median), format!("{} to {}", from_now(low), from_now(high))]);
        let start = if job.start.is_some() { ["running".to_owned(), String::new()] } else { cells[0].clone() };
        Some([[job.id.clone(), job.request.user.clone()], start, cells[1].clone()].concat())
    };
    let rows = Vec::from_iter(answer.estimates.iter().filter_map(row));
    let header = ["job", "user", "starts in", "80% interval", "ends in", "80% interval"];
    let found = (!rows.is_empty()).then(|| {
        format!("{}\n\nThe times are medians of {} replays of the queue.", table(&header, 2, rows), answer.samples)
    });
    let others = answer.estimates.iter().filter_map(|one| {
        Some(printable(&format!("No estimate for job {}: {}.", one.job.id, one.times.as_ref().err()?)))
    });
    Vec::from_iter(found.into_iter().chain(others)).join("\n")
}

pub fn json(answer: &Answer) -> Value {
    let job = |Estimate { job, times }: &Estimate| {
        let mut object = json!({"job": job.id, "user": job.request.user, "running": job.start.is_some(), "reason": times.as_ref().err()});
        for (side, event) in ["start", "end"].into_iter().enumerate() {
            for (at, percent) in [10, 50, 90].into_iter().enumerate() {
                object[format!("{event}_p{percent}_s")] =
                    times.as_ref().ok().map(|times| seconds(times[side][at])).into();
            }
        }
        object
    };
    json!({
        "format": JSON_FORMAT,
        "now_s": seconds(answer.now),
        "samples": answer.samples,
        "jobs": Value::from_iter(answer.estimates.iter().map(job)),
        "warnings": answer.warnings,
    })
}

pub fn backtest_text(found: &Findings, source: &str) -> String {
    let row = |one: &Accuracy| {
        let [mean, median, width] = [one.mean_error_s, one.median_error_s, one.median_width_s].map(readable);
        vec![one.predictor.to_owned(), one.jobs.to_string(), mean, median, percent(one.coverage), width]
    };
    let header = ["predictor", "jobs", "mean error", "median error", "in its 80% interval", "median width"];
    let against = |rival: &Accuracy| {
        format!("{:.2} times that of {}", found.accuracy[0].mean_error_s / rival.mean_error_s, rival.predictor)
    };
    let loses = found.accuracy[1..].iter().any(|rival| rival.mean_error_s < found.accuracy[0].mean_error_s);
    format!(
        "{}: {} of the {} waited at least a minute{}\n\n{}\n\nThe forecast{} mean error is {}, and {}.",
        printable(source),
        found.waited,
        count(found.scored, "scored job"),
        if found.is_emulated { ", in the replay of slurm" } else { "" },
        table(&header, 1, found.accuracy.iter().map(row)),
        if loses { " loses: its" } else { "'s" },
        against(&found.accuracy[1]),
        against(&found.accuracy[2]),
    )
}

pub fn backtest_json(found: &Findings) -> Value {
    json!({"format": JSON_FORMAT, "jobs": found.scored, "waited": found.waited, "emulated": found.is_emulated, "accuracy": found.accuracy})
}
