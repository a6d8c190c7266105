//! How well forecasts match the held-out jobs, beside simple rivals.

use std::collections::BTreeMap;

use serde::Serialize;
use turnaround_core::engine::Job;
use turnaround_core::forecast::{
    Average, Distribution, Model, NOMINAL_INTERVAL, Quantiles, Recent, TOLERANCE, TraceForecaster, log_seconds,
    program_numbers,
};
use turnaround_core::metrics::quantile;
use turnaround_core::time::Nanos;

use crate::protocol::predictor::{Predictor, Supplied};
use crate::trace::{External, Trace};
use crate::train::views::replay_unqueued;
use crate::train::{JobEvent, run_times, views};

const ROUGH_TOLERANCE: f32 = 0.15;

/// The field names are the keys of `--json`.
#[derive(Debug, Clone, Serialize)]
pub struct Score {
    pub predictor: String,
    pub external: bool,
    pub jobs: usize,
    /// The mean log density of the log run time; higher is better.
    pub log_likelihood: Option<f64>,
    /// The same within about ±15%, which gives no credit for exact repeats.
    pub rough_log_likelihood: Option<f64>,
    /// The larger of forecast ÷ truth and truth ÷ forecast.
    pub median_error_factor: f64,
    /// The share of run times inside the 10–90% interval.
    pub coverage: Option<f64>,
}

#[derive(Default)]
pub struct ForecastErrors {
    /// For each job: its true log time, and the forecast's median.
    pub pairs: Vec<[f32; 2]>,
    /// For each job, the share of its forecast that lay below the truth.
    pub shares: Vec<f32>,
    log_density: f64,
    rough_log_density: f64,
    covered: usize,
}

impl ForecastErrors {
    pub fn add(&mut self, forecast: &impl Distribution, calibrated: [f32; 2], log_run: f32) {
        let [low, high] = forecast.interval(calibrated);
        let share = 1.0 - forecast.outlasts(log_run);
        self.log_density += f64::from(forecast.log_likelihood(log_run, TOLERANCE));
        self.rough_log_density += f64::from(forecast.log_likelihood(log_run, ROUGH_TOLERANCE));
        self.covered += usize::from((low..=high).contains(&share));
        self.pairs.push([log_run, forecast.log_quantile(0.5)]);
        self.shares.push(share);
    }

    pub fn score(&self, predictor: &str) -> Option<Score> {
        let jobs = Some(self.pairs.len()).filter(|&jobs| jobs > 0)?;
        let mut misses: Vec<f32> = self.pairs.iter().map(|[truth, median]| (truth - median).abs()).collect();
        Some(Score {
            predictor: predictor.to_owned(),
            external: false,
            jobs,
            log_likelihood: Some(self.log_density / jobs as f64),
            rough_log_likelihood: Some(self.rough_log_density / jobs as f64),
            median_error_factor: f64::from(quantile(&mut misses, 50)).exp(),
            coverage: Some(self.covered as f64 / jobs as f64),
        })
    }
}

/// Of a model's row.
pub fn name_of(model: &Model) -> &'static str {
    if model.network.is_some() { "network" } else { "histogram" }
}

pub fn of_model(model: &Model, trace: &Trace, held_out: &[Job]) -> ForecastErrors {
    of_predictor(&Predictor::new(Supplied::Model(model), model.run_times.clone(), trace, &[]), trace, held_out)
}

/// With arrivals, a model is told of each held-out job when it would end had none queued. Without, of none.
pub fn of_predictor(predictor: &Predictor, trace: &Trace, held_out: &[Job]) -> ForecastErrors {
    let mut errors = ForecastErrors::default();
    let Some(forecaster) = predictor.forecaster() else { return errors };
    let mut see = |index: usize, forecast| errors.add(&forecast, predictor.interval, log_seconds(held_out[index].run));
    if trace.has_arrivals() {
        replay_unqueued(forecaster, trace, held_out, see);
    } else {
        let mut forecaster = TraceForecaster::new(forecaster, &trace.declared);
        held_out.iter().enumerate().for_each(|(index, job)| see(index, forecaster.submit_and_forecast(job.known)));
    }
    errors
}

pub fn of_external(external: &External, held_out: &[Job]) -> Option<Score> {
    let mut errors = ForecastErrors::default();
    for job in held_out {
        if let Some(forecast) = &external.by_row[job.known.row as usize] {
            errors.add(forecast, NOMINAL_INTERVAL, log_seconds(job.run));
        }
    }
    let score = Score { external: true, ..errors.score("external")? };
    Some(if external.has_quantiles {
        score
    } else {
        Score { log_likelihood: None, rough_log_likelihood: None, coverage: None, ..score }
    })
}

/// The requested time, the mean of the last two runs, and a histogram for each program. They are told the same jobs.
pub fn of_rivals(trace: &Trace, training: &[Job], held_out: &[Job]) -> Vec<Score> {
    let all = run_times(training);
    let mut recent = Recent::new(Average::LastTwo, &trace.declared, all.quantile(0.5));
    let programs = program_numbers(&trace.declared);
    let mut histograms = vec![Histogram { counts: BTreeMap::new(), prior: &all }; programs.len()];
    let (mut requested, mut last_two, mut histogram) =
        (Estimates::default(), Estimates::default(), ForecastErrors::default());
    for (part, jobs) in [training, held_out].into_iter().enumerate() {
        let mut events = views::unqueued(trace, jobs);
        events.retain(|event| part == 0 || trace.has_arrivals() || matches!(event, JobEvent::Arrives(_)));
        for event in events {
            let index = event.job();
            let job = &jobs[index];
            let own = &mut histograms[programs[job.known.declared as usize]];
            if event == JobEvent::Finishes(index) {
                recent.record(job.known, job.run);
                *own.counts.entry((log_seconds(job.run) / BIN).floor() as i32).or_default() += 1.0;
                continue;
            }
            requested.0[part].extend(trace.declared_by(job).requested_time().map(|time| [job.run, time]));
            last_two.0[part].push([job.run, recent.of(job.known)]);
            if part == 1 {
                histogram.add(own, NOMINAL_INTERVAL, log_seconds(job.run));
            }
        }
    }
    let scores =
        [requested.score("requested time"), last_two.score("mean of last two"), histogram.score("program's histogram")];
    scores.into_iter().flatten().collect()
}

/// True run times with one estimate each, of the training and of the held-out jobs.
#[derive(Default)]
struct Estimates([Vec<[Nanos; 2]>; 2]);

impl Estimates {
    /// An estimate's distribution is that of its errors on the training jobs.
    fn score(&self, predictor: &str) -> Option<Score> {
        let [training, held_out] = self
            .0
            .each_ref()
            .map(|part| Vec::from_iter(part.iter().map(|&[run, estimate]| log_seconds(run) - log_seconds(estimate))));
        let distribution = Quantiles::of_sample(Some(training).filter(|distribution| !distribution.is_empty())?);
        let mut errors = ForecastErrors::default();
        held_out.into_iter().for_each(|error| errors.add(&distribution, NOMINAL_INTERVAL, error));
        errors.pairs.iter_mut().for_each(|[_, median]| *median = 0.0);
        errors.score(predictor)
    }
}

/// Half an octave.
const BIN: f32 = std::f32::consts::LN_2 / 2.0;

#[derive(Clone)]
struct Histogram<'a> {
    counts: BTreeMap<i32, f32>,
    /// It weighs as much as one run.
    prior: &'a Quantiles,
}

impl Distribution for Histogram<'_> {
    fn outlasts(&self, log_time: f32) -> f32 {
        let above = |(&bin, count): (&i32, &f32)| count * (bin as f32 + 1.0 - log_time / BIN).clamp(0.0, 1.0);
        (self.counts.iter().map(above).sum::<f32>() + self.prior.outlasts(log_time))
            / (self.counts.values().sum::<f32>() + 1.0)
    }
}
