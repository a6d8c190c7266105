//! Sources of a run-time distribution for each unfinished job.

use super::distribution::Quantiles;
use super::feed::ByRow;
use super::guard::{Guard, GuardedSurvival};
use super::survival::{Grid, Survival};
use crate::job::{Arrival, Slot, put};
use crate::time::Nanos;

pub trait SurvivalSource {
    fn arrive(&mut self, slot: Slot, job: Arrival);

    fn of(&self, slot: Slot) -> &Survival;

    /// A job has left its CPU unfinished, after this much service in all.
    fn pause(&mut self, _slot: Slot, _service: Nanos) {}

    /// Returns an unfinished job whose forecast this run time may well change.
    fn finish(&mut self, _slot: Slot, _run: Nanos) -> Option<Slot> {
        None
    }

    /// Renews a job's forecast if there is news of it that matters at its rank, and says whether it did.
    fn renew(&mut self, _slot: Slot, _rank: f32) -> bool {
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
