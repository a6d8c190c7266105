use super::heap::{Entry, Heap};
use super::interface::{Criterion, Policy, Preemption, Stop, Turn};
use crate::forecast::{Bursts, Horizon};
use crate::job::{Slot, put};
use crate::time::{NEVER, Nanos};

/// Longest estimated run time first, without preemption, the earliest arrival among equals. The short jobs are left to
/// even out the CPUs' loads, so that the last job ends early.
pub struct Longest<B> {
    bursts: B,
    /// Each job's place among the ready ones, and its CPU time so far.
    jobs: Vec<(Entry, Nanos)>,
    ready: Heap,
    arrivals: u64,
}

impl<B> Longest<B> {
    pub fn new(bursts: B) -> Self {
        Self { bursts, jobs: Vec::new(), ready: Heap::default(), arrivals: 0 }
    }
}

impl<B: Bursts> Policy for Longest<B> {
    type Sees = B::Sees;

    fn preemption(&self) -> Preemption {
        Preemption::Never
    }

    fn horizon(&self) -> Horizon {
        B::HORIZON
    }

    fn ready_jobs(&self, _now: Nanos) -> Vec<(Slot, Criterion)> {
        let judged = |entry: Entry| (entry.slot(), Criterion::Length(NEVER - entry.key()));
        self.ready.sorted().into_iter().map(judged).collect()
    }

    fn arrive(&mut self, slot: Slot, job: B::Sees, now: Nanos) {
        let entry = Entry::new(NEVER - self.bursts.estimate(slot, job), self.arrivals, slot);
        put(&mut self.jobs, slot, (entry, 0));
        self.arrivals += 1;
        self.wake(slot, now);
    }

    fn wake(&mut self, slot: Slot, _now: Nanos) {
        self.ready.push(self.jobs[slot].0);
    }

    fn stop(&mut self, slot: Slot, why: Stop, used: Nanos, now: Nanos) {
        self.jobs[slot].1 += used;
        match why {
            Stop::Finished => self.bursts.finished(slot, self.jobs[slot].1),
            Stop::Preempted | Stop::Expired => self.wake(slot, now),
            Stop::Blocked => {}
        }
    }

    fn pick(&mut self, _now: Nanos) -> Option<Turn> {
        Some(Turn { slot: self.ready.pop()?.slot(), slice: NEVER })
    }
}
