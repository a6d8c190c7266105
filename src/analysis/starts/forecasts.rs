//! Forecasts of run times for the jobs of a queue, from the jobs that had ended by then.

use rustc_hash::FxHashMap;
use turnaround_core::forecast::memory::{Memory, PendingJob};
use turnaround_core::forecast::{Forecast, Forecaster, Model};
use turnaround_core::job::Declared;
use turnaround_core::time::Nanos;

use super::used_shares::UsedShares;
use crate::protocol::batch::slurm::submissions::Submitted;
use crate::trace::Trace;

/// Goes through a log, and hears of each submission and each end at its recorded time.
pub struct LogForecaster<'a> {
    trace: &'a Trace,
    jobs: &'a [Submitted<'a>],
    /// The latest first: the time, whether it is an end, and the job.
    events: Vec<(Nanos, bool, usize)>,
    used_shares: UsedShares,
    /// It takes their place.
    network: Option<Forecaster>,
    pending: FxHashMap<usize, PendingJob>,
}

impl<'a> LogForecaster<'a> {
    /// Of a `model`, it keeps the weights and not the memory, which may hold the future.
    pub fn new(trace: &'a Trace, jobs: &'a [Submitted<'a>], model: Option<&Model>) -> Self {
        let end = |job: &Submitted| job.recorded_start.map_or(job.cancelled, |start| start.saturating_add(job.run));
        let both = |(index, job): (usize, &Submitted)| [(job.eligible, false, index), (end(job), true, index)];
        let mut events = Vec::from_iter(jobs.iter().enumerate().flat_map(both));
        events.sort_unstable_by(|one, other| other.cmp(one));
        let network = model.map(|model| Forecaster::new(Model { memory: Memory::default(), ..model.clone() }));
        Self { trace, jobs, events, used_shares: UsedShares::default(), network, pending: FxHashMap::default() }
    }

    /// Hears of all up to `now`.
    pub fn advance(&mut self, now: Nanos) {
        while let Some((time, ends, index)) = self.events.pop_if(|event| event.0 <= now) {
            let job = &self.jobs[index];
            let (declared, has_run) = (job.declared(self.trace), ends && job.known.is_some());
            match (&mut self.network, self.pending.remove(&index)) {
                (None, _) if has_run => self.used_shares.record(&declared, job.run),
                (None, _) => {}
                (Some(network), _) if !ends => _ = self.pending.insert(index, network.submit(&declared, time)),
                (Some(network), Some(pending)) if has_run => network.finish(&pending, job.run),
                (Some(network), pending) => pending.iter().for_each(|pending| network.cancel(pending)),
            }
        }
    }

    /// Of a job of the log that is unfinished.
    pub fn of_job(&self, index: usize) -> Forecast {
        match self.network.as_ref().zip(self.pending.get(&index)) {
            Some((network, pending)) => Forecast::from(network.forecast(pending)),
            None => self.used_shares.forecast(&self.jobs[index].declared(self.trace)),
        }
    }

    /// Of a job that is not in the log.
    pub fn of_other(&mut self, declared: &Declared, submitted: Nanos) -> Forecast {
        let Some(network) = &mut self.network else { return self.used_shares.forecast(declared) };
        let pending = network.submit(declared, submitted);
        Forecast::from(network.forecast(&pending))
    }
}
