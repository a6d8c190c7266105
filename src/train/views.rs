//! Orders in which a scheduler might see the training jobs arrive and finish.
//!
//! A busy machine finishes short jobs first and long ones much later, and `predict` sees no finish at all. A
//! network trained on one tidy order would be too sure of itself in the others, so it is trained on several.

use rand::seq::SliceRandom;
use rustc_hash::FxHashMap;
use turnaround_core::engine;
use turnaround_core::engine::{Job, Keep, Machine};
use turnaround_core::error::Result;
use turnaround_core::forecast::{Forecaster, Mixture, TraceForecaster};
use turnaround_core::policy::{Mlfq, Table};
use turnaround_core::random::Random;
use turnaround_core::time::{NEVER, Nanos, rounded};

use crate::trace::Trace;
use crate::workload::{mean_run, offered_load, stretch};

/// Indices into the jobs.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum JobEvent {
    Arrives(usize),
    Finishes(usize),
}

/// Each job finishes after its own arrival, at the time given.
fn in_time_order(jobs: &[Job], finish: impl Fn(usize, &Job) -> Nanos) -> Vec<JobEvent> {
    let mut finishes: Vec<(Nanos, usize)> = jobs
        .iter()
        .enumerate()
        .map(|(index, job)| (finish(index, job).max(job.arrival.saturating_add(1)), index))
        .collect();
    finishes.sort_unstable();
    let mut finishes = finishes.into_iter().peekable();
    let mut events = Vec::with_capacity(2 * jobs.len());
    for (index, job) in jobs.iter().enumerate() {
        while let Some((_, finished)) = finishes.next_if(|&(time, finished)| time <= job.arrival && finished < index) {
            events.push(JobEvent::Finishes(finished));
        }
        events.push(JobEvent::Arrives(index));
    }
    events.extend(finishes.map(|(_, finished)| JobEvent::Finishes(finished)));
    events
}

/// Every job starts as it arrives; without arrivals, each program and input runs after the one before.
pub fn unqueued(trace: &Trace, jobs: &[Job]) -> Vec<JobEvent> {
    match trace.has_arrivals() {
        true => in_time_order(jobs, |_, job| job.arrival.saturating_add(job.run)),
        false => group_by_group(&repeats(trace, jobs, 0..jobs.len())),
    }
}

/// One CPU at load 0.8 under a blind MLFQ.
fn congested(jobs: &[Job]) -> Result<Vec<JobEvent>> {
    // Only the order matters, so shrinking the runs keeps a log of centuries within the clock.
    let shrink = offered_load(jobs, 1).unwrap_or(1.0).max(1.0);
    let shrunk = |job: &Job| Job { run: ((job.run as f64 / shrink) as Nanos).max(1), io_every: 0, ..*job };
    let mut jobs: Vec<Job> = jobs.iter().map(shrunk).collect();
    stretch(&mut jobs, 0.8, 1)?;
    let mean = mean_run(&jobs);
    let table = Table::of_quanta((-3..=3).map(|level| rounded(mean * 4f64.powi(level))));
    let outcome = engine::replay(Mlfq::new(table), &jobs, Machine::default(), Keep::Turnarounds)?;
    Ok(in_time_order(&jobs, |index, job| job.arrival + outcome.turnarounds[index]))
}

/// Jobs finish only at the start of each block, and one block starts at `validation_from`.
fn in_blocks(jobs: &[Job], validation_from: usize) -> Vec<JobEvent> {
    let length = (jobs.len() - validation_from).max(1);
    let to_next_block = |index: usize| length - (index + length - validation_from % length) % length;
    in_time_order(jobs, |index, _| jobs.get(index + to_next_block(index)).map_or(NEVER, |next| next.arrival))
}

fn repeats(trace: &Trace, jobs: &[Job], among: std::ops::Range<usize>) -> Vec<Vec<usize>> {
    let key = |&index: &usize| trace.repeat_key(&jobs[index]);
    let mut indices: Vec<usize> = among.collect();
    indices.sort_by_key(key);
    indices.chunk_by(|a, b| key(a) == key(b)).map(<[usize]>::to_vec).collect()
}

/// Repeats all arrive before one finishes: a scored job never finds its own input in the memory either.
fn group_by_group(groups: &[Vec<usize>]) -> Vec<JobEvent> {
    let events = |group: &Vec<usize>| {
        [JobEvent::Arrives, JobEvent::Finishes].map(|kind| group.iter().copied().map(kind).collect::<Vec<_>>())
    };
    groups.iter().flat_map(events).flatten().collect()
}

/// In every view, the validation jobs arrive after all the others.
pub fn all(trace: &Trace, jobs: &[Job], validation_from: usize, random: &mut Random) -> Result<Vec<Vec<JobEvent>>> {
    if trace.has_arrivals() {
        return Ok(vec![unqueued(trace, jobs), congested(jobs)?, in_blocks(jobs, validation_from)]);
    }
    let mut parts = [0..validation_from, validation_from..jobs.len()].map(|part| repeats(trace, jobs, part));
    let shuffled = |_| {
        parts.iter_mut().for_each(|groups| groups.shuffle(random));
        group_by_group(&parts.concat())
    };
    Ok((0..(20_000 / jobs.len()).clamp(2, 16)).map(shuffled).collect())
}

/// Takes the forecaster through `jobs` as if none had to queue, and shows each job's index and its forecast on arrival.
pub fn replay_unqueued(
    forecaster: Forecaster,
    trace: &Trace,
    jobs: &[Job],
    mut see: impl FnMut(usize, Mixture),
) -> Forecaster {
    let (mut live, mut unfinished) = (TraceForecaster::new(forecaster, &trace.declared), FxHashMap::default());
    for event in unqueued(trace, jobs) {
        match event {
            JobEvent::Arrives(index) => {
                let pending = live.submit(jobs[index].known);
                see(index, live.forecaster.forecast(&pending));
                unfinished.insert(index, pending);
            }
            JobEvent::Finishes(index) => {
                if let Some(pending) = unfinished.remove(&index) {
                    live.forecaster.finish(&pending, jobs[index].run);
                }
            }
        }
    }
    live.forecaster
}
