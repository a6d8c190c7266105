//! The experiment of Maste, Ragha and Marathe: train on 300 runs of 15 programs, and test on 160 runs of 20.

use std::collections::BTreeMap;

use indicatif::ProgressBar;
use ndarray::Array1;
use rand::SeedableRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rayon::prelude::*;
use serde::Serialize;
use turnaround_core::engine::{Job, Keep};
use turnaround_core::error::{Result, fail};
use turnaround_core::forecast::sets::SET;
use turnaround_core::metrics::{interval, rank_correlation};
use turnaround_core::random::Random;
use turnaround_core::time::{MILLISECOND, SECOND};

use super::set_networks::{SetScore, add_networks};
use crate::catalog;
use crate::protocol::cpu::fitted::FittedPolicy;
use crate::protocol::experiment::{Experiment, Setup};
use crate::protocol::predictor::Supplied;
use crate::protocol::split::Split;
use crate::trace::Trace;
use crate::train::elman::{ElmanOptions, Optimiser};
use crate::train::sets::{TRAINING_SETS, draw_set};
use crate::train::train;

const PROGRAMS: usize = 20;
const TRAINING_RUNS_EACH: usize = 20;
const TEST_RUNS_EACH: usize = 8;
const TEST_SETS: usize = 300;
pub const ATTRIBUTES: [&str; 4] = ["bt", ".data", ".rodata", ".text"];
const LEARNED: [&str; 3] = ["dtq-rnn", "dtq-rnn:proposals=random", "neural-mlfq"];
const OPPONENTS: [&str; 3] = ["dtq", "mlfq", "mlfq-tuned"];

/// Of a sample: the divisor is one less than its size.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Dispersion {
    pub deviation: f64,
    pub variance: f64,
    pub range: f64,
}

/// Of each of [`ATTRIBUTES`], in milliseconds and bytes.
pub fn dispersions(trace: &Trace, jobs: &[Job]) -> [Dispersion; 4] {
    let attributes = |job: &Job| {
        let sections = trace.declared_by(job).sections;
        [job.run as f64 / MILLISECOND as f64, sections.data as f64, sections.rodata as f64, sections.text as f64]
    };
    std::array::from_fn(|attribute| {
        let values = Array1::from_iter(jobs.iter().map(|job| attributes(job)[attribute]));
        let range = values.fold(f64::MIN, |a, &b| a.max(b)) - values.fold(f64::MAX, |a, &b| a.min(b));
        Dispersion { deviation: values.std(1.0), variance: values.var(1.0), range }
    })
}

/// One set under `dtq`, and then under `dtq-rnn`.
#[derive(Clone)]
pub struct Case {
    pub jobs: Vec<String>,
    pub before_s: f64,
    pub after_s: f64,
    pub dispersions: [Dispersion; 4],
}

impl Case {
    pub fn reduction(&self) -> f64 {
        1.0 - self.after_s / self.before_s
    }
}

#[derive(Serialize)]
pub struct Reduction {
    pub policy: &'static str,
    pub against: &'static str,
    /// Which programs the sets are drawn from.
    pub programs: &'static str,
    pub runs: usize,
    pub reduction: f64,
    pub interval_95: Option<[f64; 2]>,
}

pub struct Findings {
    pub predictor: &'static str,
    pub training_runs: usize,
    pub test_runs: usize,
    pub programs: usize,
    pub unseen: Vec<String>,
    /// The greatest reduction first.
    pub cases: Vec<Case>,
    /// Between each attribute's deviation and the reduction.
    pub correlations: [Option<f64>; 4],
    pub reductions: Vec<Reduction>,
    pub accuracy: Vec<SetScore>,
}

/// A quarter of the programs are unseen. Repeats of one input stay on one side.
fn choose<'a>(trace: &'a Trace, random: &mut Random) -> Result<(Split<'a>, usize, Vec<String>)> {
    let mut by_program = BTreeMap::<&str, Vec<Job>>::new();
    trace.jobs.iter().for_each(|job| by_program.entry(&trace.declared_by(job).program).or_default().push(*job));
    let mut programs = Vec::from_iter(by_program.into_iter().filter(|(name, _)| !name.is_empty()));
    programs.shuffle(random);
    programs.truncate(PROGRAMS);
    let (unseen, mut training, mut test) = (programs.len() / 4, Vec::new(), Vec::new());
    for (number, (_, runs)) in programs.iter_mut().enumerate() {
        runs.shuffle(random);
        let (tested, others) = runs.split_at(TEST_RUNS_EACH.min(runs.len().div_ceil(3)));
        let is_new = |job: &&Job| tested.iter().all(|other| trace.repeat_key(other) != trace.repeat_key(job));
        training.extend(others.iter().filter(is_new).take(if number < unseen { 0 } else { TRAINING_RUNS_EACH }));
        test.extend(tested);
    }
    if unseen == 0 || training.len().min(test.len()) < 2 * SET {
        fail!(
            "{}: the experiment needs a Pro-log of at least 4 programs with 15 different inputs each; the paper's has 20 with 28",
            trace.source
        );
    }
    training.shuffle(random);
    let unseen = programs[..unseen].iter().map(|(name, _)| (*name).to_owned()).collect();
    Ok((Split { training: training.into(), scored: test.into(), why_whole: None }, programs.len(), unseen))
}

pub fn run(trace: &Trace, setup: Setup, progress: &ProgressBar) -> Result<Findings> {
    if trace.has_arrivals() {
        fail!(
            "{}: the experiment is for a Pro-log, which has no arrivals; try\n  turnaround compare {} --together 9",
            trace.source,
            trace.as_arguments()
        );
    }
    let mut random = Random::seed_from_u64(setup.seed);
    let (split, programs, unseen) = choose(trace, &mut random)?;
    let mut model = train(trace, &split.training, setup.train_options(), progress)?;
    let accuracy = add_networks(
        &mut model,
        trace,
        split.for_fitting(),
        TRAINING_SETS,
        &ElmanOptions::new(Optimiser::Lm, setup.seed),
    )?;
    let experiment =
        Experiment::with_split(trace, split, Setup { together: Some(SET), ..setup }, Some(Supplied::Model(&model)))?;
    let build = |label: &'static str| Ok((label, catalog::cpu::parse(label)?.fit_to(&experiment)?));
    let policies = LEARNED.into_iter().chain(OPPONENTS).map(build).collect::<Result<BTreeMap<_, _>>>()?;
    let test = &experiment.split.scored[..];

    let mut cases = Vec::new();
    for set in random_sets(test, setup.seed) {
        let mean = |label| {
            policies[label]
                .replay(&set, setup.machine, Keep::Totals)
                .map(|outcome| outcome.mean_turnaround() / SECOND as f64)
        };
        let jobs = set.iter().map(|job| trace.name_of(job).into_owned()).collect();
        cases.push(Case {
            jobs,
            before_s: mean("dtq")?,
            after_s: mean("dtq-rnn")?,
            dispersions: dispersions(trace, &set),
        });
    }
    cases.sort_by(|a, b| b.reduction().total_cmp(&a.reduction()));
    let correlation = |attribute: usize| {
        rank_correlation(&Vec::from_iter(
            cases.iter().map(|case| [case.dispersions[attribute].deviation, case.reduction()]),
        ))
    };

    let program_of = |job: &Job| &trace.declared_by(job).program;
    let blocks = |job: &Job| {
        let runs = trace.jobs.iter().filter(|other| program_of(other) == program_of(job));
        2 * runs.clone().filter(|run| run.io_count() > 0).count() > runs.count()
    };
    let (io_bound, cpu_bound): (Vec<Job>, Vec<Job>) = test.iter().partition(|job| blocks(job));
    let (new, seen): (Vec<Job>, Vec<Job>) = test.iter().partition(|job| unseen.contains(program_of(job)));
    let overall = LEARNED.into_iter().flat_map(|policy| OPPONENTS.map(|against| (policy, against, "all", test)));
    let groups = [("CPU-bound", &cpu_bound), ("I/O-bound", &io_bound), ("seen", &seen), ("unseen", &new)];
    let apart = groups
        .into_iter()
        .filter(|(_, runs)| runs.len() >= SET)
        .map(|(name, runs)| ("dtq-rnn", "dtq", name, &runs[..]));
    let measure = |(policy, against, programs, runs): (&'static str, &'static str, &'static str, &[Job])| {
        let (reduction, interval_95) = reduction([&policies[policy], &policies[against]], runs, setup)?;
        Ok(Reduction { policy, against, programs, runs: runs.len(), reduction, interval_95 })
    };
    Ok(Findings {
        predictor: model.predictor_name(),
        training_runs: experiment.split.training.len(),
        test_runs: test.len(),
        programs,
        correlations: std::array::from_fn(correlation),
        reductions: Vec::from_iter(overall.chain(apart)).into_par_iter().map(measure).collect::<Result<_>>()?,
        unseen,
        cases,
        accuracy,
    })
}

fn random_sets(runs: &[Job], seed: u64) -> impl Iterator<Item = Vec<Job>> {
    let mut random = Random::seed_from_u64(seed);
    (0..TEST_SETS).map(move |_| draw_set(runs, &mut random))
}

/// Sets share runs, so the interval comes from random halves of the runs and not from the sets.
fn reduction(pair: [&FittedPolicy; 2], runs: &[Job], setup: Setup) -> Result<(f64, Option<[f64; 2]>)> {
    let ratio = |runs: &[Job], sets: usize| {
        let mut totals = [0.0; 2];
        for set in random_sets(runs, setup.seed).take(sets) {
            for (total, fitted) in totals.iter_mut().zip(pair) {
                *total += fitted.replay(&set, setup.machine, Keep::Totals)?.mean_turnaround();
            }
        }
        Ok(totals[0] / totals[1])
    };
    let (whole, mut random) = (ratio(runs, TEST_SETS)?, Random::seed_from_u64(!setup.seed));
    let mut half = |_| ratio(&Vec::from_iter(runs.sample(&mut random, runs.len() / 2).copied()), TEST_SETS / 3);
    let halves = (0..interval::HALVES).map(&mut half).collect::<Result<Vec<f64>>>()?;
    let interval = halves.try_into().ok().map(|halves| interval::from_halves(whole, halves));
    Ok((1.0 - whole, interval.map(interval::as_reduction)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[ignore = "needs ../shared"]
    fn dispersions_are_those_of_the_papers_tables() {
        for (file, attribute, expected) in [
            ("p1-p9", 0, [1556.399, 2_422_378.0, 5550.0]),
            ("p1-p9", 1, [45.053, 2029.778, 144.0]),
            ("p1-p9", 2, [95.712, 9160.778, 311.0]),
            ("p10-p18", 1, [16.613, 276.0, 56.0]),
        ] {
            let trace =
                crate::trace::read(format!("../shared/reference/maste-{file}.csv").as_ref(), &Default::default())
                    .unwrap();
            let Dispersion { deviation, variance, range } = dispersions(&trace, &trace.jobs)[attribute];
            for (found, expected) in [deviation, variance, range].into_iter().zip(expected) {
                assert!((found / expected - 1.0).abs() < 2e-5, "{file}: {found} is not {expected}");
            }
        }
    }
}
