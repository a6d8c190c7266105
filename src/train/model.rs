//! From training jobs to a model: examples, weights, calibration and memory.

use indicatif::ProgressBar;
use ndarray::Array1;
use rand::SeedableRng;
use turnaround_core::engine::Job;
use turnaround_core::error::{Error, Result};
use turnaround_core::forecast::features::Scale;
use turnaround_core::forecast::memory::{FeatureConfig, Memory};
use turnaround_core::forecast::{
    Contest, Declares, Description, Extra, Forecaster, Guard, Model, NOMINAL_INTERVAL, Names, Omitted, Quantiles,
    log_seconds,
};
use turnaround_core::random::Random;

use super::validation::{Course, Validation};
use super::views;
use super::weights::{CAN_FIT_WEIGHTS, HOW_TO_GET_TRAINING, Weights, fit_weights};
use crate::trace::Trace;

pub const LEAST_JOBS: usize = 4;
/// The weights learn from this many of the latest jobs, which bounds time and memory; the memory sees them all.
const MOST_JOBS: usize = 150_000;
const VALIDATION_PERCENT: usize = 15;
/// With fewer validation jobs, `best` cannot tell a better network from a lucky one, and trains none.
const LEAST_TO_CHOOSE: usize = 8;

/// What forecasts run times.
#[derive(Debug, Clone, Copy, Default, PartialEq, clap::ValueEnum, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Choice {
    /// The recurrent network, which corrects the histogram
    Gru,
    /// Recent run times of like jobs, and size curves; it needs no training
    Histogram,
    /// The one that forecasts the validation jobs better
    #[default]
    Best,
}

#[derive(Clone, Copy)]
pub struct TrainOptions {
    pub seed: u64,
    pub omitted: Omitted,
    pub predictor: Choice,
}

impl TrainOptions {
    pub fn new(seed: u64, predictor: Choice) -> Self {
        Self { seed, omitted: Omitted::default(), predictor }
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
    if options.predictor == Choice::Gru && !CAN_FIT_WEIGHTS {
        return Err(Error::Refused(format!("{HOW_TO_GET_TRAINING}, or use --predictor histogram or a saved model")));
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
    let mut model = untrained(trace, all_jobs, &jobs, validation_from, options);
    let views = views::all(&model, trace, &jobs, validation_from, &mut random);
    let course = Course { trace, jobs: &jobs, validation_from, views: &views };
    let mut validation = Validation::of(&model, &course, &mut random.clone());
    let can_choose = CAN_FIT_WEIGHTS && jobs.len() - validation_from >= LEAST_TO_CHOOSE;
    if options.predictor == Choice::Gru || options.predictor == Choice::Best && can_choose {
        let Weights { validated, latest, losses } = fit_weights(&model.description, &course, random.clone(), progress);
        let of_network = Validation::of(&Model { network: Some(validated), ..model.clone() }, &course, &mut random);
        let contest = Contest { gru: of_network.log_likelihood, histogram: validation.log_likelihood };
        (model.description.contest, model.description.validation_losses) = (Some(contest), losses);
        if options.predictor == Choice::Gru || contest.gru > contest.histogram {
            (model.network, validation) = (Some(latest), of_network);
        }
    }
    validation.calibrate(&mut model);
    model.fingerprints = all_jobs.iter().map(|job| trace.fingerprint(job)).collect();
    model.fingerprints.sort_unstable();
    let events = views::unqueued(trace, all_jobs);
    Ok(views::replay(Forecaster::new(model), trace, all_jobs, &events, |_, _| {}).into_model())
}

/// It knows what kind of jobs these are, and remembers none of them.
fn untrained(trace: &Trace, all_jobs: &[Job], jobs: &[Job], validation_from: usize, options: TrainOptions) -> Model {
    let run_times = run_times(all_jobs);
    let description = Description {
        trace: trace.source.rsplit(std::path::is_separator).next().unwrap_or_default().to_owned(),
        trained_on: all_jobs.len(),
        seed: options.seed,
        feature_config: FeatureConfig {
            timed: trace.has_arrivals(),
            omitted: options.omitted,
            extras: Extra::fit(&trace.features, jobs.iter().map(|job| trace.declared_by(job))),
            bins: Some(run_times.grid().bins()),
        },
        scale: scale_of(&jobs[..validation_from]),
        declares: Declares::of(all_jobs.iter().map(|job| trace.declared_by(job))),
        interval: NOMINAL_INTERVAL,
        stale_interval: NOMINAL_INTERVAL,
        advantage: Guard::PRESUMED_ADVANTAGE,
        validation_losses: Vec::new(),
        names: Names::of(all_jobs.iter().rev().map(|job| trace.declared_by(job))),
        overrun_share: overrun_share(trace, all_jobs),
        contest: None,
    };
    let (sample, fingerprints) = Default::default();
    Model { description, network: None, memory: Memory::default(), run_times, sample, fingerprints, sets: None }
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
