//! Watching a replay event by event.

use crate::policy::{Criterion, Place, Stop};
use crate::time::Nanos;

/// `job` is its place among the jobs of the replay.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Event {
    Arrived {
        job: usize,
    },
    Woke {
        job: usize,
    },
    /// The job ran from `from` until now, having stood at `place` before.
    Stopped {
        job: usize,
        cpu: usize,
        from: Nanos,
        place: Option<Place>,
        why: Stop,
    },
}

pub trait Observer {
    /// False lets the compiler drop the tracing.
    fn watches(&self) -> bool {
        true
    }

    fn see(&mut self, now: Nanos, event: Event);

    /// Listing the ready jobs for each pick takes long, so it must be asked for.
    fn watches_picks(&self, _now: Nanos) -> bool {
        false
    }

    /// `ready` are the jobs from which the policy chose.
    fn see_pick(&mut self, _now: Nanos, _job: usize, _ready: Vec<(usize, Criterion)>) {}
}

impl Observer for () {
    fn watches(&self) -> bool {
        false
    }

    fn see(&mut self, _now: Nanos, _event: Event) {}
}

/// Keeps every event.
impl Observer for Vec<(Nanos, Event)> {
    fn see(&mut self, now: Nanos, event: Event) {
        self.push((now, event));
    }
}
