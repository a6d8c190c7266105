use std::collections::VecDeque;

use super::interface::{Policy, Stop, Turn};
use crate::job::{Arrival, Slot};
use crate::time::Nanos;

/// Round robin. Every turn has a whole quantum, also after I/O.
pub struct RoundRobin {
    quantum: Nanos,
    ready: VecDeque<Slot>,
}

impl RoundRobin {
    pub fn new(quantum: Nanos) -> Self {
        Self { quantum, ready: VecDeque::new() }
    }
}

impl Policy for RoundRobin {
    type Sees = Arrival;

    fn preempts(&self) -> bool {
        false
    }

    #[inline]
    fn arrive(&mut self, slot: Slot, _job: Arrival, now: Nanos) {
        self.wake(slot, now);
    }

    #[inline]
    fn wake(&mut self, slot: Slot, _now: Nanos) {
        self.ready.push_back(slot);
    }

    #[inline]
    fn stop(&mut self, slot: Slot, why: Stop, _used: Nanos, now: Nanos) {
        if matches!(why, Stop::Preempted | Stop::Expired) {
            self.wake(slot, now);
        }
    }

    #[inline]
    fn pick(&mut self, _now: Nanos) -> Option<Turn> {
        self.ready.pop_front().map(|slot| Turn { slot, slice: self.quantum })
    }

    fn turns(&self, run: Nanos) -> u64 {
        run.div_ceil(self.quantum)
    }
}
