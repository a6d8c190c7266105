//! What `predict` prints.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use turnaround_core::engine::Job;
use turnaround_core::time::{readable, seconds};

use super::comparison;
use super::format::{JSON_FORMAT, count, merged, printable, quanta_in_seconds, table};
use crate::analysis::predict::{Basis, JobForecast, Prediction};
use crate::trace::Trace;
use crate::workload::STREAM_JOBS;

/// The text lists this many jobs; the JSON has all.
const JOBS_LISTED: usize = 200;
const CAVEATS_LISTED: usize = 20;
const JOBS_NAMED: usize = 8;

/// Each once, with the jobs that it concerns.
fn caveats(prediction: &Prediction, trace: &Trace) -> String {
    let mut concerned = BTreeMap::<&str, Vec<usize>>::new();
    for (index, forecast) in prediction.jobs.iter().enumerate() {
        forecast.caveats.iter().for_each(|caveat| concerned.entry(caveat).or_default().push(index));
    }
    let mut concerned = Vec::from_iter(concerned);
    concerned.sort_by_key(|(_, jobs)| jobs[0]);
    let line = |(caveat, jobs): &(&str, Vec<usize>)| {
        let names = Vec::from_iter(jobs.iter().take(JOBS_NAMED).map(|&job| trace.name_of(&trace.jobs[job]))).join(", ");
        let jobs = match jobs.len() {
            1 => format!("Job {names}"),
            2..=JOBS_NAMED => format!("Jobs {names}"),
            all => format!("Jobs {names} and {} more", all - JOBS_NAMED),
        };
        format!("\n  {}", printable(&format!("{jobs}: {caveat}")))
    };
    let lines = String::from_iter(concerned.iter().take(CAVEATS_LISTED).map(line));
    match concerned.len() {
        0 => lines,
        1..=CAVEATS_LISTED => format!("\n\n* rests on little:{lines}"),
        all => format!("\n\n* rests on little:{lines}\n  and {} more, which --json lists", all - CAVEATS_LISTED),
    }
}

pub fn text(prediction: &Prediction, trace: &Trace, cpus: usize) -> String {
    let spell = |time| readable(seconds(time));
    let job = |(job, forecast): (&Job, &JobForecast)| {
        let declared = trace.declared_by(job);
        vec![
            format!("{}{}", trace.name_of(job), if forecast.caveats.is_empty() { "" } else { " *" }),
            declared.program.clone(),
            declared.input_size.map(|size| size.to_string()).unwrap_or_default(),
            spell(forecast.median),
            spell(forecast.p10),
            spell(forecast.p90),
            forecast.queue.to_string(),
        ]
    };
    let rows = trace.jobs.iter().zip(&prediction.jobs).take(JOBS_LISTED).map(job);
    let mut jobs = table(&["job", "program", "input size", "median", "10%", "90%", "queue"], 2, rows);
    if trace.jobs.len() > JOBS_LISTED {
        jobs += &format!("\nand {} more, which --json lists", trace.jobs.len() - JOBS_LISTED);
    }
    jobs += &caveats(prediction, trace);
    let mut entering = BTreeMap::<usize, usize>::new();
    prediction.jobs.iter().for_each(|forecast| *entering.entry(forecast.queue).or_default() += 1);
    let queue =
        |(queue, jobs): (usize, usize)| vec![queue.to_string(), spell(prediction.quanta[queue]), jobs.to_string()];
    let queues = table(&["queue", "quantum", "jobs entering"], 0, entering.into_iter().map(queue));
    let (mean, all) = (readable(prediction.mean_turnaround_s), count(trace.jobs.len(), "job"));
    let verdict = match prediction.basis {
        Basis::Samples { interval_s: [low, high], .. } => format!(
            "Predicted mean turnaround under neural-mlfq{}: {mean} (10–90%: {} to {}), for {all} {}, on {}.",
            if prediction.external { ", on external forecasts" } else { "" },
            readable(low),
            readable(high),
            comparison::arrivals(prediction.arrivals, None, STREAM_JOBS),
            count(cpus, "CPU"),
        ),
        Basis::Elman { oracle, from_forecasts_s } => format!(
            "The Elman network's mean turnaround under dtq: {mean}, for {all} in sets of nine on one CPU, from {}.\n\
             The quanta are those that dtq-rnn gives the first set.",
            match oracle {
                true => format!("the trace's run times (oracle); from the forecasts, {}", readable(from_forecasts_s)),
                false => "the forecasts".to_owned(),
            }
        ),
    };
    let is_any_running = trace.jobs.iter().any(|job| trace.elapsed(job) > 0);
    let running = if is_any_running && matches!(prediction.basis, Basis::Samples { .. }) {
        "\nA running job's forecast is of its whole run time, and its turnaround counts only what remains."
    } else {
        ""
    };
    format!(
        "{jobs}\n\n{queues}\nQueue 0 is the top; --json has the quanta of all {}.\n\n{verdict}{running}",
        prediction.quanta.len()
    )
}

pub fn json(prediction: &Prediction, trace: &Trace, warnings: &[String]) -> Value {
    let job = |(job, forecast): (&Job, &JobForecast)| {
        json!({
            "job": trace.name_of(job),
            "median_s": seconds(forecast.median),
            "p10_s": seconds(forecast.p10),
            "p90_s": seconds(forecast.p90),
            "queue": forecast.queue,
            "caveats": forecast.caveats,
        })
    };
    let basis = match prediction.basis {
        Basis::Samples { count, interval_s: [low, high] } => {
            json!({"policy": "neural-mlfq", "oracle": false, "mean_turnaround_p10_s": low, "mean_turnaround_p90_s": high, "samples": count})
        }
        Basis::Elman { oracle, from_forecasts_s } => {
            json!({"policy": "dtq", "oracle": oracle, "mean_turnaround_from_forecasts_s": from_forecasts_s})
        }
    };
    let common = json!({
        "format": JSON_FORMAT,
        "forecasts": Value::from_iter(trace.jobs.iter().zip(&prediction.jobs).map(job)),
        "quanta_s": quanta_in_seconds(&prediction.quanta),
        "mean_turnaround_s": prediction.mean_turnaround_s,
        "external": prediction.external,
        "arrivals": prediction.arrivals.name(),
        "skipped": trace.skipped,
        "warnings": warnings,
    });
    merged(common, basis)
}
