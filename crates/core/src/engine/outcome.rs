//! What a replay leaves behind.

use super::job::Job;
use super::jobs::Jobs;
use super::machine::Machine;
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

/// A job that never blocked.
#[derive(Clone, Copy, Default)]
pub(super) struct Finished {
    pub number: usize,
    pub arrival: Nanos,
    pub run: Nanos,
    pub start: Nanos,
    pub finish: Nanos,
}

impl Outcome {
    /// With room for what is to be kept of each job.
    pub(super) fn before(jobs: Jobs, machine: Machine, keep: Keep) -> Self {
        let room = |is_kept: bool| vec![NEVER; if is_kept { jobs.all.len() } else { 0 }];
        let keeps_all = keep >= Keep::Responses;
        Self {
            turnarounds: room(keep >= Keep::Turnarounds),
            responses: room(keeps_all),
            arrivals: room(keeps_all && jobs.tasks.is_some()),
            services: room(keeps_all && machine.io_devices.is_some()),
            ..Self::default()
        }
    }

    /// Counts a job that has finished, and says whether its details are wanted.
    #[inline(always)]
    pub(super) fn add(&mut self, number: usize, run: Nanos, turnaround: Nanos, response: Nanos) -> bool {
        self.jobs += 1;
        self.total_turnaround += u128::from(turnaround);
        self.total_response += u128::from(response);
        self.total_service += u128::from(run);
        // A signed number converts in one instruction, and only a turnaround of 292 years is none.
        self.total_slowdown += match i64::try_from(turnaround) {
            Ok(turnaround) => turnaround as f64 / run as i64 as f64,
            Err(_) => (turnaround / run) as f64,
        };
        let Some(kept) = self.turnarounds.get_mut(number) else { return false };
        *kept = turnaround;
        !self.responses.is_empty()
    }

    #[inline(always)]
    pub(super) fn add_details(&mut self, number: usize, arrival: Nanos, response: Nanos, service: Nanos) {
        for (kept, time) in
            [(&mut self.responses, response), (&mut self.arrivals, arrival), (&mut self.services, service)]
        {
            kept.get_mut(number).into_iter().for_each(|kept| *kept = time);
        }
    }

    /// Until the replay is over, `makespan` is the last finish.
    #[inline(always)]
    pub(super) fn add_finished(&mut self, Finished { number, arrival, run, start, finish }: Finished) {
        self.makespan = self.makespan.max(finish);
        if self.add(number, run, finish - arrival, start - arrival) {
            self.add_details(number, arrival, start - arrival, run);
        }
    }

    #[inline(never)]
    pub(super) fn add_all(&mut self, jobs: &[Finished]) {
        jobs.iter().for_each(|&job| self.add_finished(job));
    }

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
