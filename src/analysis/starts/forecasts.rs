//! Forecasts of run times for the jobs of a queue, from the jobs that had ended by then.

use indicatif::ProgressBar;
use rustc_hash::FxHashMap;
use turnaround_core::engine::Job;
use turnaround_core::forecast::memory::{Memory, PendingJob};
use turnaround_core::forecast::{Forecast, Forecaster, Model, Quantiles, log_seconds};
use turnaround_core::job::Declared;
use turnaround_core::time::{DAY, Nanos};

use crate::protocol::batch::slurm::submissions::Submitted;
use crate::trace::Trace;
use crate::train::{TrainOptions, train};

/// The network's first guess takes only its scale from the jobs that it is fitted to, and so needs few.
const FITTED_JOBS: usize = 20;

/// For a job of which only the limit is known: most use a small part of theirs.
pub fn from_limit(limit: Nanos) -> Forecast {
    let shares = [(0.1, 0.01f32), (0.5, 0.3), (0.9, 1.0)];
    Forecast::Quantiles(Quantiles::through(
        shares.map(|(share, used)| (share, log_seconds(limit.min(2 * DAY)) + used.ln())),
    ))
}

/// Goes through a log, and hears of each submission and each end at its recorded time.
pub struct LogForecaster<'a> {
    trace: &'a Trace,
    jobs: &'a [Submitted<'a>],
    /// With the time from which it may be used.
    forecaster: Option<(Forecaster, Nanos)>,
    /// The latest first: the time, whether it is an end, and the job.
    events: Vec<(Nanos, bool, usize)>,
    pending: FxHashMap<usize, PendingJob>,
}

impl<'a> LogForecaster<'a> {
    /// Without a `model`, it uses the network's first guess, which follows the histories of users and programs.
    pub fn new(trace: &'a Trace, jobs: &'a [Submitted<'a>], model: Option<&Model>) -> Self {
        let end = |job: &Submitted| job.recorded_start.map_or(job.cancelled, |start| start.saturating_add(job.run));
        let both = |(index, job): (usize, &Submitted)| [(job.eligible, false, index), (end(job), true, index)];
        let mut events = Vec::from_iter(jobs.iter().enumerate().flat_map(both));
        events.sort_unstable_by(|one, other| other.cmp(one));
        let first_guess = || {
            let ends = events.iter().rev().filter(|event| event.1).filter_map(|&(time, _, index)| {
                let Submitted { eligible, run, known, .. } = jobs[index];
                Some((time, Job { known: known?, ..Job::plain(0, eligible, run) }))
            });
            let (times, mut first): (Vec<Nanos>, Vec<Job>) = ends.take(FITTED_JOBS).unzip();
            first.sort_by_key(|job| job.arrival);
            let options = TrainOptions { fits_weights: false, ..TrainOptions::new(1) };
            Some((train(trace, &first, options, &ProgressBar::hidden()).ok()?, *times.last()?))
        };
        let model = model.map(|model| (model.clone(), 0)).or_else(first_guess);
        let forecaster =
            model.map(|(model, from)| (Forecaster::new(Model { memory: Memory::default(), ..model }), from));
        Self { trace, jobs, forecaster, events, pending: FxHashMap::default() }
    }

    /// Hears of all up to `now`.
    pub fn advance(&mut self, now: Nanos) {
        let Some((forecaster, _)) = &mut self.forecaster else { return };
        while let Some((time, ends, index)) = self.events.pop_if(|event| event.0 <= now) {
            let job = &self.jobs[index];
            match (ends, self.pending.remove(&index)) {
                (false, _) => _ = self.pending.insert(index, forecaster.submit(&job.declared(self.trace), time)),
                (true, Some(pending)) if job.known.is_some() => forecaster.finish(&pending, job.run),
                (true, pending) => pending.iter().for_each(|pending| forecaster.cancel(pending)),
            }
        }
    }

    /// Of a job of the log that is unfinished `now`.
    pub fn of_job(&self, index: usize, now: Nanos) -> Option<Forecast> {
        let (forecaster, _) = self.forecaster.as_ref().filter(|&&(_, from)| from <= now)?;
        Some(Forecast::Mixture(forecaster.forecast(self.pending.get(&index)?)))
    }

    /// Of a job that is not in the log.
    pub fn of_other(&mut self, declared: &Declared, submitted: Nanos) -> Option<Forecast> {
        let (forecaster, _) = self.forecaster.as_mut()?;
        let pending = forecaster.submit(declared, submitted);
        Some(Forecast::Mixture(forecaster.forecast(&pending)))
    }
}
