//! What a replay leaves behind.

use crate::time::{NEVER, Nanos};

/// How much to remember of each job. Totals are always kept.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Keep {
    #[default]
    Totals,
    Turnarounds,
    Responses,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Outcome {
    pub jobs: usize,
    pub total_turnaround: u128,
    /// From arrival to the first instant of work.
    pub total_response: u128,
    /// Running or blocked: the part of turnaround that is not waiting.
    pub total_service: u128,
    pub total_slowdown: f64,
    pub switches: u64,
    /// From the first arrival to the last finish.
    pub makespan: Nanos,
    /// In order of arrival, if kept.
    pub turnarounds: Vec<Nanos>,
    pub responses: Vec<Nanos>,
}

impl Outcome {
    pub fn mean_turnaround(&self) -> f64 {
        self.total_turnaround as f64 / self.jobs as f64
    }

    /// Adds a replay that follows this one.
    pub fn append(&mut self, next: Self) {
        self.jobs += next.jobs;
        self.total_turnaround += next.total_turnaround;
        self.total_response += next.total_response;
        self.total_service += next.total_service;
        self.total_slowdown += next.total_slowdown;
        self.switches += next.switches;
        self.makespan = self.makespan.saturating_add(next.makespan);
        self.turnarounds.extend(next.turnarounds);
        self.responses.extend(next.responses);
    }

    pub(super) fn make_room(&mut self, jobs: usize, keep: Keep) {
        if keep >= Keep::Turnarounds {
            self.turnarounds.resize(jobs, NEVER);
        }
        if keep >= Keep::Responses {
            self.responses.resize(jobs, NEVER);
        }
    }
}
