//! What `slurm advise` logs.

use serde_json::{Value, json};
use turnaround_core::admission::slurm::advice::Trust;
use turnaround_core::time::seconds;

use super::format::{JSON_FORMAT, count};
use super::verdict;
use crate::slurm::adviser::changes::Change;
use crate::slurm::adviser::round::Report;

fn accuracy(trust: &Trust) -> String {
    let [forecasts, requests] = [trust.forecast_error, trust.request_error].map(f64::exp);
    match trust.jobs {
        0 => "no forecast has been judged yet".to_owned(),
        _ => format!("forecasts are off by a factor of {forecasts:.2}, and requests by {requests:.2}"),
    }
}

pub fn text(round: &Report, applies: bool) -> String {
    let mut lines = Vec::from_iter(round.trained.iter().map(|gain| match gain {
        Some(gain) => format!("In the emulator: {}", verdict::verdict(gain, "")),
        None => "Too few jobs have ended to train on, so the order goes by the requests.".to_owned(),
    }));
    lines.extend(
        round.changes.iter().map(|change| format!("{}{}", if applies { "" } else { "would " }, change.command())),
    );
    let deferred = if round.deferred > 0 { format!(", and {} left for later", round.deferred) } else { String::new() };
    lines.push(format!(
        "{}: {}, {} {}{deferred}; {}.",
        round.policy.unwrap_or("No advice, since it would do harm"),
        count(round.waiting, "waiting job"),
        round.changes.len(),
        if applies { "updated" } else { "would be updated with --apply" },
        accuracy(&round.trust),
    ));
    lines.join("\n")
}

pub fn json(round: &Report, applies: bool) -> Value {
    let factor = |log_error: f64| (round.trust.jobs > 0).then(|| log_error.exp());
    json!({
        "format": JSON_FORMAT,
        "now_s": seconds(round.now),
        "applied": applies,
        "policy": round.policy,
        "predictor": round.predictor,
        "gain": round.trained.as_ref().and_then(Option::as_ref).map(verdict::json),
        "waiting": round.waiting,
        "changes": round.changes,
        "deferred": round.deferred,
        "forecast_error_factor": factor(round.trust.forecast_error),
        "request_error_factor": factor(round.trust.request_error),
        "warnings": round.warnings,
    })
}

pub fn undone(changes: &[Change], as_json: bool) -> String {
    if as_json {
        return json!({"format": JSON_FORMAT, "applied": true, "changes": changes}).to_string();
    }
    let last = format!("Took the advice away from {}.", count(changes.len(), "job"));
    Vec::from_iter(changes.iter().map(Change::command).chain([last])).join("\n")
}
