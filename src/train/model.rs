//! From training jobs to a model: examples, weights, calibration and memory.

use indicatif::ProgressBar;
use ndarray::Array1;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use turnaround_core::engine::Job;
use turnaround_core::error::{Error, Result};
use turnaround_core::forecast::features::Scale;
use turnaround_core::forecast::history::State;
use turnaround_core::forecast::memory::{FeatureConfig, Memory};
use turnaround_core::forecast::network::Network;
use turnaround_core::forecast::{
    Declares, Description, Distribution, Extra, Forecaster, Guard, Model, Names, Omitted, Quantiles, log_seconds,
};
use turnaround_core::random::Random;
use turnaround_core::time::from_seconds;

use super::examples::{Example, Examples};
use super::views;
use super::views::replay_unqueued;
use super::weights::{CAN_FIT_WEIGHTS, HOW_TO_GET_TRAINING, Weights, fit_weights};
use crate::trace::Trace;

pub const LEAST_JOBS: usize = 4;
/// The weights learn from this many of the latest jobs, which bounds time and memory; the memory sees them all.
const MOST_JOBS: usize = 150_000;
const MOST_ROUNDS: usize = 20;
const VALIDATION_PERCENT: usize = 15;
const ENOUGH_TO_CALIBRATE: usize = 500;
/// How many forecasts a model keeps for fitting quanta.
pub const SAMPLE: usize = 256;

#[derive(Clone, Copy)]
pub struct TrainOptions {
    pub seed: u64,
    pub omitted: Omitted,
    /// Without it the network gives its first guess, from the histories alone, and training takes no time.
    pub fits_weights: bool,
}

impl TrainOptions {
    pub fn new(seed: u64) -> Self {
        Self { seed, omitted: Omitted::default(), fits_weights: true }
    }
}

pub fn run_times(jobs: &[Job]) -> Quantiles {
    Quantiles::of_sample(jobs.iter().map(|job| log_seconds(job.run)).collect())
}

/// Learns from `all_jobs` alone; the rest of `trace` is never read.
pub fn train(trace: &Trace, all_jobs: &[Job], options: TrainOptions, progress: &ProgressBar) -> Result<Model> {
    if all_jobs.len() < LEAST_JOBS {
        return Err(Error::Refused(format!(
            "training needs at least {LEAST_JOBS} jobs, and has only {}",
            all_jobs.len()
        )));
    }
    if options.fits_weights && !CAN_FIT_WEIGHTS {
        return Err(Error::Refused(format!("{HOW_TO_GET_TRAINING}, or use a saved model")));
    }
    let mut random = Random::seed_from_u64(options.seed);
    let mut jobs = all_jobs[all_jobs.len().saturating_sub(MOST_JOBS)..].to_vec();
    let mut validation_from = jobs.len() - (jobs.len() * VALIDATION_PERCENT).div_ceil(100);
    if !trace.has_arrivals() {
        jobs.sort_by_cached_key(|job| trace.repeat_key(job));
        let key = trace.repeat_key(&jobs[validation_from]);
        let group_start = jobs.partition_point(|job| trace.repeat_key(job) < key);
        validation_from = if group_start > 0 { group_start } else { validation_from };
    }
    let scale = scale_of(&jobs[..validation_from]);
    let mut views = views::all(trace, &jobs, validation_from, &mut random)?;
    views.truncate(if options.fits_weights { usize::MAX } else { 1 });
    let extras = Extra::fit(&trace.features, jobs.iter().map(|job| trace.declared_by(job)));
    let feature_config = FeatureConfig { timed: trace.has_arrivals(), omitted: options.omitted, extras };
    let mut examples = Examples::new(trace, &jobs, validation_from, &views, scale, &feature_config);
    // The later half of the last view, in which no validation job finishes.
    let stale = examples.validation[examples.validation.len() - (jobs.len() - validation_from).div_ceil(2)..].to_vec();
    examples.validation.shuffle(&mut random);

    let rounds = if options.fits_weights { MOST_ROUNDS } else { 0 };
    let Weights { validated: network, latest, losses: validation_losses } =
        fit_weights(&examples, validation_from, rounds, trace.has_arrivals(), random, progress);
    let states = examples.states(&network);
    let validation_jobs = jobs.len() - validation_from;
    let interval = match validation_jobs < ENOUGH_TO_CALIBRATE && !trace.has_arrivals() {
        true => calibrate(late_in_each_view(&examples, validation_from), &network, &states, jobs.len()),
        false => calibrate(examples.checked(), &network, &states, validation_jobs),
    };
    let stale_interval =
        if trace.has_arrivals() { calibrate(&stale, &network, &states, stale.len()) } else { interval };
    let mut guard = Guard::new(&run_times(all_jobs));
    let judge = |example: &Example| {
        guard.judge(&guard.apply(&example.forecast(&network, &states)), from_seconds(example.log_run.exp().into()))
    };
    let advantage = Array1::from_iter(examples.checked().iter().map(judge)).mean().unwrap_or(0.0);
    let mut fingerprints: Vec<u64> = all_jobs.iter().map(|job| trace.fingerprint(job)).collect();
    fingerprints.sort_unstable();
    let model = Model {
        description: Description {
            trace: trace.source.rsplit(std::path::is_separator).next().unwrap_or_default().to_owned(),
            trained_on: all_jobs.len(),
            seed: options.seed,
            feature_config,
            scale,
            declares: Declares::of(all_jobs.iter().map(|job| trace.declared_by(job))),
            interval,
            stale_interval: [stale_interval[0].min(interval[0]), stale_interval[1].max(interval[1])],
            advantage,
            validation_losses,
            names: Names::of(all_jobs.iter().rev().map(|job| trace.declared_by(job))),
            overrun_share: overrun_share(trace, all_jobs),
        },
        sample: examples.validation.iter().take(SAMPLE).map(|example| example.forecast(&network, &states)).collect(),
        network: latest,
        memory: Memory::default(),
        run_times: run_times(all_jobs),
        fingerprints,
        sets: None,
    };
    Ok(replay_unqueued(Forecaster::new(model), trace, all_jobs, |_, _| {}).into_model())
}

fn overrun_share(trace: &Trace, jobs: &[Job]) -> f32 {
    let overruns = |job: &Job| {
        let requested = trace.declared_by(job).requested_time()?;
        Some(f32::from(job.run > requested.saturating_add(requested / 4)))
    };
    Array1::from_iter(jobs.iter().filter_map(overruns)).mean().unwrap_or(0.0)
}

fn scale_of(jobs: &[Job]) -> Scale {
    let log_runs = Array1::from_iter(jobs.iter().map(|job| f64::from(log_seconds(job.run))));
    Scale { centre: log_runs.mean().unwrap_or(0.0) as f32, spread: (log_runs.std(0.0) as f32).max(0.1) }
}

/// Every job, at times when most of the others were known. A few dozen validation jobs alone would calibrate to noise,
/// and a job is never in its own history, so the others flatter the network little.
fn late_in_each_view(examples: &Examples, training_jobs: usize) -> impl Iterator<Item = &Example> {
    let late = examples.training.chunks(training_jobs).flat_map(|view| &view[view.len() * 3 / 4..]);
    late.chain(&examples.validation[..examples.validation.len().div_ceil(4)])
}

/// The shares of a raw forecast under which 10% and 90% of the validation jobs fell, trusted as far as their number allows.
fn calibrate<'a>(
    validation: impl IntoIterator<Item = &'a Example>,
    network: &Network,
    states: &[State],
    jobs: usize,
) -> [f32; 2] {
    let share = |example: &Example| 1.0 - example.forecast(network, states).outlasts(example.log_run);
    let mut shares: Vec<f32> = validation.into_iter().map(share).collect();
    shares.sort_unstable_by(f32::total_cmp);
    let trust = jobs as f32 / (jobs as f32 + 100.0);
    [(0.1, 0.01, 0.3), (0.9, 0.7, 0.99)].map(|(nominal, least, most)| {
        (nominal + trust * (shares[(nominal * shares.len() as f32) as usize] - nominal)).clamp(least, most)
    })
}
