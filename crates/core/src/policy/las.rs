use super::defaults::{PlainOptions, Surroundings};
use super::heap::{Entry, Heap};
use super::interface::{Criterion, Policy, Preemption, Stop, Turn};
use crate::error::Result;
use crate::job::{Arrival, Slot, put};
use crate::options::Options;
use crate::time::{Nanos, parse_positive};

/// A job of the mean length needs this many of the default quantum.
const USUAL_TURNS: f64 = 20.0;

#[derive(Clone, Copy)]
pub struct LasOptions {
    quantum: Option<Nanos>,
}

impl PlainOptions for LasOptions {
    type Policy<'a> = Las;

    const IS_QUICK: bool = true;

    fn parse(options: &Options) -> Result<Self> {
        options.allow_only(&["quantum"])?;
        Ok(Self { quantum: options.get("quantum", parse_positive)? })
    }

    fn build(&self, surroundings: Surroundings) -> Las {
        Las::new(self.quantum.unwrap_or(surroundings.quanta.quantum(USUAL_TURNS)))
    }
}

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

    fn preemption(&self) -> Preemption {
        Preemption::Last
    }

    fn standing(&self, slot: Slot, _from: Nanos, _pick: u64) -> (u64, u64) {
        (self.jobs[slot].service / self.quantum, self.jobs[slot].ticket)
    }

    fn ready_jobs(&self, _now: Nanos) -> Vec<(Slot, Criterion)> {
        let attained = |entry: Entry| (entry.slot(), Criterion::Attained(entry.key() * self.quantum));
        self.ready.sorted().into_iter().map(attained).collect()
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

    fn quanta(&self) -> Option<Vec<Nanos>> {
        Some(vec![self.quantum])
    }

    fn turns(&self, run: Nanos) -> u64 {
        run.div_ceil(self.quantum)
    }
}
