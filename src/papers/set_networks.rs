//! Fitting and scoring the paper's Elman networks.

use ndarray::Array1;
use rand::SeedableRng;
use turnaround_core::engine;
use turnaround_core::engine::{Job, Keep, Machine};
use turnaround_core::error::Result;
use turnaround_core::forecast::sets::{Member, SetNetworks, mean_burst, set_inputs};
use turnaround_core::forecast::{Distribution, Feed, Model};
use turnaround_core::metrics::quantile;
use turnaround_core::oracle::{AnyPolicy, TrueBursts};
use turnaround_core::policy::{Dtq, Rules};
use turnaround_core::random::Random;

use crate::protocol::predictor::{Predictor, Supplied};
use crate::trace::Trace;
use crate::train::elman::{ElmanOptions, fit, least_squares};
use crate::train::sets;
use crate::train::sets::{SHOWN_RULES, draw_set, forecast_training_jobs, members};
use crate::workload::{mean_io, mean_run};

const SCORED_SETS: usize = 300;

/// The median of |predicted ÷ replayed − 1| over held-out sets.
#[derive(serde::Serialize)]
pub struct SetScore {
    pub predictor: &'static str,
    pub sets: usize,
    /// An oracle's input, as in the paper.
    pub median_error_from_true_bursts: f64,
    pub median_error_from_forecast_bursts: f64,
}

/// Makes `model` an Elman model, and scores it beside a linear fit to the same sets.
pub fn add_networks(
    model: &mut Model,
    trace: &Trace,
    (training, held_out): (&[Job], &[Job]),
    count: usize,
    options: &ElmanOptions,
) -> Result<Vec<SetScore>> {
    let [sequences, validation] = sets::turnaround_sequences(trace, training, count, options.seed)?;
    let (turnaround, record) = fit(&sequences, &validation, options);
    let proposer = sets::proposer(&forecast_training_jobs(model, trace, training), Rules::PAPER, options.seed);
    let networks =
        SetNetworks { turnaround, proposer, training: record, io_share: mean_io(training) / mean_run(training) };

    let with_constant = |inputs: &[f64]| [inputs, &[1.0]].concat();
    let (rows, targets): (Vec<_>, Vec<_>) =
        sequences.iter().map(|sequence| (with_constant(&sequence.inputs[0]), sequence.targets[0].exp())).unzip();
    let line = least_squares(&rows, &targets);
    let linear = |set: &[Member], io| {
        networks.io_time(set, io)
            + line
                .as_ref()
                .map_or(f64::NAN, |line| mean_burst(set) * line.dot(&Array1::from(with_constant(&set_inputs(set)))))
    };
    let mut scores = Vec::new();
    if !held_out.is_empty() {
        let trials = trials(model, trace, held_out, options.seed)?;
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
            AnyPolicy::new(Dtq::new(TrueBursts, &trace.declared, SHOWN_RULES, None)),
            &set,
            Machine::default(),
            Keep::Totals,
        )?;
        let on_forecasts = engine::replay(
            AnyPolicy::new(Dtq::new(feed, &trace.declared, SHOWN_RULES, None)),
            &set,
            Machine::default(),
            Keep::Totals,
        )?;
        trials[0].push((members(trace, &set, |job| job.run), Some(mean_io(&set)), on_truth.mean_turnaround()));
        trials[1].push((members(trace, &set, median), None, on_forecasts.mean_turnaround()));
    }
    Ok(trials)
}
