//! What `run` prints.

use std::io;
use std::io::{Seek, Write};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::Receiver;

use serde_json::{Value, json};
use turnaround_core::metrics::Summary;
use turnaround_core::time::{readable, seconds};

use super::format::{JSON_FORMAT, count, merged, percent, printable, quanta_in_seconds, table};
use crate::live::findings::Findings;
use crate::live::runner::{Ending, Output};
use crate::protocol::cpu::fitted::FittedPolicy;
use crate::protocol::experiment::Experiment;
use crate::protocol::predictor::Supplied;
use crate::trace::commands::Command;

/// Prints each job's output whole, and moves the progress bar. It has a thread of its own, so that a slow reader holds
/// up no job that has started.
pub fn relay(ended: Receiver<(bool, Option<Output>)>, jobs: usize, unprinted: &AtomicUsize, keeps_stdout_clean: bool) {
    let (progress, mut failed) = (super::terminal::progress(jobs, "jobs"), 0);
    let mut has_warned = false;
    for (succeeded, output) in ended {
        for (stream, mut kept) in output.into_iter().flatten().enumerate() {
            if kept.stream_position().is_ok_and(|length| length > 0) {
                let mut out: Box<dyn Write> =
                    if stream == 0 && !keeps_stdout_clean { Box::new(io::stdout()) } else { Box::new(io::stderr()) };
                let copied = progress
                    .suspend(|| kept.rewind().and_then(|()| io::copy(&mut kept, &mut out)).and_then(|_| out.flush()));
                // Neither a full disk nor a reader that has gone is a reason to end the jobs.
                if let Some(cause) =
                    copied.err().filter(|cause| !has_warned && cause.kind() != io::ErrorKind::BrokenPipe)
                {
                    progress.suspend(|| super::terminal::warn(format_args!("the jobs' output is being lost: {cause}")));
                    has_warned = true;
                }
            }
        }
        if !succeeded {
            failed += 1;
            progress.set_message(format!("{failed} failed"));
        }
        progress.inc(1);
        unprinted.fetch_sub(1, Ordering::Relaxed);
    }
}

fn status(ending: &Ending) -> String {
    match ending {
        Ending::Exited(code) => format!("exit code {code}"),
        Ending::Signalled(signal) => format!("killed by {signal}"),
        Ending::OutputLost(cause) => format!("its output could not be kept: {cause}"),
        Ending::TimedOut => "timed out (--timeout)".to_owned(),
        Ending::NotStarted(cause) => format!("could not start: {cause}"),
    }
}

/// A line for each.
pub fn failures(findings: &Findings, commands: &[Command]) -> Vec<String> {
    let line = |(job, ending): (usize, &Ending)| {
        printable(&format!("job {}, {}: {}", commands[job].name, status(ending), commands[job].text))
    };
    findings.failures().map(line).collect()
}

fn own_share(findings: &Findings) -> f64 {
    seconds(findings.own_cpu) / findings.summary.means.makespan_s.max(1e-9)
}

pub fn text(findings: &Findings, label: &str) -> String {
    let row = |(name, summary): (String, &Summary)| {
        [name]
            .into_iter()
            .chain([summary.means.mean_turnaround_s, summary.p99_turnaround_s, summary.means.makespan_s].map(readable))
            .collect()
    };
    let rows = [
        (format!("{label}, measured"), &findings.summary),
        (format!("{label}, emulated"), &findings.emulated),
        ("fcfs, emulated".to_owned(), &findings.emulated_fcfs),
    ];
    let table = table(&["", "mean turnaround", "p99", "makespan"], 1, rows.map(row));
    let (jobs, cpus) = (count(findings.jobs.len(), "job"), count(findings.limits.cpus, "CPU"));
    format!("\n{jobs} on {cpus}; the scheduler itself used {} of a CPU\n\n{table}", percent(own_share(findings)))
}

pub fn json(
    findings: &Findings,
    commands: &[Command],
    (label, fitted): (&str, &FittedPolicy),
    experiment: &Experiment,
    warnings: &[String],
) -> Value {
    let emulated = json!({
        "emulated_mean_turnaround_s": findings.emulated.means.mean_turnaround_s,
        "emulated_fcfs_mean_turnaround_s": findings.emulated_fcfs.means.mean_turnaround_s,
    });
    let mut policy =
        merged(merged(json!({"policy": label, "oracle": false}), json!(findings.summary)), emulated.clone());
    if let Some(quanta) = &fitted.quanta {
        policy["quanta_s"] = quanta_in_seconds(quanta);
    }
    let failure = |(job, ending): (usize, &Ending)| {
        let code = if let Ending::Exited(code) = ending { Some(code) } else { None };
        json!({"job": commands[job].name, "command": commands[job].text, "exit_code": code, "status": status(ending)})
    };
    let object = json!({
        "format": JSON_FORMAT,
        "jobs": findings.jobs.len(),
        "trained_on": experiment.split.training.len(),
        "predictor": experiment.in_use().map(Supplied::name),
        "skipped": {},
        "cpus": findings.limits.cpus,
        "policies": [policy],
        "failed": Value::from_iter(findings.failures().map(failure)),
        "scheduler_cpu_share": own_share(findings),
        "warnings": warnings,
        "mean_turnaround_s": findings.summary.means.mean_turnaround_s,
    });
    merged(object, emulated)
}
