use std::collections::BTreeSet;

use super::defaults::{PlainOptions, Surroundings, WholeColumn};
use super::interface::{Criterion, Policy, Preemption, Stop, Turn};
use super::round_robin::RoundRobinOptions;
use crate::error::Result;
use crate::job::{Arrival, Declared, Slot, put};
use crate::options::Options;
use crate::time::Nanos;

/// A pass is a whole number, of which this many make a nanosecond for each ticket. The usual counts of tickets
/// divide it, so passes that are equal on paper are equal here.
const SCALE: u128 = 1024 * 81 * 15_625 * 49 * 11 * 13 * 17 * 19 * 23;

#[derive(Clone, Copy)]
pub struct StrideOptions(RoundRobinOptions);

impl PlainOptions for StrideOptions {
    type Policy<'a> = Stride<'a>;

    const COLUMN: Option<WholeColumn> = Some(WholeColumn::TICKETS);

    fn parse(options: &Options) -> Result<Self> {
        RoundRobinOptions::parse(options).map(Self)
    }

    fn build<'a>(&self, Surroundings { quanta, declared, .. }: Surroundings<'a>) -> Stride<'a> {
        let quantum = self.0.quantum(quanta);
        Stride { quantum, declared, jobs: Vec::new(), ready: BTreeSet::new(), arrivals: 0, floor: 0 }
    }
}

/// The least pass, which is CPU time ÷ tickets, gets the next quantum. Among equals, the earliest arrival does.
pub struct Stride<'a> {
    quantum: Nanos,
    declared: &'a [Declared],
    jobs: Vec<JobState>,
    ready: BTreeSet<(u128, u64, Slot)>,
    arrivals: u64,
    /// The greatest pass that has been picked. No job joins below it, so none can save up time while it is away.
    floor: u128,
}

struct JobState {
    tickets: u32,
    arrival: u64,
    start: u128,
    /// Since it had the pass `start`.
    service: Nanos,
}

impl JobState {
    fn pass(&self) -> u128 {
        self.start + u128::from(self.service) * SCALE / u128::from(self.tickets)
    }
}

impl Policy for Stride<'_> {
    type Sees = Arrival;

    fn preemption(&self) -> Preemption {
        Preemption::Never
    }

    fn arrive(&mut self, slot: Slot, job: Arrival, now: Nanos) {
        let tickets = self.declared[job.declared as usize].ticket_count();
        put(&mut self.jobs, slot, JobState { tickets, arrival: self.arrivals, start: 0, service: 0 });
        self.arrivals += 1;
        self.wake(slot, now);
    }

    fn wake(&mut self, slot: Slot, _now: Nanos) {
        let job = &mut self.jobs[slot];
        if job.pass() < self.floor {
            (job.start, job.service) = (self.floor, 0);
        }
        self.ready.insert((job.pass(), job.arrival, slot));
    }

    fn stop(&mut self, slot: Slot, why: Stop, used: Nanos, now: Nanos) {
        self.jobs[slot].service += used;
        if matches!(why, Stop::Preempted | Stop::Expired) {
            self.wake(slot, now);
        }
    }

    fn pick(&mut self, _now: Nanos) -> Option<Turn> {
        let (pass, _, slot) = self.ready.pop_first()?;
        self.floor = self.floor.max(pass);
        Some(Turn { slot, slice: self.quantum })
    }

    fn ready_jobs(&self, _now: Nanos) -> Vec<(Slot, Criterion)> {
        self.ready.iter().map(|&(pass, _, slot)| (slot, Criterion::Pass(pass as f64 / SCALE as f64))).collect()
    }

    fn quanta(&self) -> Option<Vec<Nanos>> {
        Some(vec![self.quantum])
    }

    fn turns(&self, run: Nanos) -> u64 {
        run.div_ceil(self.quantum)
    }
}
