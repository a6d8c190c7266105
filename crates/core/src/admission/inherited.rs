//! The queue that a policy inherits at a warm start.

use super::availability::Availability;
use super::easy::{Easy, Order};
use super::estimates::{Guess, Requests};
use super::interface::{Reservation, ResourceRequest, Trigger};

/// The jobs that came before the scored ones. They run under plain EASY, whatever policy is being scored.
#[derive(Clone)]
pub struct InheritedQueue(Easy<Requests>);

/// What the inherited jobs leave to a policy.
pub enum Leeway {
    /// None of them waits.
    All,
    /// The last has just started.
    AllFromNow,
    Behind(Reservation),
    Nothing,
}

impl Default for InheritedQueue {
    fn default() -> Self {
        Self(Easy::new(Requests, Order::Arrival))
    }
}

impl InheritedQueue {
    pub fn submit(&mut self, job: ResourceRequest) {
        self.0.enter(&job, Guess::new(job.estimate, 0));
    }

    pub fn admit(&mut self, trigger: Trigger, availability: &mut Availability) -> Leeway {
        if self.0.is_empty() {
            Leeway::All
        } else if self.0.makes_pass(trigger, availability) {
            self.0.pass(availability).map_or(Leeway::AllFromNow, Leeway::Behind)
        } else {
            Leeway::Nothing
        }
    }
}
