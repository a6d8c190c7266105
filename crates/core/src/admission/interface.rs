//! What the batch emulator tells a policy, and what it asks of it.

use super::availability::{Availability, Need};
use crate::time::Nanos;

/// What a job asks for.
#[derive(Debug, Clone, Copy)]
pub struct ResourceRequest {
    /// Counts submissions from 0. After a warm start, the first that a policy hears of is higher.
    pub id: usize,
    pub submitted: Nanos,
    pub need: Need,
    /// The requested time, or else what stands in for it; above zero.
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

/// The promise to the first job that is blocked.
#[derive(Debug, Clone, Copy)]
pub struct Reservation {
    /// The time until it can start.
    pub window: Nanos,
    /// What will be free then, beyond its own need.
    pub spare: u64,
}

impl Reservation {
    /// Whether a job of this size and length would keep the promise.
    pub fn allows(&self, amount: u64, length: Nanos) -> bool {
        length <= self.window || amount <= self.spare
    }

    /// Such a job starts.
    pub fn admit(&mut self, amount: u64, length: Nanos) {
        if length > self.window {
            self.spare -= amount;
        }
    }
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

    /// In place of [`Self::admit`] while an inherited job is blocked. A job may start only if its request shows that it
    /// keeps the reservation, and is expected to run for that request.
    fn admit_behind(&mut self, reservation: Reservation, availability: &mut Availability);
}
