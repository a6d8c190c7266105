//! One job's way through a schedule.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;
use serde::Serialize;
use turnaround_core::engine::Event;
use turnaround_core::error::{Result, fail};
use turnaround_core::forecast::{Bursts, Distribution};
use turnaround_core::policy::Stop;
use turnaround_core::time::{Nanos, seconds};

use super::slices;
use crate::protocol::cpu::fitted::FittedPolicy;
use crate::protocol::cpu::scoring::CpuReplay;
use crate::protocol::experiment::Experiment;

/// Field names are the keys of `--json`.
#[derive(Serialize)]
pub struct Explanation {
    pub policy: String,
    pub job: String,
    pub program: String,
    pub arrival_s: f64,
    pub run_s: f64,
    pub turnaround_s: f64,
    pub wait_s: f64,
    /// As made on its arrival in this schedule.
    pub forecast: Option<Percentiles>,
    pub queues: Vec<Stay>,
    /// The longest first.
    pub waited_for: Vec<Blocker>,
}

#[derive(Serialize)]
pub struct Percentiles {
    pub p10_s: f64,
    pub median_s: f64,
    pub p90_s: f64,
}

#[derive(Serialize)]
pub struct Stay {
    pub queue: Option<usize>,
    pub why: &'static str,
    /// When it first ran there.
    pub from_s: f64,
    pub used_s: f64,
    pub turns: usize,
}

#[derive(Serialize)]
pub struct Blocker {
    pub job: String,
    pub program: String,
    /// Its CPU time while the job was ready, ÷ the CPUs.
    pub wait_s: f64,
}

/// Why a job entered a queue, dropped to it, or rose to it.
fn reasons(replay: &CpuReplay) -> [&'static str; 3] {
    match replay.detail {
        FittedPolicy { table: Some(_), .. } => {
            ["every job enters at the top", "it used up its allotment in the queue above", "a boost"]
        }
        FittedPolicy { dynamic: true, .. } => ["its place among the bursts of its set", "it used up its quantum", ""],
        FittedPolicy { uses_forecasts: true, .. } => [
            "the Gittins rank of its forecast",
            "it outlived a likely end, or a similar job ran long",
            "it neared a likely end, or a similar job was short",
        ],
        _ if replay.name == "multilevel" => ["the queue that it names", "", ""],
        _ => ["the Gittins rank of any new job", "it outlived a likely end", "it neared a likely end"],
    }
}

pub fn explain(replay: &CpuReplay, experiment: &Experiment, name: &str) -> Result<Explanation> {
    let (trace, jobs, fitted) = (experiment.trace, &experiment.scored.jobs, &replay.detail);
    let Some(chosen) = jobs.iter().position(|job| trace.name_of(job) == name) else {
        let first = trace.name_of(&jobs[0]);
        fail!("{}: no job that is replayed is named `{name}`; the first is `{first}`", trace.source)
    };
    let mut feed = fitted.uses_forecasts.then(|| experiment.feed_of(fitted.on_histogram)).transpose()?;
    let (mut forecast, mut queues, mut waits) = (None, Vec::<Stay>::new(), Vec::<Range<Nanos>>::new());
    let (mut arrival, mut ready_since, mut slots) = (0, 0, FxHashMap::default());
    slices::events(fitted, experiment, |now, event| match event {
        Event::Arrived { job } if !slots.contains_key(&chosen) => {
            forecast = feed.as_mut().map(|feed| feed.arrive(slots.len(), jobs[job].known));
            slots.insert(job, slots.len());
            (arrival, ready_since) = (now, now);
        }
        Event::Woke { job } if job == chosen => ready_since = now,
        Event::Stopped { job, from, place, .. } if job == chosen && from < now => {
            waits.push(ready_since..from);
            ready_since = now;
            let (queue, before) = (place.map(|place| place.queue), queues.last().map(|stay| stay.queue));
            if before != Some(queue) {
                let reason = before.map_or(0, |before| if queue > before { 1 } else { 2 });
                let why = if queue.is_some() { reasons(replay)[reason] } else { "the policy has one queue" };
                queues.push(Stay { queue, why, from_s: seconds(from), used_s: 0.0, turns: 0 });
            }
            let last = queues.len() - 1;
            queues[last].used_s += seconds(now - from);
            queues[last].turns +=
                usize::from(queues[last].turns == 0 || waits.last().is_some_and(|wait| !wait.is_empty()));
        }
        Event::Stopped { job, why: Stop::Finished, .. } if !slots.contains_key(&chosen) => {
            feed.iter_mut().for_each(|feed| feed.finished(slots[&job], jobs[job].run))
        }
        _ => {}
    })?;

    let mut blockers = BTreeMap::<usize, Nanos>::new();
    slices::for_each_slice(fitted, experiment, |slice| {
        let met = waits[waits.partition_point(|wait| wait.end <= slice.from)..]
            .iter()
            .take_while(|wait| wait.start < slice.to);
        if let overlap @ 1.. = met.map(|wait| wait.end.min(slice.to) - wait.start.max(slice.from)).sum() {
            *blockers.entry(slice.job).or_default() += overlap;
        }
    })?;
    let mut blockers = Vec::from_iter(blockers);
    blockers.sort_by_key(|&(_, time)| std::cmp::Reverse(time));
    let program = |job: usize| trace.declared_by(&jobs[job]).program.clone();
    let blocker = |(job, time): (usize, Nanos)| Blocker {
        job: trace.name_of(&jobs[job]).into_owned(),
        program: program(job),
        wait_s: seconds(time) / experiment.setup.machine.cpus as f64,
    };
    let calibrated = if fitted.uses_forecasts {
        experiment.predictor_or_histogram(fitted.on_histogram)?.interval
    } else {
        [0.1, 0.9]
    };
    Ok(Explanation {
        policy: replay.label.clone(),
        job: name.to_owned(),
        program: program(chosen),
        arrival_s: seconds(arrival),
        run_s: seconds(jobs[chosen].run),
        turnaround_s: seconds(replay.outcome.turnarounds[chosen]),
        wait_s: seconds(waits.iter().map(|wait| wait.end - wait.start).sum()),
        forecast: forecast.map(|forecast| {
            let [low, high] = forecast.interval(calibrated);
            let [p10_s, median_s, p90_s] = [low, 0.5, high].map(|share| seconds(forecast.quantile(share)));
            Percentiles { p10_s, median_s, p90_s }
        }),
        queues,
        waited_for: blockers.into_iter().map(blocker).collect(),
    })
}
