//! A model, or a user's own forecasts, made ready for one trace.

use turnaround_core::engine::Job;
use turnaround_core::forecast::{ByRow, Feed, Forecast, Forecaster, Guard, Model, Quantiles, TraceForecaster};

use crate::trace::{External, Trace};
use crate::train::SAMPLE;
use crate::train::views::replay_unqueued;

/// Where forecasts come from, when nothing is to be trained.
#[derive(Clone, Copy)]
pub enum Supplied<'a> {
    Model(&'a Model),
    External(&'a External),
}

impl Supplied<'_> {
    /// For the key `predictor`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Model(model) => model.predictor_name(),
            Self::External(_) => "external",
        }
    }

    pub fn run_times(self) -> Quantiles {
        match self {
            Self::Model(model) => model.run_times.clone(),
            Self::External(external) => external.run_times(),
        }
    }
}

enum Source {
    Model(Box<Forecaster>),
    External(ByRow),
}

pub struct Predictor {
    source: Source,
    pub guard: Guard,
    /// The shares of a forecast that make its 10–90% interval.
    pub interval: [f32; 2],
    /// For a job that has no forecast.
    pub fallback: Forecast,
    /// What quanta are fitted to.
    pub sample: Vec<Forecast>,
}

impl Predictor {
    pub fn new(supplied: Supplied, run_times: Quantiles, trace: &Trace, training: &[Job]) -> Self {
        let (source, interval, sample) = match supplied {
            Supplied::Model(model) => {
                let sample = model.sample.iter().copied().map(Forecast::from).collect();
                (Source::Model(Box::new(Forecaster::new(model.clone()))), model.description.interval, sample)
            }
            Supplied::External(External { by_row, .. }) => {
                let every = by_row.iter().flatten().count().div_ceil(SAMPLE);
                (
                    Source::External(by_row.clone()),
                    [0.1, 0.9],
                    by_row.iter().flatten().step_by(every).cloned().collect(),
                )
            }
        };
        let mut predictor =
            Self { source, guard: Guard::new(&run_times), interval, fallback: Forecast::Quantiles(run_times), sample };
        if let Supplied::Model(model) = supplied {
            predictor.guard.advantage = model.description.advantage;
        }
        predictor.learn_unseen(trace, training);
        predictor
    }

    /// A model from elsewhere is first told of the training jobs that it has not seen. They fill its memory, show the guard
    /// how far to trust it, and give the forecasts that quanta are fitted to.
    fn learn_unseen(&mut self, trace: &Trace, training: &[Job]) {
        let Source::Model(forecaster) = &mut self.source else { return };
        let model = forecaster.model();
        let unseen: Vec<Job> = training.iter().filter(|job| !model.has_seen(trace.fingerprint(job))).copied().collect();
        if unseen.is_empty() {
            return;
        }
        let mut sample = Vec::new();
        **forecaster = replay_unqueued(*forecaster.clone(), trace, &unseen, |index, forecast| {
            self.guard.judge(&self.guard.apply(&forecast), unseen[index].run);
            if index % unseen.len().div_ceil(SAMPLE) == 0 {
                sample.push(Forecast::from(forecast));
            }
        });

        if unseen.len() * 2 > training.len() {
            self.sample = sample;
        }
    }

    /// `None` when there is no model that could learn from finished jobs.
    pub fn forecaster(&self) -> Option<Forecaster> {
        let Source::Model(forecaster) = &self.source else { return None };
        Some(*forecaster.clone())
    }

    /// Starts afresh from what it knew before the scored jobs.
    pub fn live<'a>(&'a self, trace: &'a Trace) -> Option<impl Fn() -> TraceForecaster<'a> + Send + Sync> {
        let Source::Model(forecaster) = &self.source else { return None };
        Some(|| TraceForecaster::new(*forecaster.clone(), &trace.declared))
    }

    /// For `jobs` of which none has finished.
    pub fn forecasts(&self, trace: &Trace, jobs: &[Job]) -> ByRow {
        let mut forecaster = match &self.source {
            Source::Model(forecaster) => TraceForecaster::new(*forecaster.clone(), &trace.declared),
            Source::External(by_row) => return by_row.clone(),
        };
        let mut by_row = vec![None; trace.rows()];
        for job in jobs {
            by_row[job.known.row as usize] = Some(Forecast::from(forecaster.submit_and_forecast(job.known)));
        }
        by_row.into()
    }

    /// For jobs that it has learned from: what it would have said of each on its arrival, with these weights.
    pub fn forecasts_as_of_then(&self, trace: &Trace, jobs: &[Job]) -> ByRow {
        let Source::Model(forecaster) = &self.source else { return self.forecasts(trace, jobs) };
        let (blank, mut by_row) = (forecaster.model().clone(), vec![None; trace.rows()]);
        replay_unqueued(Forecaster::new(blank), trace, jobs, |index, forecast| {
            by_row[jobs[index].known.row as usize] = Some(Forecast::from(forecast));
        });
        by_row.into()
    }

    pub fn feed<'a>(&'a self, trace: &'a Trace, jobs: &[Job], learns: bool) -> Feed<'a> {
        match self.live(trace).filter(|_| learns) {
            Some(live) => Feed::Live(Box::new(live()), Vec::new()),
            None => Feed::Stored(self.forecasts(trace, jobs), self.fallback.clone()),
        }
    }
}
