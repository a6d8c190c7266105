//! Small seeded exercises in whole numbers, on request without ties.

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use turnaround_core::engine::{Job, Machine};
use turnaround_core::error::{Result, fail};
use turnaround_core::job::Declared;
use turnaround_core::random::Random;
use turnaround_core::time::MILLISECOND;

use super::decisions::{decisions, joins};
use super::slices::Window;
use crate::protocol::cpu::scoring::CpuSpec;
use crate::protocol::experiment::{Experiment, Setup};
use crate::trace::Trace;

/// One for each letter.
pub const MOST_JOBS: u32 = 26;
/// Those that an exercise has no tie under, unless others are named.
pub const USUAL_POLICIES: [&str; 9] = [
    "rr:quantum=2ms",
    "rr:quantum=3ms",
    "rr:quantum=4ms",
    "srpt",
    "fcfs",
    "sjf",
    "hrrn",
    "priority",
    "priority:preempt=true",
];
const DRAWS_PER_JOB: u64 = 300;
const FRESH_STARTS: usize = 30;

/// Times are in the table's units.
#[derive(Clone)]
pub struct Exercise {
    pub arrival: u64,
    /// CPU and I/O in turn.
    pub bursts: Vec<u64>,
    pub priority: u32,
}

/// Each job has `cpu_bursts`. There is no tie under any of the `policies`, on this machine.
pub fn draw(count: u32, cpu_bursts: usize, policies: &[CpuSpec], machine: Machine, seed: u64) -> Result<Vec<Exercise>> {
    let mut random = Random::seed_from_u64(seed);
    let longest = if policies.is_empty() { 9 } else { 9.max(u64::from(count) * 3 / 2) };
    'afresh: for _ in 0..FRESH_STARTS {
        let (mut jobs, mut priorities) = (Vec::<Exercise>::new(), Vec::from_iter(1..=count));
        priorities.shuffle(&mut random);
        'job: for priority in priorities {
            for failures in 0..DRAWS_PER_JOB {
                // Later arrivals and longer bursts leave more room, so both grow while draws fail.
                let gap = random.random_range(u64::from(!policies.is_empty())..=3 + failures / 20);
                let burst = |_| random.random_range(1..=longest + failures / 50);
                let bursts = (0..2 * cpu_bursts - 1).map(burst).collect();
                jobs.push(Exercise { arrival: jobs.last().map_or(0, |last| last.arrival + gap), bursts, priority });
                if !has_tie(&jobs, policies, machine)? {
                    continue 'job;
                }
                jobs.pop();
            }
            continue 'afresh;
        }
        return Ok(jobs);
    }
    fail!("no such exercise without ties was found; ask for fewer jobs or bursts, or name the policies with --for")
}

fn has_tie(jobs: &[Exercise], policies: &[CpuSpec], machine: Machine) -> Result<bool> {
    let (last, earlier) = jobs.split_last().expect("a job has just been drawn");
    if !policies.is_empty() && earlier.iter().any(|job| job.bursts == last.bursts) {
        return Ok(true);
    }
    let mut trace = Trace::default();
    for (exercise, row) in jobs.iter().zip(0..) {
        let mut job = Job::plain(row, exercise.arrival * MILLISECOND, 0);
        job.known.declared = row;
        trace.burst_lists.add(&mut job, &Vec::from_iter(exercise.bursts.iter().map(|time| time * MILLISECOND)));
        trace.jobs.push(job);
        trace.declared.push(Declared { priority: Some(exercise.priority.into()), ..Declared::default() });
    }
    let experiment = Experiment::new(&trace, Setup { machine, ..Setup::new(0.0, 1) }, None)?;
    for policy in policies {
        let fitted = policy.fit_to(&experiment).map_err(|cause| policy.named(cause))?;
        let made = decisions(&fitted, &experiment, machine, Window::ALL)?.all;
        let events = made.iter().flat_map(|decision| &decision.events);
        let joined = Vec::from_iter(events.filter(|(_, event)| joins(event).is_some()).map(|(time, _)| time));
        if !joined.is_sorted_by(|a, b| a < b) || made.iter().any(|decision| decision.equals().next().is_some()) {
            return Ok(true);
        }
    }
    Ok(false)
}
