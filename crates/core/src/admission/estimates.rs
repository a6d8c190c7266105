//! Where backfilling gets a job's length and its rank.

use std::collections::HashMap;

use super::interface::ResourceRequest;
use crate::job::{Arrival, Declared, put_beyond};
use crate::time::{MINUTE, Nanos, SECOND, seconds};

#[derive(Debug, Clone, Copy)]
pub struct Guess {
    /// What reservations count on.
    pub estimate: Nanos,
    /// It may be backfilled into a gap this short, except in front of a job that is overdue.
    pub least_gap: Nanos,
    /// The least goes first. The bits of a float that is not negative will do.
    pub rank: u64,
    /// The share of the machine that it must leave free for short jobs, until it is overdue.
    pub headroom: f64,
}

impl Guess {
    pub fn new(estimate: Nanos, rank: u64) -> Self {
        Self { estimate, least_gap: estimate, rank, headroom: 0.0 }
    }
}

pub trait Estimates {
    type Sees;

    fn submit(&mut self, job: &ResourceRequest, seen: Self::Sees) -> Guess;

    /// See [`super::Admission::overrun`].
    fn overrun(&mut self, _job: &ResourceRequest, elapsed: Nanos) -> Nanos {
        elapsed.saturating_mul(2)
    }

    fn start(&mut self, _id: usize) {}

    fn finish(&mut self, _job: &ResourceRequest, _run: Nanos) {}

    /// New guesses at waiting jobs, after the last job that finished.
    fn revised_guesses(&mut self) -> Vec<(ResourceRequest, Guess)> {
        Vec::new()
    }
}

/// The requested time, ranked by that times the job's size.
#[derive(Clone)]
pub struct Requests;

impl Estimates for Requests {
    type Sees = Arrival;

    fn submit(&mut self, job: &ResourceRequest, _seen: Arrival) -> Guess {
        Guess::new(job.estimate, (seconds(job.estimate) * job.need.amount as f64).to_bits())
    }
}

/// EASY++ (Tsafrir, Etsion and Feitelson): the mean of the user's last two runs, lengthened in steps when outlived.
#[derive(Clone)]
pub struct LastTwo {
    /// By declaration.
    users: Vec<usize>,
    /// By user; 0 for none.
    last_runs: Vec<[Nanos; 2]>,
    /// By job: its user and its first estimate.
    jobs: Vec<(usize, Nanos)>,
}

impl LastTwo {
    const STEPS_IN_MINUTES: [u64; 11] = [1, 5, 15, 30, 60, 120, 300, 600, 1200, 3000, 6000];

    /// Where jobs name no user, their program stands in.
    pub fn new(declared: &[Declared]) -> Self {
        let mut numbers = HashMap::new();
        let users = Vec::from_iter(declared.iter().map(|job| {
            let next = numbers.len();
            *numbers.entry(if job.user.is_empty() { &job.program } else { &job.user }).or_insert(next)
        }));
        Self { users, last_runs: vec![[0; 2]; numbers.len()], jobs: Vec::new() }
    }

    /// Hears of a job that ran before the replay.
    pub fn record(&mut self, job: Arrival, run: Nanos) {
        let last = &mut self.last_runs[self.users[job.declared as usize]];
        *last = [run, last[0]];
    }
}

impl Estimates for LastTwo {
    type Sees = Arrival;

    fn submit(&mut self, job: &ResourceRequest, seen: Arrival) -> Guess {
        let user = self.users[seen.declared as usize];
        let estimate = match self.last_runs[user] {
            [_, 0] => job.estimate,
            // A log in whole seconds stays so.
            [last, before] if last.is_multiple_of(SECOND) && before.is_multiple_of(SECOND) => {
                last.midpoint(before) / SECOND * SECOND
            }
            [last, before] => last.midpoint(before),
        };
        let estimate = estimate.min(job.limit);
        put_beyond(&mut self.jobs, job.id, (user, estimate));
        Guess::new(estimate, estimate)
    }

    fn overrun(&mut self, job: &ResourceRequest, elapsed: Nanos) -> Nanos {
        let mut steps =
            Self::STEPS_IN_MINUTES.iter().map(|minutes| self.jobs[job.id].1.saturating_add(minutes * MINUTE));
        steps.find(|&longer| longer > elapsed).unwrap_or(job.limit).min(job.limit)
    }

    fn finish(&mut self, job: &ResourceRequest, run: Nanos) {
        let last = &mut self.last_runs[self.jobs[job.id].0];
        *last = [run, last[0]];
    }
}
