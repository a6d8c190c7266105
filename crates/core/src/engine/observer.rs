//! Watching a replay event by event.

use crate::policy::{Place, Stop};
use crate::time::Nanos;

/// `job` counts arrivals from 0.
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
