//! Single estimates of run times, for the policies that need no distribution.

use crate::job::Slot;
use crate::time::Nanos;

/// A source of one estimated run time for each job.
pub trait Bursts {
    /// What it needs to know of a job.
    type Sees;

    fn estimate(&mut self, slot: Slot, job: Self::Sees) -> Nanos;

    fn finished(&mut self, _slot: Slot, _run: Nanos) {}
}
