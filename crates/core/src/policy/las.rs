use super::heap::{Entry, Heap};
use super::interface::{Policy, Stop, Turn};
use crate::job::{Arrival, Slot, put};
use crate::time::Nanos;

/// Least attained service, counted in whole quanta. Among equals, the earliest arrival runs.
pub struct Las {
    quantum: Nanos,
    jobs: Vec<Attained>,
    ready: Heap,
    arrivals: u64,
}

struct Attained {
    service: Nanos,
    ticket: u64,
}

impl Las {
    pub fn new(quantum: Nanos) -> Self {
        Self { quantum, jobs: Vec::new(), ready: Heap::default(), arrivals: 0 }
    }
}

impl Policy for Las {
    type Sees = Arrival;

    fn preempts(&self) -> bool {
        true
    }

    fn arrive(&mut self, slot: Slot, _job: Arrival, now: Nanos) {
        put(&mut self.jobs, slot, Attained { service: 0, ticket: self.arrivals });
        self.arrivals += 1;
        self.wake(slot, now);
    }

    #[inline]
    fn wake(&mut self, slot: Slot, _now: Nanos) {
        let job = &self.jobs[slot];
        self.ready.push(Entry::new(job.service / self.quantum, job.ticket, slot));
    }

    #[inline]
    fn stop(&mut self, slot: Slot, why: Stop, used: Nanos, now: Nanos) {
        self.jobs[slot].service += used;
        if matches!(why, Stop::Preempted | Stop::Expired) {
            self.wake(slot, now);
        }
    }

    #[inline]
    fn pick(&mut self, _now: Nanos) -> Option<Turn> {
        let slot = self.ready.pop()?.slot();
        Some(Turn { slot, slice: self.quantum - self.jobs[slot].service % self.quantum })
    }

    fn turns(&self, run: Nanos) -> u64 {
        run.div_ceil(self.quantum)
    }
}
