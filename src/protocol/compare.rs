//! Several policies on the same scored jobs, and the gain of the learned one.

use rand::SeedableRng;
use rand::seq::index;
use rayon::prelude::*;
use turnaround_core::engine::{Job, Keep, Outcome};
use turnaround_core::error::{Error, Result};
use turnaround_core::metrics::interval::{BLOCKS, HALVES};
use turnaround_core::metrics::{Summary, interval};
use turnaround_core::random::Random;

use super::experiment::Stage;
use super::fitted::Entrant;
use super::workload::{Arrivals, Part};
use crate::catalog::cpu::{HOSTED, Kind, Request};

/// A gain is stated against these too, whether they were asked for or not.
const OPPONENTS: [&str; 2] = ["mlfq-tuned", "gittins"];
const YARDSTICK: &str = "srpt";

pub struct Played<'a> {
    pub request: Request,
    pub kind: Kind,
    pub entrant: Entrant<'a>,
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
    pub played: Vec<Played<'a>>,
    /// Labels, with the reason.
    pub skipped: Vec<(String, String)>,
    pub srpt_mean_turnaround_s: Option<f64>,
    pub gain: Option<Gain>,
    /// Of each learned policy, against each that the user named.
    pub other_gains: Vec<Gain>,
}

impl Comparison<'_> {
    pub fn over_srpt(&self, played: &Played) -> Option<f64> {
        self.srpt_mean_turnaround_s.map(|srpt| played.summary.means.mean_turnaround_s / srpt)
    }
}

fn replay(entrant: &Entrant, part: &Part, stage: &Stage, keep: Keep) -> Result<Outcome> {
    part.replay(|jobs| entrant.replay(jobs, stage.setup.machine, keep))
}

pub fn play<'a>(request: &Request, stage: &'a Stage<'a>, keep: Keep) -> Result<Played<'a>> {
    let entrant = request.build(stage)?;
    let outcome = replay(&entrant, &stage.scored, stage, keep.max(Keep::Turnarounds))?;
    let kind = Kind::of(entrant.oracle, request.forecasts());
    Ok(Played { request: request.clone(), kind, summary: Summary::of(&outcome), entrant, outcome })
}

/// A policy that is refused is skipped, unless all are.
pub fn each_alone<'a>(requests: &[Request], stage: &'a Stage<'a>, keep: Keep) -> Result<Comparison<'a>> {
    play_all(requests, requests, stage, keep)
}

/// Labels, with the reason.
type Skipped = Vec<(String, String)>;

/// Sets refusals aside, and fails if the first `asked` results are all refusals. Later ones go unmentioned.
pub fn keep_played<T>(results: Vec<(String, Result<T>)>, asked: usize) -> Result<(Vec<T>, Skipped)> {
    let (mut played, mut skipped) = (Vec::new(), Vec::new());
    for (index, (label, result)) in results.into_iter().enumerate() {
        match result {
            Ok(result) => played.push(result),
            Err(Error::Refused(why)) => skipped.extend((index < asked).then_some((label, why))),
            Err(other) => return Err(other),
        }
    }
    match skipped.first().filter(|_| skipped.len() == asked) {
        Some((label, why)) => Err(Error::Refused(format!("{label}: {why}"))),
        None => Ok((played, skipped)),
    }
}

fn play_all<'a>(asked: &[Request], requests: &[Request], stage: &'a Stage<'a>, keep: Keep) -> Result<Comparison<'a>> {
    let results =
        requests.par_iter().with_max_len(1).map(|request| (request.label.clone(), play(request, stage, keep)));
    let (played, skipped) = keep_played(results.collect(), asked.len())?;
    let srpt = played.iter().find(|played| played.request.name() == YARDSTICK);
    Ok(Comparison {
        srpt_mean_turnaround_s: srpt.map(|srpt| srpt.summary.means.mean_turnaround_s),
        played,
        skipped,
        gain: None,
        other_gains: Vec::new(),
    })
}

pub fn compare<'a>(asked: &[Request], against: &[Request], stage: &'a Stage<'a>, keep: Keep) -> Result<Comparison<'a>> {
    let asked = &Vec::from_iter(asked.iter().chain(against.iter().filter(|request| !asked.contains(request))).cloned());
    let mut requests = asked.clone();
    let opponents = OPPONENTS.into_iter().filter(|_| asked.iter().any(Request::forecasts));
    for name in opponents.chain([YARDSTICK]).filter(|&name| asked.iter().all(|request| request.label != name)) {
        requests.push(Request::parse(name)?);
    }
    let mut comparison = play_all(asked, &requests, stage, keep)?;
    comparison.gain = gain(&comparison.played, stage)?;
    for opponent in comparison.played.iter().filter(|played| against.contains(&played.request)) {
        for learned in
            comparison.played.iter().filter(|played| played.kind == Kind::Learned && played.request != opponent.request)
        {
            comparison.other_gains.push(gain_of(learned, opponent, stage)?);
        }
    }
    comparison.played.retain(|played| asked.contains(&played.request));
    Ok(comparison)
}

/// The learned policy is named beforehand, not picked by its score; its opponent is the best fixed one in hindsight.
fn gain(played: &[Played], stage: &Stage) -> Result<Option<Gain>> {
    let of_kind = |kind: Kind| played.iter().filter(move |played| played.kind == kind);
    let learned =
        of_kind(Kind::Learned).min_by_key(|played| [HOSTED, "neural-mlfq"].map(|name| played.request.name() != name));
    let fixed = of_kind(Kind::Fixed).min_by_key(|played| played.outcome.total_turnaround);
    learned.zip(fixed).map(|(learned, fixed)| gain_of(learned, fixed, stage)).transpose()
}

pub fn gain_of(learned: &Played, fixed: &Played, stage: &Stage) -> Result<Gain> {
    let ratio = learned.outcome.mean_turnaround() / fixed.outcome.mean_turnaround();
    let (ratios, method) = match stage.scored.arrivals {
        Arrivals::Recorded | Arrivals::Stretched(_) => {
            let ratios =
                interval::from_blocks(&learned.outcome.turnarounds, &fixed.outcome.turnarounds, |time| time as f64);
            (ratios, format!("{BLOCKS} blocks of consecutive jobs"))
        }
        _ => {
            let halves = ratios_on_halves(&learned.entrant, &fixed.entrant, stage)?;
            (
                halves.map(|halves| interval::from_halves(ratio, halves)),
                format!("{HALVES} seeds, each on half the scored runs"),
            )
        }
    };
    Ok(Gain {
        policy: learned.request.label.clone(),
        external: learned.entrant.external,
        against: fixed.request.label.clone(),
        against_tuned: !stage.split.training.is_empty(),
        against_mean_turnaround_s: fixed.summary.means.mean_turnaround_s,
        reduction: 1.0 - ratio,
        interval: ratios.map(interval::as_reduction),
        method,
    })
}

fn ratios_on_halves(ours: &Entrant, theirs: &Entrant, stage: &Stage) -> Result<Option<[f64; HALVES]>> {
    let pool = &stage.split.scored;
    if pool.len() < BLOCKS {
        return Ok(None);
    }
    let ratio = |half: u64| {
        let seed = stage.setup.seed.wrapping_add((half + 1) << 32);
        let chosen = index::sample(&mut Random::seed_from_u64(seed), pool.len(), pool.len() / 2);
        let jobs: Vec<Job> = chosen.into_iter().map(|index| pool[index]).collect();
        let part = Part::new(jobs.into(), stage.scored.arrivals, stage.setup.machine.cpus, seed)?;
        let mean = |entrant| replay(entrant, &part, stage, Keep::Totals).map(|outcome| outcome.mean_turnaround());
        Ok(mean(ours)? / mean(theirs)?)
    };
    Ok((0..HALVES as u64).into_par_iter().map(ratio).collect::<Result<Vec<f64>>>()?.try_into().ok())
}
