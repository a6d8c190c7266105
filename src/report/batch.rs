//! The table and the JSON of `batch`.

use serde_json::{Value, json};
use turnaround_core::admission::{DECISIONS, INPUTS, Method, Taylor, Weights};
use turnaround_core::engine::Inherited;
use turnaround_core::time::{Nanos, readable, seconds};

use super::format::{JSON_FORMAT, count, merged, percent, printable, table, time_in};
use super::{comparison, slurm};
use crate::protocol::batch::cluster::{Cluster, Resource};
use crate::protocol::batch::comparison::BatchComparison;
use crate::protocol::batch::experiment::BatchExperiment;
use crate::protocol::batch::figures::Figures;
use crate::protocol::batch::losers::Losers;
use crate::protocol::batch::scoring::BatchReplay;
use crate::protocol::gain::Gain;
use crate::protocol::predictor::Supplied;
use crate::protocol::scorer::Scorer;
use crate::protocol::workload::Arrivals;
use crate::trace::Trace;

fn machine(cluster: &Cluster) -> String {
    let amount = cluster.capacity.amount;
    match (&cluster.synthetic, cluster.resource) {
        (Some(_), _) if cluster.capacity.devices > 0 => {
            format!("a storage of {amount} and {}", count(cluster.capacity.devices as usize, "device"))
        }
        (Some(_), _) => format!("a storage of {amount}"),
        (None, Resource::Processors) => format!("{} ({})", count(amount as usize, "processor"), cluster.origin),
        (None, Resource::Gpus) => format!("{} ({})", count(amount as usize, "GPU"), cluster.origin),
        (None, Resource::Memory) => format!("{amount} KiB of memory ({})", cluster.origin),
    }
}

pub fn heading(experiment: &BatchExperiment) -> String {
    let (cluster, base) = (experiment.cluster, &experiment.base);
    let jobs = match (&cluster.synthetic, base.scored.arrivals) {
        (Some((queue, _)), _) => format!(
            "{} an hour for {}",
            count(queue.jobs_per_hour as usize, "job"),
            count(queue.hours as usize, "hour")
        ),
        (None, arrivals) => {
            let load = experiment.offered_load().map_or(0.0, |load| (load * 1e3).round() / 1e3);
            let arrivals = match arrivals {
                Arrivals::Stretched(_) => Arrivals::Stretched(load),
                Arrivals::Poisson(_) => Arrivals::Poisson(load),
                other => other,
            };
            format!(
                "{}, {}",
                comparison::split(&base.split),
                comparison::arrivals(arrivals, experiment.offered_load(), experiment.scored.jobs.len())
            )
        }
    };
    format!("{}: {jobs}, on {}", printable(&cluster.trace.source), machine(cluster))
}

pub fn label(replay: &BatchReplay) -> String {
    let mark = |holds: bool, mark: &'static str| if holds { mark } else { "" };
    format!("{}{}{}", replay.label, mark(replay.external, " (external)"), mark(replay.is_oracle(), " (oracle)"))
}

pub fn rows(comparison: &BatchComparison) -> impl Iterator<Item = (String, &Figures)> {
    let recorded = comparison.recorded.iter().map(|figures| ("recorded".to_owned(), figures));
    comparison.base.replays.iter().map(|replay| (label(replay), &replay.detail.figures)).chain(recorded)
}

fn spell(weights: Weights) -> String {
    weights.map(|weight| format!("{weight:.2}")).join("/")
}

fn opponents_weights(comparison: &BatchComparison, gain: &Gain) -> Option<Weights> {
    let [_, opponent] = comparison.base.sides(gain);
    opponent.detail.schedule.taylor.as_ref().map(|taylor| taylor.adaptation.state.weights)
}

pub fn verdict(comparison: &BatchComparison) -> Option<String> {
    let gain = comparison.base.gain.as_ref()?;
    let weights = opponents_weights(comparison, gain).map(|weights| format!(" (weights {})", spell(weights)));
    Some(super::verdict::verdict(gain, &weights.unwrap_or_default()))
}

/// Where the gain comes from; and that against the best fixed policy, where the verdict is against a cluster's own Slurm.
pub fn further_verdicts(comparison: &BatchComparison, experiment: &BatchExperiment) -> impl Iterator<Item = String> {
    let sources = super::verdict::sources(comparison.base.sources.as_ref(), experiment.base.in_use());
    let reliable = comparison.base.other_gains.iter().filter(|gain| gain.unreliable.is_none());
    sources.into_iter().chain(reliable.map(|gain| super::verdict::verdict(gain, "")))
}

pub fn losers(comparison: &BatchComparison, experiment: &BatchExperiment) -> Option<String> {
    let gain = comparison.base.gain.as_ref().filter(|gain| gain.unreliable.is_none())?;
    let losers = Losers::of(experiment, comparison.base.sides(gain));
    let groups = losers.groups.iter().map(|group| {
        let [before, after] = [group.against_mean_wait_s, group.mean_wait_s].map(readable);
        format!("\n  {} ({}): mean wait from {before} to {after}", printable(&group.group), count(group.jobs, "job"))
    });
    Some(format!("{} of the jobs wait longer.{}", percent(losers.share), groups.collect::<String>()))
}

fn gain_json(comparison: &BatchComparison, experiment: &BatchExperiment, gain: &Gain) -> Value {
    let sides = comparison.base.sides(gain);
    let own = json!({
        "measure": gain.measure.key(),
        "against_value": experiment.cost(sides[1]) / experiment.scored.jobs.len() as f64,
        "against_weights": opponents_weights(comparison, gain),
        "waits_longer": Losers::of(experiment, sides),
    });
    merged(merged(super::verdict::json(gain), own), super::verdict::sources_json(comparison.base.sources.as_ref()))
}

pub fn learners(comparison: &BatchComparison) -> impl Iterator<Item = (&BatchReplay, &Taylor)> {
    let taylors =
        comparison.base.replays.iter().filter_map(|replay| Some((replay, replay.detail.schedule.taylor.as_ref()?)));
    taylors.filter(|(_, taylor)| taylor.adaptation.method != Method::Fixed)
}

/// At most `most` + 1 evenly spaced adaptations, with the first and the last, and times from the first.
pub fn weights_over_time(taylor: &Taylor, most: usize) -> Vec<(Nanos, Weights)> {
    let mut places: Vec<usize> = (0..=most).map(|step| step * (taylor.history.len() - 1) / most).collect();
    places.dedup();
    places.into_iter().map(|place| (taylor.history[place].0 - taylor.history[0].0, taylor.history[place].1)).collect()
}

fn learning(replay: &BatchReplay, taylor: &Taylor) -> String {
    let (times, weights): (Vec<String>, Vec<Weights>) =
        weights_over_time(taylor, 8).into_iter().map(|(time, weights)| (readable(seconds(time)), weights)).unzip();
    let row = |part: usize| {
        [format!("w{}", part + 1)]
            .into_iter()
            .chain(weights.iter().map(|weights| format!("{:.2}", weights[part])))
            .collect()
    };
    let header = Vec::from_iter(["after"].into_iter().chain(times.iter().map(String::as_str)));
    let mut text = format!("Weights of {}:\n{}", replay.label, table(&header, 1, (0..3).map(row)));
    if let Some(probabilities) = taylor.adaptation.state.probabilities {
        let row = |(input, chances): (&str, [f64; 5])| {
            [input.to_owned()].into_iter().chain(chances.map(|chance| format!("{chance:.3}"))).collect()
        };
        let header = Vec::from_iter(["after a job that was"].into_iter().chain(DECISIONS.map(|decision| decision.0)));
        text += &format!(
            "\n\nIts probability of each decision:\n{}",
            table(&header, 1, INPUTS.into_iter().zip(probabilities).map(row))
        );
    }
    text
}

fn start(experiment: &BatchExperiment) -> Option<String> {
    match experiment.inherited() {
        Some(_) if experiment.cluster.site.is_some() => Some(
            "The training jobs were replayed first: by Slurm's emulator for its policies, and under easy for the others."
                .to_owned(),
        ),
        Some(Inherited { running, waiting }) => Some(format!(
            "The training jobs were replayed first, under easy. Every policy inherits {} and {}.",
            count(running, "running job"),
            count(waiting, "waiting job")
        )),
        None => {
            experiment.base.split.has_earlier_jobs(experiment.base.trace).then(|| comparison::STARTS_COLD.to_owned())
        }
    }
}

pub fn notes(comparison: &BatchComparison, experiment: &BatchExperiment) -> Vec<String> {
    let cluster = experiment.cluster;
    let mut notes = comparison::skipped_notes(&comparison.base.skipped);
    notes.extend(start(experiment));
    let mut note = |holds: bool, text: String| notes.extend(holds.then_some(text));
    note(
        !cluster.trace.skipped.is_empty(),
        format!("The reader and the filter {}.", cluster.trace.skipped_rows().unwrap_or_default()),
    );
    note(
        cluster.cut_to_limit > 0,
        format!("The run times of {} were cut to their limits.", count(cluster.cut_to_limit, "job")),
    );
    note(
        cluster.site.is_some()
            && comparison.base.replays.iter().any(|replay| replay.detail.schedule.on_slurm.is_none()),
        "The policies other than Slurm's see one pool of processors, without nodes, memory, GPUs, limits or outages."
            .to_owned(),
    );
    let forecasts = comparison.base.replays.iter().any(|replay| replay.detail.schedule.uses_forecasts);
    super::verdict::predictor(experiment.base.in_use()).into_iter().for_each(|text| note(forecasts, text));
    note(cluster.unit_jobs, "No job declares its processors, so each holds one.".to_owned());
    note(
        cluster.synthetic.is_none() && cluster.resource == Resource::Memory,
        "A job's storage is taken as declared, though a Pro-log's is the measured peak memory.".to_owned(),
    );
    if let without_request @ 1.. = experiment.jobs_without_request() {
        let forecasting = comparison.base.replays.iter().filter(|replay| replay.detail.schedule.uses_forecasts);
        let forecasting = Vec::from_iter(forecasting.map(|replay| replay.label.as_str())).join(", ");
        note(
            true,
            format!(
                "For {} with no requested time, the estimate is {}{}. Such a job is on time if it waits no longer than it runs.",
                count(without_request, "job"),
                readable(seconds(experiment.default_estimate)),
                if forecasting.is_empty() { String::new() } else { format!(", or a forecast under {forecasting}") }
            ),
        );
    }
    for replay in &comparison.base.replays {
        replay
            .detail
            .schedule
            .notes
            .iter()
            .for_each(|text| note(true, printable(&format!("{}: {text}.", replay.label))));
        let bounded = replay.detail.schedule.taylor.as_ref().map_or(0, |taylor| taylor.bounded);
        note(
            bounded > 0,
            format!(
                "{}: in {}, the knapsack took a bounded window of the oldest waiting jobs (--knapsack-window).",
                replay.label,
                count(bounded, "allocation")
            ),
        );
        let growth = match replay.detail.schedule.patience {
            0.0 => String::new(),
            share => format!(", and over {:.0}% of the longest wait so far,", 100.0 * share),
        };
        let max_wait = replay.detail.schedule.max_wait.map(|max_wait| readable(seconds(max_wait)));
        note(
            max_wait.is_some(),
            format!(
                "{}: a job that has waited over {}{growth} goes first.",
                replay.label,
                max_wait.unwrap_or_default()
            ),
        );
    }
    note(
        comparison.base.replays.iter().any(|replay| replay.is_oracle()),
        "An oracle is told each job's true run time, which no real scheduler knows.".to_owned(),
    );
    note(
        comparison.recorded.is_some() && cluster.site.is_none(),
        "`recorded` is the log's own waits, under priorities, reservations and outages that are not emulated."
            .to_owned(),
    );
    notes
}

pub const HEADER: [&str; 7] =
    ["policy", "bounded slowdown", "mean turnaround", "mean wait", "longest wait", "on time", "utilisation"];

pub fn cells((label, figures): (String, &Figures), trace: &Trace) -> Vec<String> {
    let means = figures.summary.means;
    let times = [means.mean_turnaround_s, means.mean_wait_s, figures.max_wait_s].map(|time| time_in(trace, time));
    [
        &[label, format!("{:.2}", figures.mean_bounded_slowdown)][..],
        &times,
        &[figures.on_time_share, figures.utilisation].map(percent),
    ]
    .concat()
}

pub fn text(comparison: &BatchComparison, experiment: &BatchExperiment) -> String {
    let mut blocks = vec![heading(experiment)];
    blocks.extend(slurm::fidelity(comparison, experiment).map(|section| section.text()));
    blocks.push(table(&HEADER, 1, rows(comparison).map(|row| cells(row, &experiment.cluster.trace))));
    let classes = &comparison.base.replays[0].detail.figures.classes;
    let header =
        Vec::from_iter(["on time, by class"].into_iter().chain(classes.iter().map(|class| class.class.as_str())));
    let by_class = |replay: &BatchReplay| {
        [label(replay)]
            .into_iter()
            .chain(replay.detail.figures.classes.iter().map(|class| percent(class.on_time_share)))
            .collect()
    };
    blocks.push(table(&header, 1, comparison.base.replays.iter().map(by_class)));
    blocks.extend(learners(comparison).map(|(replay, taylor)| learning(replay, taylor)));
    blocks.extend(Some(notes(comparison, experiment).join("\n")).filter(|notes| !notes.is_empty()));
    blocks.extend(slurm::studies(comparison, experiment).iter().map(slurm::Section::text));
    let closing = verdict(comparison)
        .into_iter()
        .chain(further_verdicts(comparison, experiment))
        .chain(losers(comparison, experiment));
    // A what-if study has its verdict in its own section.
    let is_learned = comparison.base.gain.as_ref().is_some_and(|gain| comparison.base.sides(gain)[0].learns);
    blocks.extend(is_learned.then(|| Vec::from_iter(closing).join("\n")));
    blocks.extend(Some(slurm::recommendation(comparison).join("\n")).filter(|lines| !lines.is_empty()));
    blocks.join("\n\n")
}

/// One table for several capacities.
pub fn study(results: &[(&BatchComparison, &BatchExperiment)]) -> String {
    let mut lines = Vec::new();
    for (comparison, experiment) in results {
        let leading =
            [experiment.cluster.capacity.amount, experiment.scored.jobs.len() as u64].map(|number| number.to_string());
        lines.extend(comparison.base.replays.iter().map(|replay| {
            [&leading, &cells((label(replay), &replay.detail.figures), &experiment.cluster.trace)[..]].concat()
        }));
    }
    let remarks = results.iter().map(|(comparison, experiment)| {
        let remarks = [heading(experiment)].into_iter().chain(notes(comparison, experiment)).chain(verdict(comparison));
        Vec::from_iter(remarks).join("\n  ")
    });
    format!(
        "{}\n\n{}",
        table(&[&["capacity", "jobs"], &HEADER[..]].concat(), 0, lines),
        Vec::from_iter(remarks).join("\n")
    )
}

pub fn json(comparison: &BatchComparison, experiment: &BatchExperiment, warnings: &[String]) -> Value {
    let policy = |replay: &BatchReplay| {
        let schedule = &replay.detail.schedule;
        let named = json!({"policy": replay.label, "oracle": replay.is_oracle(), "kind": replay.kind, "external": replay.external});
        let mut object = merged(named, json!(replay.detail.figures));
        if let Some(max_wait) = schedule.max_wait {
            object["overdue_after_s"] = seconds(max_wait).into();
        }
        if let Some(taylor) = &schedule.taylor {
            let history =
                weights_over_time(taylor, if taylor.adaptation.method == Method::Fixed { 1 } else { 1000 }).into_iter();
            let history =
                Value::from_iter(history.map(|(time, weights)| json!({"time_s": seconds(time), "weights": weights})));
            object = merged(
                merged(object, json!(taylor.adaptation.state)),
                json!({"weights_over_time": history, "bounded_allocations": taylor.bounded}),
            );
        }
        object
    };
    let recorded = |figures| {
        merged(json!({"policy": "recorded", "oracle": false, "kind": "recorded", "external": false}), json!(figures))
    };
    let cluster = experiment.cluster;
    let object = json!({
        "format": JSON_FORMAT,
        "jobs": experiment.scored.jobs.len(),
        "trained_on": experiment.base.split.training.len(),
        "skipped": cluster.trace.skipped,
        "cut_to_limit": cluster.cut_to_limit,
        "resource": cluster.resource,
        "capacity": cluster.capacity.amount,
        "capacity_origin": cluster.origin,
        "devices": cluster.capacity.devices,
        "arrivals": experiment.base.scored.arrivals.name(),
        "offered_load": experiment.offered_load(),
        "seed": experiment.base.setup.seed,
        "cold_start": experiment.inherited().is_none(),
        "inherited": experiment.inherited().unwrap_or_default(),
        "policies": Value::from_iter(comparison.base.replays.iter().map(policy).chain(comparison.recorded.iter().map(recorded))),
        "skipped_policies": comparison::skipped_json(&comparison.base.skipped),
        "predictor": experiment.base.in_use().map(Supplied::name),
        "gain": comparison.base.gain.as_ref().map(|gain| gain_json(comparison, experiment, gain)),
        "notes": notes(comparison, experiment),
        "assumed_unit": cluster.trace.unit_note(),
        "warnings": warnings,
    });
    merged(object, slurm::json(comparison, experiment))
}
