//! Sources of a run-time distribution for each unfinished job.

use std::collections::VecDeque;

use super::distribution::Quantiles;
use super::feed::ByRow;
use super::forecaster::TraceForecaster;
use super::guard::{Guard, GuardedSurvival};
use super::memory::{KIND, PendingJob};
use super::survival::{Grid, Survival};
use crate::job::{Arrival, Slot, put};
use crate::time::Nanos;

pub trait SurvivalSource {
    fn arrive(&mut self, slot: Slot, job: Arrival);

    fn of(&self, slot: Slot) -> &Survival;

    /// Returns an unfinished job whose forecast this run time may well change.
    fn finish(&mut self, _slot: Slot, _run: Nanos) -> Option<Slot> {
        None
    }

    /// Renews a job's forecast if one of its kind has finished since it was made, and says whether one has.
    fn renew(&mut self, _slot: Slot) -> bool {
        false
    }
}

/// The same distribution for every job.
#[derive(Clone)]
pub struct PooledSurvival(Survival);

impl PooledSurvival {
    pub fn new(run_times: &Quantiles, grid: &Grid) -> Self {
        Self(run_times.pooled_survival(grid))
    }
}

impl SurvivalSource for PooledSurvival {
    fn arrive(&mut self, _slot: Slot, _job: Arrival) {}

    fn of(&self, _slot: Slot) -> &Survival {
        &self.0
    }
}

pub struct StoredSurvival {
    by_row: ByRow,
    guard: Guard,
    learns: bool,
    jobs: Vec<GuardedSurvival>,
}

impl StoredSurvival {
    /// A row without a forecast gets the pooled distribution. Only the guard `learns`.
    pub fn new(by_row: ByRow, guard: Guard, learns: bool) -> Self {
        Self { by_row, guard, learns, jobs: Vec::new() }
    }
}

impl SurvivalSource for StoredSurvival {
    fn arrive(&mut self, slot: Slot, job: Arrival) {
        let guarded = match &self.by_row[job.row as usize] {
            Some(forecast) => self.guard.apply(forecast),
            None => self.guard.without_forecast(),
        };
        put(&mut self.jobs, slot, guarded);
    }

    fn of(&self, slot: Slot) -> &Survival {
        &self.jobs[slot].survival
    }

    fn finish(&mut self, slot: Slot, run: Nanos) -> Option<Slot> {
        if self.learns {
            self.guard.judge(&self.jobs[slot], run);
        }
        None
    }
}

/// The network's forecasts, which learn from each job that finishes.
pub struct OnlineSurvival<'a> {
    live: TraceForecaster<'a>,
    guard: Guard,
    jobs: Vec<Forecasted>,
    /// The unfinished jobs of each kind, with some that have finished since; the arrival number tells them apart.
    siblings: Vec<VecDeque<(Slot, u64)>>,
    arrivals: u64,
}

struct Forecasted {
    pending: PendingJob,
    guarded: GuardedSurvival,
    /// How many of its kind had finished when the forecast was made.
    informed_by: u32,
    /// 0 once it has finished.
    arrival: u64,
}

impl<'a> OnlineSurvival<'a> {
    pub fn new(live: TraceForecaster<'a>, guard: Guard) -> Self {
        Self { live, guard, jobs: Vec::new(), siblings: Vec::new(), arrivals: 0 }
    }

    fn forecast(&self, pending: PendingJob, arrival: u64) -> Forecasted {
        let guarded = self.guard.apply(&self.live.forecaster.forecast(&pending));
        Forecasted { pending, guarded, informed_by: self.live.forecaster.finished_of_its_kind(&pending), arrival }
    }
}

impl SurvivalSource for OnlineSurvival<'_> {
    fn arrive(&mut self, slot: Slot, job: Arrival) {
        self.arrivals += 1;
        let pending = self.live.submit(job);
        let kind = pending.encoded.histories[KIND] as usize;
        if self.siblings.len() <= kind {
            self.siblings.resize_with(kind + 1, VecDeque::new);
        }
        self.siblings[kind].push_back((slot, self.arrivals));
        let forecasted = self.forecast(pending, self.arrivals);
        put(&mut self.jobs, slot, forecasted);
    }

    fn of(&self, slot: Slot) -> &Survival {
        &self.jobs[slot].guarded.survival
    }

    /// Names one sibling, each in turn. If that one moves up and finishes, it names the next, so a short run is felt
    /// throughout a batch at a constant cost for each job.
    fn finish(&mut self, slot: Slot, run: Nanos) -> Option<Slot> {
        let job = &mut self.jobs[slot];
        job.arrival = 0;
        self.guard.judge(&job.guarded, run);
        self.live.forecaster.finish(&job.pending, run);
        let siblings = &mut self.siblings[job.pending.encoded.histories[KIND] as usize];
        let next =
            std::iter::from_fn(|| siblings.pop_front()).find(|&(slot, arrival)| self.jobs[slot].arrival == arrival)?;
        siblings.push_back(next);
        Some(next.0)
    }

    fn renew(&mut self, slot: Slot) -> bool {
        let job = &self.jobs[slot];
        let is_stale = self.live.forecaster.finished_of_its_kind(&job.pending) != job.informed_by;
        if is_stale {
            self.jobs[slot] = self.forecast(job.pending, job.arrival);
        }
        is_stale
    }
}
