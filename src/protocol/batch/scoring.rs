//! `batch`: several admission policies on the same jobs, and the gain of the learned one.

use rayon::prelude::*;
use turnaround_core::engine::{Job, Outcome, batch};
use turnaround_core::error::Result;
use turnaround_core::metrics::{Summary, interval};
use turnaround_core::time::{Nanos, seconds};

use super::experiment::{BatchExperiment, bounded_slowdown, work};
use super::losers::Losers;
use crate::catalog::batch::{Request, Schedule};
use crate::catalog::cpu::Kind;
use crate::protocol::compare::keep_played;
use crate::protocol::workload::Arrivals;

/// Field names are the keys of `--json`.
#[derive(serde::Serialize)]
pub struct Figures {
    #[serde(flatten)]
    pub summary: Summary,
    pub mean_bounded_slowdown: f64,
    pub max_wait_s: f64,
    /// Of the jobs that waited no longer than their estimate.
    pub on_time_share: f64,
    /// From the first arrival to the last finish.
    pub utilisation: f64,
    pub classes: Vec<ClassFigures>,
}

#[derive(serde::Serialize)]
pub struct ClassFigures {
    pub class: String,
    pub jobs: usize,
    pub on_time_share: f64,
}

pub struct Replay {
    pub label: String,
    pub name: &'static str,
    pub kind: Kind,
    pub schedule: Schedule,
    pub outcome: Outcome,
    pub figures: Figures,
}

#[derive(serde::Serialize)]
pub struct Gain {
    pub policy: String,
    pub against: String,
    /// The key of the figure that is compared.
    pub measure: &'static str,
    pub against_value: f64,
    pub against_weights: Option<[f64; 3]>,
    pub reduction: f64,
    pub interval_95: Option<[f64; 2]>,
    pub waits_longer: Losers,
}

pub struct Comparison {
    pub replays: Vec<Replay>,
    /// Labels, with the reason.
    pub skipped: Vec<(String, String)>,
    /// What happened on the real machine.
    pub recorded: Option<Figures>,
    pub gain: Option<Gain>,
}

/// `chosen` are indices into the scored jobs, and go with `starts`.
fn measure(experiment: &BatchExperiment, chosen: &[usize], starts: &[Nanos]) -> (Outcome, Figures) {
    let jobs: Vec<Job> = chosen.iter().map(|&index| experiment.scored.jobs[index]).collect();
    let outcome =
        batch::outcome(&jobs, jobs.iter().zip(starts).map(|(job, &start)| [start, start.saturating_add(job.run)]));
    let mut classes = std::collections::BTreeMap::<&str, [usize; 2]>::new();
    for ((job, &index), &wait) in jobs.iter().zip(chosen).zip(&outcome.responses) {
        let request = &experiment.scored.requests[index];
        let estimate = if experiment.no_estimates.is_some() { job.run } else { request.estimate };
        let class = match (request.need.amount > experiment.scale.large, request.estimate > experiment.scale.long) {
            _ if experiment.cluster.synthetic.is_some() => &experiment.cluster.trace.declared_by(job).program,
            (false, false) => "small, short",
            (false, true) => "small, long",
            (true, false) => "large, short",
            (true, true) => "large, long",
        };
        let [all, on_time] = classes.entry(class).or_default();
        (*all, *on_time) = (*all + 1, *on_time + usize::from(wait <= estimate));
    }
    let slowdowns = jobs.iter().zip(&outcome.responses).map(|(job, &wait)| bounded_slowdown(wait, job.run));
    let class = |(class, [jobs, on_time]): (&str, [usize; 2])| ClassFigures {
        class: class.to_owned(),
        jobs,
        on_time_share: on_time as f64 / jobs as f64,
    };
    let figures = Figures {
        summary: Summary::of(&outcome),
        mean_bounded_slowdown: slowdowns.sum::<f64>() / jobs.len() as f64,
        max_wait_s: seconds(outcome.responses.iter().copied().max().unwrap_or(0)),
        on_time_share: classes.values().map(|counts| counts[1]).sum::<usize>() as f64 / jobs.len() as f64,
        utilisation: work(experiment.cluster, &jobs)
            / experiment.cluster.capacity.amount as f64
            / outcome.makespan as f64,
        classes: classes.into_iter().map(class).collect(),
    };
    (outcome, figures)
}

pub fn evaluate(request: &Request, experiment: &BatchExperiment) -> Result<Replay> {
    let (kind, schedule) = request.evaluate(experiment)?;
    let (outcome, figures) = measure(experiment, &Vec::from_iter(0..schedule.starts.len()), &schedule.starts);
    Ok(Replay { label: request.label.clone(), name: request.name(), kind, schedule, outcome, figures })
}

/// Only where arrivals stand as they were, and most jobs have a recorded wait.
fn recorded(experiment: &BatchExperiment) -> Option<Figures> {
    let start = |(index, job): (usize, &Job)| {
        Some((index, job.arrival.saturating_add(experiment.cluster.trace.recorded_wait(job)?)))
    };
    let (chosen, starts): (Vec<usize>, Vec<Nanos>) =
        experiment.scored.jobs.iter().enumerate().filter_map(start).unzip();
    let is_as_recorded = matches!(experiment.base.scored.arrivals, Arrivals::Recorded | Arrivals::AllAtOnce);
    (is_as_recorded && 2 * chosen.len() > experiment.scored.jobs.len()).then(|| measure(experiment, &chosen, &starts).1)
}

pub fn compare(asked: &[Request], experiment: &BatchExperiment) -> Result<Comparison> {
    let mut requests = asked.to_vec();
    let opponents: &[&str] =
        if experiment.cluster.synthetic.is_some() { &["taylor-tuned"] } else { &["easy", "easy-sorted"] };
    for name in opponents
        .iter()
        .filter(|&name| asked.iter().any(Request::learns) && asked.iter().all(|request| request.label != *name))
    {
        requests.push(Request::parse(name)?);
    }
    let results: Vec<_> = requests
        .par_iter()
        .with_max_len(1)
        .map(|request| (request.label.clone(), evaluate(request, experiment)))
        .collect();
    let (mut replay, skipped) = keep_played(results, asked.len())?;
    let gain = gain(&replay, experiment);
    replay.retain(|replay| asked.iter().any(|request| request.label == replay.label));
    Ok(Comparison { replays: replay, skipped, recorded: recorded(experiment), gain })
}

/// The learned policy is named beforehand, not picked by its score; its opponent is the best fixed one in hindsight.
fn gain(replay: &[Replay], experiment: &BatchExperiment) -> Option<Gain> {
    let costs = |replay: &Replay| experiment.costs(&experiment.scored.jobs, &replay.schedule.starts);
    let of_kind = |kind: Kind| replay.iter().filter(move |replay| replay.kind == kind);
    let learned = of_kind(Kind::Learned).min_by_key(|replay| replay.name != "neural-easy")?;
    let (fixed, theirs) =
        of_kind(Kind::Fixed).map(|fixed| (fixed, costs(fixed))).min_by(|a, b| a.1.sum().total_cmp(&b.1.sum()))?;
    let ours = costs(learned);
    Some(Gain {
        policy: learned.label.clone(),
        against: fixed.label.clone(),
        measure: experiment.measure(),
        against_value: theirs.mean()?,
        against_weights: fixed.schedule.taylor.as_ref().map(|taylor| taylor.adaptation.state.weights),
        reduction: 1.0 - ours.sum() / theirs.sum(),
        interval_95: interval::from_blocks(ours.as_slice()?, theirs.as_slice()?, |cost| cost)
            .map(interval::as_reduction),
        waits_longer: Losers::of(experiment, &learned.outcome.responses, &fixed.outcome.responses),
    })
}
