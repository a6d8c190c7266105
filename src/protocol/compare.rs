//! Several policies on the same scored jobs, and the gain of the learned one.

use rand::SeedableRng;
use rand::seq::index;
use rayon::prelude::*;
use turnaround_core::engine::{Job, Keep, Outcome};
use turnaround_core::error::{Error, Result};
use turnaround_core::metrics::interval::{BLOCKS, HALVES};
use turnaround_core::metrics::{Summary, interval};
use turnaround_core::random::Random;

use super::experiment::Experiment;
use super::fitted::FittedPolicy;
use super::workload::{Arrivals, Workload};
use crate::catalog::cpu::{CUSTOM, Kind, Request};

/// A gain is stated against these too, whether they were asked for or not.
const OPPONENTS: [&str; 2] = ["mlfq-tuned", "gittins"];
const YARDSTICK: &str = "srpt";

pub struct Replay<'a> {
    pub request: Request,
    pub kind: Kind,
    pub fitted: FittedPolicy<'a>,
    pub outcome: Outcome,
    pub summary: Summary,
}

pub struct Gain {
    pub policy: String,
    pub external: bool,
    pub against: String,
    /// False when no job trained, so that no fixed policy could be tuned.
    pub against_tuned: bool,
    pub against_mean_turnaround_s: f64,
    /// The share of mean turnaround saved; negative when learning loses.
    pub reduction: f64,
    /// At 95%; `None` when there are too few jobs.
    pub interval: Option<[f64; 2]>,
    pub method: String,
}

pub struct Comparison<'a> {
    /// In the order asked for.
    pub replays: Vec<Replay<'a>>,
    /// Labels, with the reason.
    pub skipped: Vec<(String, String)>,
    pub srpt_mean_turnaround_s: Option<f64>,
    pub gain: Option<Gain>,
    /// Of each learned policy, against each that the user named.
    pub other_gains: Vec<Gain>,
}

impl Comparison<'_> {
    pub fn over_srpt(&self, replay: &Replay) -> Option<f64> {
        self.srpt_mean_turnaround_s.map(|srpt| replay.summary.means.mean_turnaround_s / srpt)
    }
}

fn replay_workload(fitted: &FittedPolicy, workload: &Workload, experiment: &Experiment, keep: Keep) -> Result<Outcome> {
    workload.replay(|jobs| fitted.replay(jobs, experiment.setup.machine, keep))
}

pub fn evaluate<'a>(request: &Request, experiment: &'a Experiment<'a>, keep: Keep) -> Result<Replay<'a>> {
    let fitted = request.build(experiment)?;
    let outcome = replay_workload(&fitted, &experiment.scored, experiment, keep.max(Keep::Turnarounds))?;
    let kind = Kind::of(fitted.oracle, request.forecasts());
    Ok(Replay { request: request.clone(), kind, summary: Summary::of(&outcome), fitted, outcome })
}

/// A policy that is refused is skipped, unless all are.
pub fn each_alone<'a>(requests: &[Request], experiment: &'a Experiment<'a>, keep: Keep) -> Result<Comparison<'a>> {
    play_all(requests, requests, experiment, keep)
}

/// Labels, with the reason.
type Skipped = Vec<(String, String)>;

/// Sets refusals aside, and fails if the first `asked` results are all refusals. Later ones go unmentioned.
pub fn keep_played<T>(results: Vec<(String, Result<T>)>, asked: usize) -> Result<(Vec<T>, Skipped)> {
    let (mut replay, mut skipped) = (Vec::new(), Vec::new());
    for (index, (label, result)) in results.into_iter().enumerate() {
        match result {
            Ok(result) => replay.push(result),
            Err(Error::Refused(why)) => skipped.extend((index < asked).then_some((label, why))),
            Err(other) => return Err(other),
        }
    }
    match skipped.first().filter(|_| skipped.len() == asked) {
        Some((label, why)) => Err(Error::Refused(format!("{label}: {why}"))),
        None => Ok((replay, skipped)),
    }
}

fn play_all<'a>(
    asked: &[Request],
    requests: &[Request],
    experiment: &'a Experiment<'a>,
    keep: Keep,
) -> Result<Comparison<'a>> {
    let results =
        requests.par_iter().with_max_len(1).map(|request| (request.label.clone(), evaluate(request, experiment, keep)));
    let (replay, skipped) = keep_played(results.collect(), asked.len())?;
    let srpt = replay.iter().find(|replay| replay.request.name() == YARDSTICK);
    Ok(Comparison {
        srpt_mean_turnaround_s: srpt.map(|srpt| srpt.summary.means.mean_turnaround_s),
        replays: replay,
        skipped,
        gain: None,
        other_gains: Vec::new(),
    })
}

pub fn compare<'a>(
    asked: &[Request],
    against: &[Request],
    experiment: &'a Experiment<'a>,
    keep: Keep,
) -> Result<Comparison<'a>> {
    let asked = &Vec::from_iter(asked.iter().chain(against.iter().filter(|request| !asked.contains(request))).cloned());
    let mut requests = asked.clone();
    let opponents = OPPONENTS.into_iter().filter(|_| asked.iter().any(Request::forecasts));
    for name in opponents.chain([YARDSTICK]).filter(|&name| asked.iter().all(|request| request.label != name)) {
        requests.push(Request::parse(name)?);
    }
    let mut comparison = play_all(asked, &requests, experiment, keep)?;
    comparison.gain = gain(&comparison.replays, experiment)?;
    for opponent in comparison.replays.iter().filter(|replay| against.contains(&replay.request)) {
        for learned in comparison
            .replays
            .iter()
            .filter(|replay| replay.kind == Kind::Learned && replay.request != opponent.request)
        {
            comparison.other_gains.push(gain_of(learned, opponent, experiment)?);
        }
    }
    comparison.replays.retain(|replay| asked.contains(&replay.request));
    Ok(comparison)
}

/// The learned policy is named beforehand, not picked by its score; its opponent is the best fixed one in hindsight.
fn gain(replay: &[Replay], experiment: &Experiment) -> Result<Option<Gain>> {
    let of_kind = |kind: Kind| replay.iter().filter(move |replay| replay.kind == kind);
    let learned =
        of_kind(Kind::Learned).min_by_key(|replay| [CUSTOM, "neural-mlfq"].map(|name| replay.request.name() != name));
    let fixed = of_kind(Kind::Fixed).min_by_key(|replay| replay.outcome.total_turnaround);
    learned.zip(fixed).map(|(learned, fixed)| gain_of(learned, fixed, experiment)).transpose()
}

pub fn gain_of(learned: &Replay, fixed: &Replay, experiment: &Experiment) -> Result<Gain> {
    let ratio = learned.outcome.mean_turnaround() / fixed.outcome.mean_turnaround();
    let (ratios, method) = match experiment.scored.arrivals {
        Arrivals::Recorded | Arrivals::Stretched(_) => {
            let ratios =
                interval::from_blocks(&learned.outcome.turnarounds, &fixed.outcome.turnarounds, |time| time as f64);
            (ratios, format!("{BLOCKS} blocks of consecutive jobs"))
        }
        _ => {
            let halves = ratios_on_halves(&learned.fitted, &fixed.fitted, experiment)?;
            (
                halves.map(|halves| interval::from_halves(ratio, halves)),
                format!("{HALVES} seeds, each on half the scored runs"),
            )
        }
    };
    Ok(Gain {
        policy: learned.request.label.clone(),
        external: learned.fitted.external,
        against: fixed.request.label.clone(),
        against_tuned: !experiment.split.training.is_empty(),
        against_mean_turnaround_s: fixed.summary.means.mean_turnaround_s,
        reduction: 1.0 - ratio,
        interval: ratios.map(interval::as_reduction),
        method,
    })
}

fn ratios_on_halves(
    ours: &FittedPolicy,
    theirs: &FittedPolicy,
    experiment: &Experiment,
) -> Result<Option<[f64; HALVES]>> {
    let pool = &experiment.split.scored;
    if pool.len() < BLOCKS {
        return Ok(None);
    }
    let ratio = |half: u64| {
        let seed = experiment.setup.seed.wrapping_add((half + 1) << 32);
        let chosen = index::sample(&mut Random::seed_from_u64(seed), pool.len(), pool.len() / 2);
        let jobs: Vec<Job> = chosen.into_iter().map(|index| pool[index]).collect();
        let workload = Workload::new(jobs.into(), experiment.scored.arrivals, experiment.setup.machine.cpus, seed)?;
        let mean = |fitted| {
            replay_workload(fitted, &workload, experiment, Keep::Totals).map(|outcome| outcome.mean_turnaround())
        };
        Ok(mean(ours)? / mean(theirs)?)
    };
    Ok((0..HALVES as u64).into_par_iter().map(ratio).collect::<Result<Vec<f64>>>()?.try_into().ok())
}
