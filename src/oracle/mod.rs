//! What knows a run time before the job ends. Every output marks the policies that use it.

mod any;

pub use any::AnyPolicy;

use crate::admission::{Ask, Estimates, Guess};
use crate::forecast::Bursts;
use crate::job::{Arrival, Slot};
use crate::policy::Shortest;
use crate::time::Nanos;

/// What a policy is shown of an arriving job. The type decides whether the policy is an oracle.
pub trait Sight {
    const ORACLE: bool;

    fn of(known: Arrival, run: Nanos) -> Self;
}

impl Sight for Arrival {
    const ORACLE: bool = false;

    #[inline]
    fn of(known: Arrival, _run: Nanos) -> Self {
        known
    }
}

impl<S: Sight> Sight for (Arrival, S) {
    const ORACLE: bool = S::ORACLE;

    fn of(known: Arrival, run: Nanos) -> Self {
        (known, S::of(known, run))
    }
}

pub struct TrueRun(Nanos);

impl Sight for TrueRun {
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

    #[inline]
    fn estimate(&mut self, _slot: Slot, job: TrueRun) -> Nanos {
        job.0
    }
}

impl Estimates for TrueBursts {
    type Sees = TrueRun;

    fn submit(&mut self, _job: &Ask, TrueRun(run): TrueRun) -> Guess {
        Guess::new(run, run)
    }
}

/// Shortest job first, without preemption.
pub fn sjf() -> Shortest<TrueBursts, false> {
    Shortest::new(TrueBursts)
}

/// Shortest remaining processing time.
pub fn srpt() -> Shortest<TrueBursts, true> {
    Shortest::new(TrueBursts)
}
