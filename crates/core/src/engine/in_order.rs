//! First come, first served without I/O. No later job can change an earlier one's schedule, so it needs no events.

use super::machine::{Machine, out_of_time};
use super::outcome::{Finished, Outcome};
use super::source::{BATCH, Source};
use super::tournament::Tournament;
use crate::error::Result;
use crate::time::{NEVER, Nanos};

/// `outcome` has room for what is to be kept.
pub fn replay(source: &mut dyn Source, machine: Machine, outcome: Outcome) -> Result<Outcome> {
    if machine.cpus == 1 {
        let mut free_from = None;
        return run(source, outcome, |arrival, run| {
            let start = free_from.map_or(arrival, |free: Nanos| free.max(arrival).saturating_add(machine.switch_cost));
            (start, free_from.replace(start.saturating_add(run)).is_some())
        });
    }
    // A job takes the lowest free CPU. All that matters of that is whether it has been used, and so costs a switch.
    let (mut ends, mut used) = (Tournament::new(machine.cpus, NEVER), 0);
    run(source, outcome, |arrival, run| {
        let (free_from, mut cpu) = ends.least();
        let is_fresh = used < machine.cpus && free_from > arrival;
        let start = if is_fresh { arrival } else { free_from.max(arrival).saturating_add(machine.switch_cost) };
        if is_fresh {
            (cpu, used) = (used, used + 1);
        }
        ends.set(cpu, start.saturating_add(run).max(1));
        (start, !is_fresh)
    })
}

/// `seat` takes a job's arrival and run time, and gives its start and whether that follows a switch.
#[inline(always)]
fn run(
    source: &mut dyn Source,
    mut outcome: Outcome,
    mut seat: impl FnMut(Nanos, Nanos) -> (Nanos, bool),
) -> Result<Outcome> {
    let mut batch = Vec::with_capacity(BATCH);
    source.refill(&mut batch);
    let first_arrival = batch.first().map_or(0, |job| job.arrival);
    while !batch.is_empty() {
        for job in &batch {
            let (start, switches) = seat(job.arrival, job.run);
            let (number, finish) = (outcome.jobs, start.saturating_add(job.run));
            outcome.switches += u64::from(switches);
            outcome.add_finished(Finished { number, arrival: job.arrival, run: job.run, start, finish });
        }
        batch.clear();
        source.refill(&mut batch);
    }
    if outcome.makespan == NEVER {
        Err(out_of_time())
    } else {
        Ok(Outcome { makespan: outcome.makespan - first_arrival, ..outcome })
    }
}
