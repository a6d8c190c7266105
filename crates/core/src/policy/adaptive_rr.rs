use std::collections::VecDeque;

use super::interface::{Criterion, Policy, Preemption, Stop, Turn};
use crate::error::Result;
use crate::forecast::{Bursts, Horizon};
use crate::job::{Slot, put};
use crate::options::{Options, true_bursts};
use crate::time::{MILLISECOND, Nanos};

pub struct AdaptiveRrOptions {
    pub true_bursts: Option<bool>,
}

impl AdaptiveRrOptions {
    pub fn parse(options: &Options) -> Result<Self> {
        options.allow_only(&["bursts"])?;
        Ok(Self { true_bursts: options.get("bursts", true_bursts)? })
    }
}

#[derive(Clone, Copy)]
pub enum Middle {
    /// And at least 25 ms (Matarneh).
    Median,
    /// Noon, Kalakech and Kadry.
    Mean,
}

/// Round robin whose quantum is set, before each round of the ready jobs, from their remaining bursts.
pub struct AdaptiveRr<B> {
    bursts: B,
    middle: Middle,
    /// The estimated total, and the service so far.
    jobs: Vec<(Nanos, Nanos)>,
    ready: VecDeque<Slot>,
    quantum: Nanos,
    turns_left: usize,
}

impl<B> AdaptiveRr<B> {
    pub fn new(bursts: B, middle: Middle) -> Self {
        Self { bursts, middle, jobs: Vec::new(), ready: VecDeque::new(), quantum: 0, turns_left: 0 }
    }

    fn start_round(&mut self) {
        let mut left: Vec<Nanos> = self.ready.iter().map(|&slot| self.jobs[slot].0 - self.jobs[slot].1).collect();
        self.turns_left = left.len();
        self.quantum = match self.middle {
            Middle::Mean => {
                left.iter().map(|&left| u128::from(left)).sum::<u128>().div_ceil(left.len() as u128) as Nanos
            }
            Middle::Median => {
                left.sort_unstable();
                left[(left.len() - 1) / 2].midpoint(left[left.len() / 2]).max(25 * MILLISECOND)
            }
        };
    }
}

impl<B: Bursts> Policy for AdaptiveRr<B> {
    type Sees = B::Sees;

    fn preemption(&self) -> Preemption {
        Preemption::Never
    }

    fn horizon(&self) -> Horizon {
        B::HORIZON
    }

    fn ready_jobs(&self, _now: Nanos) -> Vec<(Slot, Criterion)> {
        self.ready.iter().map(|&slot| (slot, Criterion::Order)).collect()
    }

    fn arrive(&mut self, slot: Slot, job: B::Sees, _now: Nanos) {
        put(&mut self.jobs, slot, (self.bursts.estimate(slot, job).max(1), 0));
        self.ready.push_back(slot);
    }

    /// An estimate that is outlived doubles.
    fn wake(&mut self, slot: Slot, _now: Nanos) {
        let (total, service) = &mut self.jobs[slot];
        while total <= service {
            *total = total.saturating_mul(2);
        }
        self.ready.push_back(slot);
    }

    fn stop(&mut self, slot: Slot, why: Stop, used: Nanos, now: Nanos) {
        self.jobs[slot].1 += used;
        match why {
            Stop::Preempted | Stop::Expired => self.wake(slot, now),
            Stop::Blocked => {}
            Stop::Finished => self.bursts.finished(slot, self.jobs[slot].1),
        }
    }

    fn quanta(&self) -> Option<Vec<Nanos>> {
        Some(vec![self.quantum])
    }

    fn pick(&mut self, _now: Nanos) -> Option<Turn> {
        if self.turns_left == 0 && !self.ready.is_empty() {
            self.start_round();
        }
        let slot = self.ready.pop_front()?;
        self.turns_left -= 1;
        Some(Turn { slot, slice: self.quantum })
    }
}
