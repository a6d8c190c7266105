//! True run times in place of estimates.

use super::view::JobView;
use crate::admission::{Estimates, Guess, ResourceRequest};
use crate::forecast::{Bursts, Horizon};
use crate::job::{Arrival, Slot};
use crate::policy::{Hrrn, Longest, Shortest};
use crate::time::Nanos;

pub struct TrueRun(Nanos);

impl JobView for TrueRun {
    const ORACLE: bool = true;

    #[inline]
    fn of(_known: Arrival, run: Nanos) -> Self {
        Self(run)
    }
}

#[derive(Clone)]
pub struct TrueBursts;

impl Bursts for TrueBursts {
    type Sees = TrueRun;

    const HORIZON: Horizon = Horizon::Burst;

    #[inline]
    fn estimate(&mut self, _slot: Slot, job: TrueRun) -> Nanos {
        job.0
    }
}

impl Estimates for TrueBursts {
    type Sees = TrueRun;

    fn submit(&mut self, _job: &ResourceRequest, TrueRun(run): TrueRun) -> Guess {
        Guess::new(run, run)
    }
}

/// Shortest job first, without preemption.
pub fn sjf() -> Shortest<TrueBursts> {
    Shortest::new(TrueBursts, false)
}

/// Shortest remaining processing time.
pub fn srpt() -> Shortest<TrueBursts> {
    Shortest::new(TrueBursts, true)
}

/// Longest processing time first.
pub fn lpt() -> Longest<TrueBursts> {
    Longest::new(TrueBursts)
}

pub fn hrrn() -> Hrrn<TrueBursts> {
    Hrrn::new(TrueBursts)
}

/// The least time limit that Slurm would take for this run time.
pub fn exact_limit(run: Nanos) -> Nanos {
    run.checked_next_multiple_of(crate::time::MINUTE).unwrap_or(run)
}
