//! Single estimates of run times, for the policies that need no distribution.

use crate::job::Slot;
use crate::time::Nanos;

/// The most that a policy is shown as one job. What follows a sleep is a new arrival, or else a wake-up.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Horizon {
    /// Each of a job's listed bursts.
    Burst,
    /// Each of a task's jobs.
    Job,
    Task,
}

/// A source of one estimated run time for each job.
pub trait Bursts {
    /// What it needs to know of a job.
    type Sees;

    /// What it estimates the length of.
    const HORIZON: Horizon;

    fn estimate(&mut self, slot: Slot, job: Self::Sees) -> Nanos;

    fn finished(&mut self, _slot: Slot, _run: Nanos) {}
}
