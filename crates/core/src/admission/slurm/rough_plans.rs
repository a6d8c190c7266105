//! Plans for the tail of a long queue on a large machine, where exact ones would take hours to emulate.
//!
//! Each job takes the whole nodes that are free for good the soonest, and so no gap between plans. All that matters of
//! a plan is which nodes it is the first to take, so the others are only counted.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Bound::{Excluded, Unbounded};
use std::sync::Arc;

use super::occupancy::Occupancy;
use super::resources::NodeSet;
use crate::time::{NEVER, Nanos};

/// The nodes that some jobs may use.
struct Pool {
    nodes: Arc<NodeSet>,
    /// Its nodes before this place in [`RoughPlans::idle`] are all promised.
    next_idle: usize,
    /// When plans end, and how many nodes each gives back.
    returns: BinaryHeap<Reverse<(Nanos, usize)>>,
}

#[derive(Default)]
pub struct RoughPlans {
    pools: Vec<Pool>,
    /// The nodes in the order in which their running jobs leave them, as far as that has been needed.
    idle: Vec<(Nanos, usize)>,
    /// By node: its jobs after the last end that has been looked at. Empty until a rough plan is made.
    jobs_left: Vec<u32>,
    last_end: Option<(Nanos, usize)>,
    /// What the last search took of each kind.
    pub first_taken: Vec<usize>,
    taken_again: Vec<(Nanos, usize)>,
}

impl RoughPlans {
    pub fn clear(&mut self) {
        self.pools.clear();
        self.idle.clear();
        self.jobs_left.clear();
        self.last_end = None;
    }

    fn pool(&mut self, nodes: &Arc<NodeSet>) -> usize {
        self.pools.iter().position(|pool| Arc::ptr_eq(&pool.nodes, nodes)).unwrap_or_else(|| {
            self.pools.push(Pool { nodes: nodes.clone(), next_idle: 0, returns: BinaryHeap::new() });
            self.pools.len() - 1
        })
    }

    /// A plan on `count` of the `allowed` nodes ends.
    pub fn give_back(&mut self, allowed: &Arc<NodeSet>, end: Nanos, count: usize) {
        let pool = self.pool(allowed);
        self.pools[pool].returns.push(Reverse((end, count)));
    }

    /// The node at this place in the order, and its time.
    fn idle_at(&mut self, place: usize, now: Nanos, occupancy: &Occupancy) -> Option<(Nanos, usize)> {
        const ENDS_AT_ONCE: usize = 64;
        if self.jobs_left.is_empty() {
            self.jobs_left.extend(&occupancy.jobs);
            self.idle.extend(occupancy.open.ones().filter(|&node| occupancy.jobs[node] == 0).map(|node| (now, node)));
        }
        while place >= self.idle.len() {
            let before = self.last_end;
            for (&key, job) in
                occupancy.running.range((before.map_or(Unbounded, Excluded), Unbounded)).take(ENDS_AT_ONCE)
            {
                for share in &job.shares {
                    // A job that has started since was not counted.
                    self.jobs_left[share.node] = self.jobs_left[share.node].wrapping_sub(1);
                    if self.jobs_left[share.node] == 0 && occupancy.up.contains(share.node) {
                        self.idle.push((key.0.max(now), share.node));
                    }
                }
                self.last_end = Some(key);
            }
            if self.last_end == before {
                return None;
            }
        }
        Some(self.idle[place])
    }

    /// Takes `count` of the `allowed` nodes, if they are free by `latest`, and returns when they are.
    pub fn take(
        &mut self,
        allowed: &Arc<NodeSet>,
        count: usize,
        [now, latest]: [Nanos; 2],
        occupancy: &Occupancy,
        promised_from: &[Nanos],
    ) -> Option<Nanos> {
        let pool = self.pool(allowed);
        self.first_taken.clear();
        self.taken_again.clear();
        let (mut place, mut missing, mut start) = (self.pools[pool].next_idle, count, now);
        while missing > 0 && start <= latest {
            let returned = self.pools[pool].returns.peek().map_or((NEVER, 0), |next| next.0);
            match self.idle_at(place, now, occupancy).filter(|&(time, _)| time < returned.0) {
                Some((time, node)) => {
                    place += 1;
                    if allowed.contains(node) && promised_from[node] == NEVER {
                        self.first_taken.push(node);
                        (missing, start) = (missing - 1, start.max(time));
                    } else if self.first_taken.is_empty() {
                        self.pools[pool].next_idle = place;
                    }
                }
                None => {
                    let (returns, taken) = (&mut self.pools[pool].returns, returned.1.min(missing));
                    returns.pop();
                    returns.extend((returned.1 > taken).then_some(Reverse((returned.0, returned.1 - taken))));
                    self.taken_again.extend((taken > 0).then_some((returned.0, taken)));
                    (missing, start) = (missing - taken, start.max(returned.0));
                }
            }
        }
        if start > latest {
            self.pools[pool].returns.extend(self.taken_again.drain(..).map(Reverse));
            return None;
        }
        self.pools[pool].next_idle = place;
        Some(start)
    }
}
