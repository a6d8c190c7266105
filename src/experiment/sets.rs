//! Fitting and scoring the paper's Elman networks.

use ndarray::Array1;
use rand::SeedableRng;
use turnaround_core::engine;
use turnaround_core::engine::{Job, Keep, Machine};
use turnaround_core::error::Result;
use turnaround_core::forecast::sets::{Member, SetNetworks, mean_burst, set_inputs};
use turnaround_core::forecast::{Distribution, Elman, Feed, Forecast, Forecaster, Model, Quantiles, log_seconds};
use turnaround_core::job::Declared;
use turnaround_core::metrics::quantile;
use turnaround_core::oracle::TrueBursts;
use turnaround_core::policy::{Dtq, Rules};
use turnaround_core::random::Random;

use super::predictor::{Predictor, Supplied};
use super::shipped;
use super::stage::Stage;
use crate::trace::Trace;
use crate::train::elman::{Course, fit, least_squares};
use crate::train::sets;
use crate::train::sets::{Prospect, SHOWN_RULES, draw_set, members};
use crate::train::views::rehearse;
use crate::workload::{mean_io, mean_run};

const SCORED_SETS: usize = 300;
/// The proposer's sets are drawn from this many training jobs.
const POOL: usize = 2000;

/// The later training jobs, each forecast before the memory has heard of it.
fn rehearsed(model: &Model, trace: &Trace, training: &[Job]) -> Vec<Prospect> {
    let (amnesiac, mut pool) = (Model { memory: Default::default(), ..model.clone() }, Vec::new());
    let (mut arrived, every) = (0, training.len().div_ceil(2 * POOL));
    rehearse(&mut Forecaster::new(&amnesiac, &trace.declared), trace, training, |index, forecast| {
        arrived += 1;
        if arrived > training.len() / 2 && (training.len() - arrived).is_multiple_of(every) {
            pool.push(Prospect::new(Member::new(1, trace.declared_by(&training[index])), &Forecast::Mixture(forecast)));
        }
    });
    pool
}

fn anonymous(forecasts: impl IntoIterator<Item = Forecast>) -> Vec<Prospect> {
    forecasts.into_iter().map(|forecast| Prospect::new(Member::new(1, &Declared::default()), &forecast)).collect()
}

/// A model's own, if it has one. Otherwise one is trained, on the built-in model's jobs if there are no others.
pub fn proposer(stage: &Stage, rules: Rules, true_bursts: bool) -> Result<Elman> {
    if let (Some(Supplied::Model(Model { sets: Some(sets), .. })), true) = (stage.supplied, rules == Rules::PAPER) {
        return Ok(sets.proposer.clone());
    }
    let (trace, training) = (stage.trace, &stage.split.training[..]);
    let known = |job: &Job| {
        let exactly = Forecast::Quantiles(Quantiles::through([(0.5, log_seconds(job.run))]));
        Prospect::new(Member::new(1, trace.declared_by(job)), &exactly)
    };
    let pool = match (true_bursts, training) {
        (true, []) => anonymous(shipped::model()?.sample.into_iter().map(Forecast::Mixture)),
        (true, _) => training.iter().rev().take(POOL).map(known).collect(),
        (false, _) => match stage.supply()? {
            Supplied::Model(model) if !training.is_empty() => rehearsed(model, trace, training),
            _ => anonymous(stage.predictor()?.sample.iter().chain([&stage.predictor()?.fallback]).cloned()),
        },
    };
    Ok(sets::proposer(&pool, rules, stage.setup.seed))
}

/// The median of |predicted ÷ replayed − 1| over held-out sets.
#[derive(serde::Serialize)]
pub struct SetScore {
    pub predictor: &'static str,
    pub sets: usize,
    /// An oracle's input, as in the paper.
    pub median_error_from_true_bursts: f64,
    pub median_error_from_forecast_bursts: f64,
}

/// Makes `model` an Elman model, and scores it beside a linear fit to the same lessons.
pub fn add_networks(
    model: &mut Model,
    trace: &Trace,
    (training, held_out): (&[Job], &[Job]),
    count: usize,
    course: &Course,
) -> Result<Vec<SetScore>> {
    let [lessons, validation] = sets::turnaround_lessons(trace, training, count, course.seed)?;
    let (turnaround, record) = fit(&lessons, &validation, course);
    let proposer = sets::proposer(&rehearsed(model, trace, training), Rules::PAPER, course.seed);
    let networks =
        SetNetworks { turnaround, proposer, training: record, io_share: mean_io(training) / mean_run(training) };

    let with_constant = |inputs: &[f64]| [inputs, &[1.0]].concat();
    let (rows, targets): (Vec<_>, Vec<_>) =
        lessons.iter().map(|lesson| (with_constant(&lesson.inputs[0]), lesson.targets[0].exp())).unzip();
    let line = least_squares(&rows, &targets);
    let linear = |set: &[Member], io| {
        networks.io_time(set, io)
            + line
                .as_ref()
                .map_or(f64::NAN, |line| mean_burst(set) * line.dot(&Array1::from(with_constant(&set_inputs(set)))))
    };
    let mut scores = Vec::new();
    if !held_out.is_empty() {
        let trials = trials(model, trace, held_out, course.seed)?;
        let score = |predictor, predict: &dyn Fn(&[Member], Option<f64>) -> f64| {
            let [from_true, from_forecast] = trials.each_ref().map(|trials| {
                quantile(
                    &mut Vec::from_iter(
                        trials.iter().map(|(set, io, replayed)| (predict(set, *io) / replayed - 1.0).abs()),
                    ),
                    50,
                )
            });
            SetScore {
                predictor,
                sets: SCORED_SETS,
                median_error_from_true_bursts: from_true,
                median_error_from_forecast_bursts: from_forecast,
            }
        };
        scores =
            vec![score("Elman network", &|set, io| networks.mean_turnaround(set, io)), score("linear fit", &linear)];
    }
    model.sets = Some(networks);
    Ok(scores)
}

/// A set as a predictor sees it, its mean time in I/O if that is known, and its mean turnaround under `dtq`.
type Trial = (Vec<Member>, Option<f64>, f64);

/// On true bursts, and on forecasts.
fn trials(model: &Model, trace: &Trace, jobs: &[Job], seed: u64) -> Result<[Vec<Trial>; 2]> {
    let predictor = Predictor::new(Supplied::Model(model), model.run_times.clone(), trace, &[]);
    let (forecasts, mut random) = (predictor.forecasts(trace, jobs), Random::seed_from_u64(!seed));
    let median = |job: &Job| forecasts[job.known.row as usize].as_ref().unwrap_or(&predictor.fallback).quantile(0.5);
    let mut trials = [Vec::new(), Vec::new()];
    for _ in 0..SCORED_SETS {
        let (set, feed) = (draw_set(jobs, &mut random), Feed::Stored(forecasts.clone(), predictor.fallback.clone()));
        let on_truth = engine::replay(
            Dtq::new(TrueBursts, &trace.declared, SHOWN_RULES, None),
            &set,
            Machine::default(),
            Keep::Totals,
        )?;
        let on_forecasts =
            engine::replay(Dtq::new(feed, &trace.declared, SHOWN_RULES, None), &set, Machine::default(), Keep::Totals)?;
        trials[0].push((members(trace, &set, |job| job.run), Some(mean_io(&set)), on_truth.mean_turnaround()));
        trials[1].push((members(trace, &set, median), None, on_forecasts.mean_turnaround()));
    }
    Ok(trials)
}
