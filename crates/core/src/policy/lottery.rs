use rand::{RngExt, SeedableRng};

use super::defaults::{PlainOptions, Surroundings, WholeColumn};
use super::heap::{Entry, Heap};
use super::interface::{Criterion, Policy, Preemption, Stop, Turn};
use super::round_robin::RoundRobinOptions;
use crate::error::Result;
use crate::job::{Arrival, Declared, Slot, put};
use crate::options::Options;
use crate::random::Random;
use crate::time::Nanos;

#[derive(Clone, Copy)]
pub struct LotteryOptions(RoundRobinOptions);

impl PlainOptions for LotteryOptions {
    type Policy<'a> = Lottery<'a>;

    const COLUMN: Option<WholeColumn> = Some(WholeColumn::TICKETS);

    fn parse(options: &Options) -> Result<Self> {
        RoundRobinOptions::parse(options).map(Self)
    }

    fn build<'a>(&self, Surroundings { quanta, declared, seed, .. }: Surroundings<'a>) -> Lottery<'a> {
        let (quantum, random) = (self.0.quantum(quanta), Random::seed_from_u64(seed));
        Lottery { quantum, declared, random, tickets: Vec::new(), ready: Heap::default(), last_win: 0.0 }
    }
}

/// Each quantum goes to a ready job at random, with a chance in proportion to its tickets.
///
/// A job draws an exponential time to its next win, at the rate of its tickets. Such times have no memory, so taking
/// the earliest is a fair lottery every time, and needs no pass over the jobs.
pub struct Lottery<'a> {
    quantum: Nanos,
    declared: &'a [Declared],
    random: Random,
    tickets: Vec<u32>,
    /// The bits of a positive float are in the order of its values.
    ready: Heap,
    last_win: f64,
}

impl Policy for Lottery<'_> {
    type Sees = Arrival;

    fn preemption(&self) -> Preemption {
        Preemption::Never
    }

    fn arrive(&mut self, slot: Slot, job: Arrival, now: Nanos) {
        put(&mut self.tickets, slot, self.declared[job.declared as usize].ticket_count());
        self.wake(slot, now);
    }

    fn wake(&mut self, slot: Slot, _now: Nanos) {
        let win = self.last_win - (1.0 - self.random.random::<f64>()).ln() / f64::from(self.tickets[slot]);
        self.ready.push(Entry::new(win.to_bits(), 0, slot));
    }

    fn stop(&mut self, slot: Slot, why: Stop, _used: Nanos, now: Nanos) {
        if matches!(why, Stop::Preempted | Stop::Expired) {
            self.wake(slot, now);
        }
    }

    fn pick(&mut self, _now: Nanos) -> Option<Turn> {
        let winner = self.ready.pop()?;
        self.last_win = if self.ready.peek().is_some() { f64::from_bits(winner.key()) } else { 0.0 };
        Some(Turn { slot: winner.slot(), slice: self.quantum })
    }

    fn ready_jobs(&self, _now: Nanos) -> Vec<(Slot, Criterion)> {
        let slots = self.ready.sorted().into_iter().map(Entry::slot);
        slots.map(|slot| (slot, Criterion::Tickets(self.tickets[slot]))).collect()
    }

    fn quanta(&self) -> Option<Vec<Nanos>> {
        Some(vec![self.quantum])
    }

    fn turns(&self, run: Nanos) -> u64 {
        run.div_ceil(self.quantum)
    }
}
