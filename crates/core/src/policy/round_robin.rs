use std::collections::VecDeque;

use super::defaults::{DefaultQuanta, PlainOptions, Surroundings};
use super::interface::{Criterion, Policy, Preemption, Stop, Turn};
use crate::error::Result;
use crate::job::{Arrival, Slot};
use crate::options::Options;
use crate::time::{Nanos, parse_positive};

/// A job of the mean length needs this many of the default quantum.
pub(super) const USUAL_TURNS: f64 = 4.0;

#[derive(Clone, Copy)]
pub struct RoundRobinOptions {
    quantum: Option<Nanos>,
}

impl RoundRobinOptions {
    pub(super) fn quantum(self, defaults: DefaultQuanta) -> Nanos {
        self.quantum.unwrap_or(defaults.quantum(USUAL_TURNS))
    }
}

impl PlainOptions for RoundRobinOptions {
    type Policy<'a> = RoundRobin;

    const IS_QUICK: bool = true;

    fn parse(options: &Options) -> Result<Self> {
        options.allow_only(&["quantum"])?;
        Ok(Self { quantum: options.get("quantum", parse_positive)? })
    }

    fn build(&self, surroundings: Surroundings) -> RoundRobin {
        RoundRobin::new(self.quantum(surroundings.quanta))
    }
}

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

    fn preemption(&self) -> Preemption {
        Preemption::Never
    }

    fn ready_jobs(&self, _now: Nanos) -> Vec<(Slot, Criterion)> {
        self.ready.iter().map(|&slot| (slot, Criterion::Order)).collect()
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

    fn quanta(&self) -> Option<Vec<Nanos>> {
        Some(vec![self.quantum])
    }

    fn turns(&self, run: Nanos) -> u64 {
        run.div_ceil(self.quantum)
    }
}
