//! The event-driven CPU emulator.
//!
//! At one instant, in this order: slices end (lowest CPU first), the policy's timer fires, jobs arrive (in trace
//! order), I/O returns (in the order issued), and CPUs pick.

pub mod batch;
mod emulator;
pub mod live;
#[cfg(test)]
pub mod naive;
mod outcome;

pub use outcome::{Keep, Outcome};

use crate::error::{Error, Result};
use crate::oracle::{AnyPolicy, Sight};
use crate::policy::{Place, Policy, Stop};
use crate::time::Nanos;
use crate::trace::Job;
use emulator::{Cpu, Emulator};

pub const MOST_CPUS: usize = 4096;
pub const EVENT_BUDGET: u64 = 1_000_000_000;

#[derive(Debug, Clone, Copy)]
pub struct Machine {
    /// They share one queue.
    pub cpus: usize,
    /// Spent before a CPU runs another job than the one that it last held.
    pub switch_cost: Nanos,
    pub event_budget: u64,
}

impl Default for Machine {
    fn default() -> Self {
        Self { cpus: 1, switch_cost: 0, event_budget: EVENT_BUDGET }
    }
}

/// Jobs in order of arrival, a batch at a time, so that files and generators share one compiled engine.
pub trait Source {
    /// Appends the next jobs; none at the end.
    fn refill(&mut self, batch: &mut Vec<Job>);
}

/// Small enough to stay in the first-level cache.
pub const BATCH: usize = 256;

impl Source for &[Job] {
    fn refill(&mut self, batch: &mut Vec<Job>) {
        let (next, rest) = self.split_at(self.len().min(BATCH));
        batch.extend_from_slice(next);
        *self = rest;
    }
}

/// `job` counts arrivals from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Event {
    Arrived {
        job: usize,
    },
    Woke {
        job: usize,
    },
    /// The job ran from `from` until now, having stood at `place` before.
    Stopped {
        job: usize,
        cpu: usize,
        from: Nanos,
        place: Option<Place>,
        why: Stop,
    },
}

pub trait Observer {
    /// False lets the compiler drop the tracing.
    fn watches(&self) -> bool {
        true
    }

    fn see(&mut self, now: Nanos, event: Event);
}

impl Observer for () {
    fn watches(&self) -> bool {
        false
    }

    fn see(&mut self, _now: Nanos, _event: Event) {}
}

/// Refuses at once what plainly needs more events than the budget. `jobs` stand for `scale` times as many.
pub fn check_budget(policy: &impl Policy, jobs: &[Job], scale: f64, machine: Machine) -> Result<()> {
    let turns = jobs.iter().map(|job| u128::from(policy.turns(job.run).max(job.io_count().saturating_mul(2))) + 1);
    // A fresh policy's timer is its period, and it goes on firing while jobs are blocked.
    let longest_blocked = jobs.iter().map(|job| job.io_count().saturating_mul(job.io)).max().unwrap_or(0);
    let events = turns.sum::<u128>() as f64 * scale + (longest_blocked / policy.timer().max(1)) as f64;
    if events > machine.event_budget as f64 {
        return Err(over_budget(&format!("about {events:.1e} events, more"), machine));
    }
    Ok(())
}

pub fn replay<P: Policy<Sees: Sight>>(policy: P, mut jobs: &[Job], machine: Machine, keep: Keep) -> Result<Outcome> {
    check_budget(&policy, jobs, 1.0, machine)?;
    stream(policy, &mut jobs, machine, keep, &mut ())
}

/// As [`replay`], and tells `observer` of every event.
pub fn watch(policy: AnyPolicy, mut jobs: &[Job], machine: Machine, observer: &mut dyn Observer) -> Result<Outcome> {
    check_budget(&policy, jobs, 1.0, machine)?;
    stream(policy, &mut jobs, machine, Keep::Responses, observer)
}

/// Replays jobs as they come. The budget is still enforced, but only as events happen.
pub fn stream<P: Policy<Sees: Sight>, O: Observer + ?Sized>(
    policy: P,
    source: &mut dyn Source,
    machine: Machine,
    keep: Keep,
    observer: &mut O,
) -> Result<Outcome> {
    match machine.cpus {
        1 => Emulator::new(policy, [Cpu::FRESH], machine, keep, observer).run(source),
        count => Emulator::new(policy, vec![Cpu::FRESH; count], machine, keep, observer).run(source),
    }
}

fn over_budget(needs: &str, machine: Machine) -> Error {
    Error::Refused(format!(
        "it needs {needs} than the budget of {:.1e}; use longer quanta or a rarer boost (the defaults scale with the \
         jobs), or raise --max-events",
        machine.event_budget as f64
    ))
}
