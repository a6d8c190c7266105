//! What a replay leaves behind.

use super::job::Job;
use crate::time::Nanos;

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
    /// Whether a quantum ended at the instant at which a job arrived or woke, so that the rule for ties may matter.
    pub had_ties: bool,
    /// From the first arrival to the last finish.
    pub makespan: Nanos,
    /// In order of arrival, if kept.
    pub turnarounds: Vec<Nanos>,
    pub responses: Vec<Nanos>,
    /// Kept with the responses, and only where they are not those of the jobs: with tasks.
    pub arrivals: Vec<Nanos>,
    /// The same, with devices to queue for.
    pub services: Vec<Nanos>,
}

impl Outcome {
    pub fn mean_turnaround(&self) -> f64 {
        self.total_turnaround as f64 / self.jobs as f64
    }

    /// Of the job at `index`. The outcome must have kept its responses.
    pub fn arrival(&self, index: usize, job: &Job) -> Nanos {
        self.arrivals.get(index).copied().unwrap_or(job.arrival)
    }

    /// Ready, or being switched to. Unless the responses were kept, time in a device's queue counts too.
    pub fn wait(&self, index: usize, job: &Job) -> Nanos {
        self.turnarounds[index].saturating_sub(self.services.get(index).copied().unwrap_or(job.service()))
    }

    /// Adds a replay that follows this one.
    pub fn append(&mut self, next: Self) {
        self.jobs += next.jobs;
        self.total_turnaround += next.total_turnaround;
        self.total_response += next.total_response;
        self.total_service += next.total_service;
        self.total_slowdown += next.total_slowdown;
        self.switches += next.switches;
        self.had_ties |= next.had_ties;
        self.makespan = self.makespan.saturating_add(next.makespan);
        self.turnarounds.extend(next.turnarounds);
        self.responses.extend(next.responses);
        self.arrivals.extend(next.arrivals);
        self.services.extend(next.services);
    }
}
