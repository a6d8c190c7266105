//! Orders in which a scheduler might see the training jobs arrive and finish.
//!
//! A busy machine finishes short jobs first and long ones much later, and `predict` sees no finish at all. A
//! network trained on one tidy order would be too sure of itself in the others, so it is trained on several.

use rand::seq::SliceRandom;
use rustc_hash::FxHashMap;
use turnaround_core::engine::Job;
use turnaround_core::forecast::{Forecaster, Mixture, Model, TraceForecaster};
use turnaround_core::random::Random;
use turnaround_core::time::{NEVER, Nanos};

use super::congestion::congested;
use super::job_event::JobEvent;
use crate::trace::Trace;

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
pub fn all(
    histogram: &Model,
    trace: &Trace,
    jobs: &[Job],
    validation_from: usize,
    random: &mut Random,
) -> Vec<Vec<JobEvent>> {
    if trace.has_arrivals() {
        // Centuries of work do not fit the clock of one CPU.
        let congested = congested(histogram, trace, jobs).ok();
        return [Some(unqueued(trace, jobs)), congested, Some(in_blocks(jobs, validation_from))]
            .into_iter()
            .flatten()
            .collect();
    }
    let mut parts = [0..validation_from, validation_from..jobs.len()].map(|part| repeats(trace, jobs, part));
    let shuffled = |_| {
        parts.iter_mut().for_each(|groups| groups.shuffle(random));
        group_by_group(&parts.concat())
    };
    (0..(20_000 / jobs.len()).clamp(2, 16)).map(shuffled).collect()
}

/// Takes the forecaster through `events`. For each job that arrives, `see` gets its index and may ask for its forecast.
pub fn replay(
    forecaster: Forecaster,
    trace: &Trace,
    jobs: &[Job],
    events: &[JobEvent],
    mut see: impl FnMut(usize, &dyn Fn() -> Mixture),
) -> Forecaster {
    let (mut live, mut unfinished) = (TraceForecaster::new(forecaster, &trace.declared), FxHashMap::default());
    for &event in events {
        match event {
            JobEvent::Arrives(index) => {
                let pending = live.submit(jobs[index].known);
                see(index, &|| live.forecaster.forecast(&pending));
                unfinished.insert(index, pending);
            }
            JobEvent::Finishes(index) => {
                if let Some(pending) = unfinished.remove(&index) {
                    live.forecaster.finish(&pending, jobs[index].run);
                }
            }
            JobEvent::Pauses(..) | JobEvent::IsForecastAgain(_) => {}
        }
    }
    live.forecaster
}

/// Takes the forecaster through `jobs` as if none had to queue, and shows each job's index and its forecast on arrival.
pub fn replay_unqueued(
    forecaster: Forecaster,
    trace: &Trace,
    jobs: &[Job],
    mut see: impl FnMut(usize, Mixture),
) -> Forecaster {
    replay(forecaster, trace, jobs, &unqueued(trace, jobs), |index, forecast| see(index, forecast()))
}
