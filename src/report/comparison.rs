//! The table and the JSON of `compare` and `replay`.

use std::io;
use std::io::Write;

use serde_json::{Value, json};
use turnaround_core::engine::{Job, Outcome, Ties};
use turnaround_core::metrics::quantile;
use turnaround_core::time::{SECOND, decimal, exact, seconds};

use super::format::{JSON_FORMAT, count, merged, quanta_in_seconds, table, time_in, with_interval};
use super::verdict::{predictor, sources, sources_json, verdict};
use crate::analysis::accuracy;
use crate::analysis::accuracy::Score;
use crate::analysis::job_rows::{JobRow, job_rows};
use crate::protocol::cpu::scoring::{CpuComparison, CpuReplay};
use crate::protocol::experiment::Experiment;
use crate::protocol::gain::Gain;
use crate::protocol::goal::Goal;
use crate::protocol::predictor::Supplied;
use crate::protocol::spec::Kind;
use crate::protocol::split::Split;
use crate::protocol::workload::Arrivals;
use crate::saved::mlfq_table;
use crate::trace::{Trace, as_text};

/// More quanta than this are shown as a range.
const QUANTA_LISTED: usize = 16;

pub const STARTS_COLD: &str = "The replay starts cold: the first scored job finds the machine empty.";

const OF_MAKESPAN: &str = "The makespan is the time until the last job ends; a job keeps its CPU during its I/O.\n\
    The lower bound is the longest job, or the total time ÷ the CPUs if that is more.";

pub fn arrivals(arrivals: Arrivals, offered_load: Option<f64>, replayed: usize) -> String {
    match (arrivals, offered_load) {
        (Arrivals::Recorded, Some(load)) => format!("with arrivals as recorded (offered load {load:.2})"),
        (Arrivals::Recorded, None) => "with arrivals as recorded".to_owned(),
        (Arrivals::Stretched(load), _) => format!("with arrivals stretched to load {load}"),
        (Arrivals::AllAtOnce, _) => "all ready at time 0".to_owned(),
        (Arrivals::Sets(size), _) => format!("in sets of {size}, each ready at time 0 and replayed alone"),
        (Arrivals::Poisson(load), _) => format!("drawn as a Poisson stream of {replayed} at load {load}"),
    }
}

pub fn split(split: &Split) -> String {
    match split.training.len() {
        0 => count(split.scored.len(), "job"),
        training => format!("trained on {}, scored on the other {}", count(training, "job"), split.scored.len()),
    }
}

/// For jobs that hold several processors, which the CPU emulator does not model.
pub fn width_caveat(experiment: &Experiment) -> Option<String> {
    let trace = experiment.trace;
    let widest = trace.declared.iter().filter_map(|job| job.width).max().filter(|&widest| widest > 1)?;
    let mut caveat = format!(
        "This treats each job as one CPU's work. For jobs that hold their processors until they end:\n  turnaround batch {}",
        trace.as_arguments()
    );
    if trace.processors.is_none() && trace.jobs.iter().all(|job| trace.recorded_wait(job).is_none()) {
        caveat += &format!(" --capacity {widest}   # the widest job; give your machine's size");
    }
    Some(caveat)
}

pub fn heading(experiment: &Experiment) -> String {
    let (scored, machine) = (split(&experiment.split), experiment.setup.machine);
    let load = experiment.offered_load().filter(|_| !experiment.is_small());
    let mut arrivals = arrivals(experiment.scored.arrivals, load, experiment.scored.jobs.len());
    if let Some(tasks) = &experiment.scored.tasks {
        let sleeps = arrivals.replacen("arrivals", "sleeps", 1);
        arrivals = format!("as the bursts of {}, {sleeps}", count(tasks.count(), "task"));
    }
    let devices = machine.io_devices.map_or(String::new(), |devices| format!(" and {}", count(devices, "I/O device")));
    let cost =
        if machine.switch_cost > 0 { format!(", {} a switch", exact(machine.switch_cost)) } else { String::new() };
    format!(
        "{}: {scored}, {arrivals}, on {}{devices}{cost}",
        super::format::printable(&experiment.trace.source),
        count(machine.cpus, "CPU")
    )
}

pub fn label(replay: &CpuReplay, experiment: &Experiment) -> String {
    let mark = match replay.kind {
        Kind::Oracle if replay.name != "srpt" => " (oracle)",
        Kind::Oracle if experiment.srpt_is_optimal() => " (oracle, optimum)",
        Kind::Oracle => " (oracle, reference)",
        Kind::Fixed if replay.name == "fcfs" && experiment.setup.goal == Goal::Makespan => " (the given order)",
        Kind::Fixed | Kind::Learned => "",
    };
    format!("{}{}{mark}", replay.label, if replay.external { " (external)" } else { "" })
}

fn quanta(replay: &CpuReplay, trace: &Trace) -> Option<String> {
    let quanta = replay.detail.quanta.as_ref()?;
    let spell = |quantum: &u64| time_in(trace, seconds(*quantum));
    let mut text = match quanta.len() {
        ..=QUANTA_LISTED => quanta.iter().map(spell).collect::<Vec<_>>().join(" / "),
        queues => format!("{queues} queues, from {} to {}", spell(quanta.iter().min()?), spell(quanta.iter().max()?)),
    };
    if let Some(boost) = replay.detail.table.as_ref().and_then(|table| table.boost) {
        text += &format!(", boost every {}", spell(&boost));
    }
    if replay.detail.dynamic {
        text += ", at first";
    }
    Some(format!("  {}: {text}", super::format::printable(&replay.label)))
}

fn external_score(experiment: &Experiment) -> Option<Score> {
    accuracy::of_external(experiment.external()?, &experiment.split.scored)
}

const WAKE_UP_HEADINGS: [&str; 2] = ["wake-up to CPU: median", "p99"];

/// For tasks: the median and the 99th percentile of the time from a wake-up to the CPU, in seconds.
fn wake_up_to_cpu(replay: &CpuReplay, experiment: &Experiment) -> Option<[f64; 2]> {
    let mut delays = experiment.setup.tasks.then(|| replay.outcome.responses.clone())?;
    Some([50, 99].map(|percent| seconds(quantile(&mut delays, percent))))
}

pub fn header(experiment: &Experiment) -> Vec<&'static str> {
    if experiment.setup.goal == Goal::Makespan {
        return vec!["policy", "makespan", "÷ lower bound", "mean turnaround"];
    }
    let usual = ["policy", "mean turnaround", "p99", "slowdown", "wait", "response", "switches", "÷ SRPT"];
    usual.into_iter().chain(WAKE_UP_HEADINGS.into_iter().filter(|_| experiment.setup.tasks)).collect()
}

/// A row for each policy that was replayed, and one for the lower bound of a makespan.
pub fn rows(comparison: &CpuComparison, experiment: &Experiment) -> Vec<Vec<String>> {
    let bound = |least| vec!["lower bound".to_owned(), time_in(experiment.trace, seconds(least)), "1.000".to_owned()];
    let policies = comparison.replays.iter().map(|replay| cells(replay, comparison, experiment));
    policies.chain(experiment.least_makespan().map(bound)).collect()
}

fn over_lower_bound(replay: &CpuReplay, experiment: &Experiment) -> Option<f64> {
    Some(replay.outcome.makespan as f64 / experiment.least_makespan()? as f64)
}

fn cells(replay: &CpuReplay, comparison: &CpuComparison, experiment: &Experiment) -> Vec<String> {
    let (figures, time) = (&replay.summary, |time_s| time_in(experiment.trace, time_s));
    if let Some(ratio) = over_lower_bound(replay, experiment) {
        let [makespan, mean] = [figures.means.makespan_s, figures.means.mean_turnaround_s].map(time);
        return vec![label(replay, experiment), makespan, format!("{ratio:.3}"), mean];
    }
    let usual = [
        label(replay, experiment),
        time(figures.means.mean_turnaround_s),
        time(figures.p99_turnaround_s),
        format!("{:.2}", figures.means.mean_slowdown),
        time(figures.means.mean_wait_s),
        time(figures.means.mean_response_s),
        figures.means.switches.to_string(),
        comparison.over_srpt(replay).map_or("-".to_owned(), |ratio| format!("{ratio:.2}")),
    ];
    usual.into_iter().chain(wake_up_to_cpu(replay, experiment).into_iter().flatten().map(time)).collect()
}

/// If the rule for ties changed any of these schedules.
fn ties_note<'a>(replays: impl IntoIterator<Item = &'a CpuReplay<'a>>, experiment: &Experiment) -> Option<String> {
    let other = |replay: &CpuReplay| {
        let mean = time_in(experiment.trace, replay.detail.under_other_ties? / SECOND as f64);
        let is_same = mean == time_in(experiment.trace, replay.summary.means.mean_turnaround_s);
        Some(format!("{}{mean} under {}", if is_same { "still " } else { "" }, super::format::printable(&replay.label)))
    };
    let others = Some(Vec::from_iter(replays.into_iter().filter_map(other))).filter(|others| !others.is_empty())?;
    let ties = experiment.setup.machine.ties;
    let rule = match ties {
        Ties::ExpiredFirst => "a job whose quantum ends goes ahead of one that arrives at that instant",
        Ties::ArrivalsFirst => "a job that arrives goes ahead of one whose quantum ends at that instant",
    };
    Some(format!(
        "The rule for ties changed the result. It was {}: {rule}. With --ties {}, the mean turnaround is {}.",
        ties.name(),
        ties.other().name(),
        others.join(", and ")
    ))
}

/// Policies that share a reason share a line.
pub fn skipped_notes(skipped: &[(String, String)]) -> Vec<String> {
    let note = |alike: &[(String, String)]| {
        let (labels, why) = (Vec::from_iter(alike.iter().map(|(label, _)| label.as_str())).join(", "), &alike[0].1);
        match why.strip_prefix("it ").filter(|_| alike.len() > 1) {
            Some(rest) => format!("Skipped {labels}: each {rest}."),
            None => format!("Skipped {labels}: {why}."),
        }
    };
    skipped.chunk_by(|a, b| a.1 == b.1).map(note).collect()
}

fn predictor_note(replay: &CpuReplay, experiment: &Experiment) -> Option<String> {
    predictor(experiment.in_use().filter(|_| replay.detail.uses_forecasts && !replay.detail.on_histogram))
}

pub fn notes(comparison: &CpuComparison, experiment: &Experiment) -> Vec<String> {
    let mut notes = skipped_notes(&comparison.skipped);
    notes.extend(ties_note(&comparison.replays, experiment));
    notes.extend(comparison.replays.iter().find_map(|replay| predictor_note(replay, experiment)));
    if experiment.setup.goal == Goal::Makespan {
        notes.push(OF_MAKESPAN.to_owned());
    } else if experiment.split.has_earlier_jobs(experiment.trace) && experiment.setup.together.is_none() {
        notes.push(STARTS_COLD.to_owned());
    }
    if comparison.replays.iter().any(|replay| replay.kind == Kind::Oracle) {
        notes.push("An oracle is told each job's true run time, which no real scheduler knows.".to_owned());
    }
    if !experiment.srpt_is_optimal() && comparison.srpt_mean_turnaround_s().is_some() {
        notes.push("With I/O, a switch cost or several CPUs, SRPT is a reference that a policy can beat.".to_owned());
    }
    notes
}

pub fn text(comparison: &CpuComparison, experiment: &Experiment) -> String {
    let skipped = comparison.skipped.iter().map(|(label, _)| vec![label.clone(), "skipped".to_owned()]);
    let rows = rows(comparison, experiment).into_iter().chain(skipped);
    let mut blocks = vec![heading(experiment), table(&header(experiment), 1, rows)];
    let closing = comparison.gain.as_ref().map(|gain| verdict(gain, ""));
    let sources = sources(comparison.sources.as_ref(), experiment.in_use());
    blocks.extend(closing.map(|closing| Vec::from_iter([closing].into_iter().chain(sources)).join("\n")));
    blocks.extend(width_caveat(experiment));
    let gains = &comparison.other_gains;
    let gain = |gain: &Gain| {
        let reduction = match gain.unreliable {
            Some(_) => "no verdict".to_owned(),
            None => with_interval(gain.reduction, gain.interval),
        };
        vec![gain.policy.clone(), gain.against.clone(), reduction]
    };
    blocks.extend(
        (!gains.is_empty())
            .then(|| table(&["policy", "against", "reduction (95% interval)"], 2, gains.iter().map(gain))),
    );
    blocks.extend(external_score(experiment).map(|score| super::accuracy::text([&score])));

    let mut notes = notes(comparison, experiment);
    let quanta: Vec<String> = comparison.replays.iter().filter_map(|replay| quanta(replay, experiment.trace)).collect();
    notes.extend((!quanta.is_empty()).then(|| format!("Quanta, top queue first:\n{}", quanta.join("\n"))));
    blocks.extend((!notes.is_empty()).then(|| notes.join("\n")));
    blocks.join("\n\n")
}

/// One policy, with every figure.
pub fn detail(replay: &CpuReplay, experiment: &Experiment) -> String {
    let (figures, time) = (&replay.summary, |time_s| time_in(experiment.trace, time_s));
    let rows = [
        ("mean turnaround", time(figures.means.mean_turnaround_s)),
        ("99th percentile", time(figures.p99_turnaround_s)),
        ("worst job", time(figures.max_turnaround_s)),
        ("mean slowdown", format!("{:.2}", figures.means.mean_slowdown)),
        ("mean wait", time(figures.means.mean_wait_s)),
        ("mean response", time(figures.means.mean_response_s)),
        ("makespan", time(figures.means.makespan_s)),
        ("switches", figures.means.switches.to_string()),
    ];
    let delays = wake_up_to_cpu(replay, experiment).into_iter().flatten().map(time);
    let rows =
        rows.into_iter().chain(["wake-up to CPU, median", "wake-up to CPU, 99th percentile"].into_iter().zip(delays));
    let figures =
        table(&["policy", &label(replay, experiment)], 1, rows.map(|(name, value)| vec![name.to_owned(), value]));
    let queues = match &replay.detail.table {
        Some(table) => Some(format!("Its table, which mlfq:table=FILE reads:\n{}", mlfq_table::to_toml(table))),
        None => quanta(replay, experiment.trace).map(|quanta| format!("Quanta, top queue first:\n{quanta}")),
    };
    [heading(experiment), figures]
        .into_iter()
        .chain(ties_note([replay], experiment))
        .chain(predictor_note(replay, experiment))
        .chain(queues)
        .collect::<Vec<_>>()
        .join("\n\n")
}

pub fn json(comparison: &CpuComparison, experiment: &Experiment, warnings: &[String]) -> Value {
    let policy = |replay: &CpuReplay| {
        let named = json!({"policy": replay.label, "oracle": replay.is_oracle(), "kind": replay.kind, "external": replay.external});
        let mut object = merged(named, json!(replay.summary));
        if let Some(ratio) = comparison.over_srpt(replay) {
            object["over_srpt"] = ratio.into();
        }
        if let Some(ratio) = over_lower_bound(replay, experiment) {
            object["over_lower_bound"] = ratio.into();
        }
        if let Some(quanta) = &replay.detail.quanta {
            object["quanta_s"] = quanta_in_seconds(quanta);
        }
        if let Some(table) = &replay.detail.table {
            object["boost_s"] = table.boost.map(seconds).into();
        }
        if let Some([median, p99]) = wake_up_to_cpu(replay, experiment) {
            object = merged(object, json!({"p50_wakeup_to_cpu_s": median, "p99_wakeup_to_cpu_s": p99}));
        }
        if let Some(mean) = replay.detail.under_other_ties {
            object["mean_turnaround_under_other_ties_s"] = (mean / SECOND as f64).into();
        }
        if experiment.is_small() {
            object["jobs"] = job_rows(&replay.outcome, experiment).iter().map(job_json).collect();
        }
        object
    };
    let gain = |gain: &Gain| {
        let own = json!({
            "against_tuned": gain.against_tuned,
            "against_mean_turnaround_s": comparison.sides(gain)[1].summary.means.mean_turnaround_s,
            "measure": gain.measure.key(),
            "method": gain.method,
        });
        merged(super::verdict::json(gain), own)
    };
    json!({
        "format": JSON_FORMAT,
        "jobs": experiment.scored.jobs.len(),
        "trained_on": experiment.split.training.len(),
        "skipped": experiment.trace.skipped,
        "held_out": experiment.split.scored.len(),
        "arrivals": experiment.scored.arrivals.name(),
        "goal": experiment.setup.goal,
        "lower_bound_s": experiment.least_makespan().map(seconds),
        "offered_load": experiment.offered_load(),
        "cpus": experiment.setup.machine.cpus,
        "switch_cost_s": seconds(experiment.setup.machine.switch_cost),
        "io_devices": experiment.setup.machine.io_devices,
        "ties": experiment.setup.machine.ties.name(),
        "tasks": experiment.scored.tasks.as_ref().map(|tasks| tasks.count()),
        "seed": experiment.setup.seed,
        "cold_start": true,
        "srpt_is_optimal": experiment.srpt_is_optimal(),
        "policies": Value::from_iter(comparison.replays.iter().map(policy)),
        "skipped_policies": skipped_json(&comparison.skipped),
        "predictor": experiment.in_use().map(Supplied::name),
        "gain": comparison.gain.as_ref().map(|own| merged(gain(own), sources_json(comparison.sources.as_ref()))),
        "gains": Value::from_iter(comparison.other_gains.iter().map(gain)),
        "external_accuracy": external_score(experiment),
        "caveat": width_caveat(experiment),
        "assumed_unit": experiment.trace.unit_note(),
        "warnings": warnings,
    })
}

fn job_json(row: &JobRow) -> Value {
    json!({
        "job": row.name,
        "arrival_s": seconds(row.arrival),
        "run_s": seconds(row.run),
        "finish_s": seconds(row.finish),
        "turnaround_s": seconds(row.turnaround),
        "wait_s": seconds(row.wait),
        "response_s": seconds(row.response),
    })
}

pub fn skipped_json(skipped: &[(String, String)]) -> Value {
    skipped.iter().map(|(label, why)| json!({"policy": label, "reason": why})).collect()
}

/// The outcomes, by policy, must have kept their responses.
pub fn write_jobs<'a>(
    out: &mut dyn Write,
    outcomes: impl Iterator<Item = (&'a str, &'a Outcome)>,
    trace: &Trace,
    jobs: &[Job],
) -> io::Result<()> {
    let mut csv = csv::Writer::from_writer(out);
    csv.write_record(["policy", "job", "arrival_s", "run_s", "start_s", "finish_s"])?;
    for (label, outcome) in outcomes {
        for (index, job) in jobs.iter().enumerate() {
            csv.write_field(as_text(label).as_bytes())?;
            csv.write_field(as_text(&trace.name_of(job)).as_bytes())?;
            let arrival = outcome.arrival(index, job);
            let [start, finish] = [&outcome.responses, &outcome.turnarounds].map(|times| arrival + times[index]);
            csv.write_record([arrival, job.run, start, finish].map(|time| decimal(time, SECOND)))?;
        }
    }
    csv.flush()
}
