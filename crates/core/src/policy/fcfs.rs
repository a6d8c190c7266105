use std::collections::VecDeque;

use super::defaults::{PlainOptions, Surroundings};
use super::interface::{Criterion, Policy, Preemption, Stop, Turn};
use crate::error::Result;
use crate::job::{Arrival, Slot};
use crate::options::Options;
use crate::time::{NEVER, Nanos};

#[derive(Clone, Copy)]
pub struct FcfsOptions;

impl PlainOptions for FcfsOptions {
    type Policy<'a> = Fcfs;

    const IS_QUICK: bool = true;

    fn parse(options: &Options) -> Result<Self> {
        options.allow_only(&[]).map(|()| Self)
    }

    fn build(&self, _surroundings: Surroundings) -> Fcfs {
        Fcfs::default()
    }
}

/// First come, first served. A job that returns from I/O joins the tail.
#[derive(Default)]
pub struct Fcfs {
    ready: VecDeque<Slot>,
}

impl Policy for Fcfs {
    type Sees = Arrival;

    fn preemption(&self) -> Preemption {
        Preemption::Never
    }

    fn serves_in_order(&self) -> bool {
        true
    }

    fn ready_jobs(&self, _now: Nanos) -> Vec<(Slot, Criterion)> {
        self.ready.iter().map(|&slot| (slot, Criterion::Order)).collect()
    }

    #[inline(always)]
    fn arrive(&mut self, slot: Slot, _job: Arrival, _now: Nanos) {
        self.ready.push_back(slot);
    }

    #[inline(always)]
    fn wake(&mut self, slot: Slot, _now: Nanos) {
        self.ready.push_back(slot);
    }

    #[inline(always)]
    fn stop(&mut self, slot: Slot, why: Stop, _used: Nanos, _now: Nanos) {
        if matches!(why, Stop::Preempted | Stop::Expired) {
            self.ready.push_front(slot);
        }
    }

    #[inline(always)]
    fn pick(&mut self, _now: Nanos) -> Option<Turn> {
        self.ready.pop_front().map(|slot| Turn { slot, slice: NEVER })
    }
}
