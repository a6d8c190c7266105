//! What the batch emulator tells a policy, and what it asks of it.

use super::availability::{Availability, Need};
use crate::time::Nanos;

/// What a job asks for.
#[derive(Debug, Clone, Copy)]
pub struct ResourceRequest {
    /// Counts submissions from 0.
    pub id: usize,
    pub submitted: Nanos,
    pub need: Need,
    /// The requested time, or else a forecast; above zero.
    pub estimate: Nanos,
    /// It cannot run longer. `NEVER` if it has no limit.
    pub limit: Nanos,
}

/// Why a policy may start jobs now.
#[derive(Debug, Clone, Copy)]
pub enum Trigger {
    Submitted(Need),
    Finished,
    /// Every event of this instant has been told.
    Settled,
}

pub trait Admission {
    /// What it learns of a job besides its [`ResourceRequest`]. Only an oracle's holds the run time.
    type Sees;

    fn submit(&mut self, job: ResourceRequest, seen: Self::Sees);

    /// A running job has outlived its estimate of `elapsed`. Returns a longer one.
    fn overrun(&mut self, _job: &ResourceRequest, elapsed: Nanos) -> Nanos {
        elapsed.saturating_mul(2)
    }

    fn finish(&mut self, job: &ResourceRequest, started: Nanos, now: Nanos);

    fn admit(&mut self, trigger: Trigger, availability: &mut Availability);
}
