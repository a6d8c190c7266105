//! When the jobs in a live queue will start, and end.

use std::collections::HashSet;

use indicatif::ProgressBar;
use rayon::prelude::*;
use turnaround_core::admission::slurm::{Moving, Request, Submission, Usage};
use turnaround_core::engine::slurm::SlurmJob;
use turnaround_core::error::Result;
use turnaround_core::forecast::Model as Network;
use turnaround_core::time::{DAY, NEVER, Nanos, SECOND};

use super::cluster::{self, ControllerConfig};
use super::queue::{self, QueuedJob};
use crate::analysis::starts::backtest::{self, SAMPLES, had_to_wait};
use crate::analysis::starts::calibration::{Interval, of_samples};
use crate::analysis::starts::forecasts::LogForecaster;
use crate::analysis::starts::situation::{HORIZON, Present, Situation};
use crate::protocol::batch::slurm::restarts::states;
use crate::protocol::batch::slurm::site::{FEW_EXACT_STEPS, Model, OwnSite};
use crate::protocol::batch::slurm::submissions::Submissions;
use crate::site::Downtime;
use crate::trace::Trace;

const HISTORY: Nanos = 10 * DAY;
/// The replays of one answer have about this many jobs together, and so have those that calibrate it.
const WORK: usize = 40_000;
const LEAST_SAMPLES: u64 = 8;
/// A long queue has long waits, so its passes may be this far apart for each of its jobs.
const INTERVAL_BY_JOB: Nanos = SECOND / 10;

pub struct Estimate {
    pub job: QueuedJob,
    /// From now: its start and its end. Or why there is no estimate.
    pub times: Result<[Interval; 2], String>,
}

pub struct Answer {
    pub now: Nanos,
    pub estimates: Vec<Estimate>,
    pub samples: u64,
    pub warnings: Vec<String>,
}

/// For the jobs of the queue that are `chosen`, and for a job that would be submitted now.
pub fn estimate(
    chosen: impl Fn(&QueuedJob) -> bool,
    new: Option<QueuedJob>,
    network: Option<&Network>,
    seed: u64,
) -> Result<Answer> {
    let (now, config, mut warnings) = (cluster::now()?, cluster::config()?, Vec::new());
    if ControllerConfig::read()?.value("PrivateData").split(',').any(|hidden| hidden == "jobs") {
        warnings.push(
            "PrivateData hides the jobs of others from all but Slurm's operators, so these times may be far too early"
                .to_owned(),
        );
    }
    let history = cluster::history(now.saturating_sub(HISTORY), false).unwrap_or_else(|cause| {
        warnings.push(format!("run times are guessed from the limits, because {cause}"));
        None
    });
    let mut queue = queue::read(true)?;
    let mut wanted = Vec::from_iter((0..queue.len()).filter(|&index| chosen(&queue[index])));
    wanted.extend(new.is_some().then_some(queue.len()));
    queue.extend(new.map(|job| QueuedJob { submitted: now, eligible: Some(now), record: u64::MAX, ..job }));

    let site = history.as_ref().map(|trace| OwnSite::new(trace, &config)).transpose()?;
    let mut requests = site.as_ref().map_or(Vec::new(), |site| site.requests.clone());
    let (first, spreaders) = (
        requests.len(),
        HashSet::<String>::from_iter(requests.iter().filter(|one| one.nodes.is_none()).map(|one| one.user.clone())),
    );
    requests.extend(queue.iter().map(|job| {
        let is_flexible = job.is_flexible.unwrap_or_else(|| spreaders.contains(&job.request.user));
        Request { nodes: job.request.nodes.filter(|_| !is_flexible), ..job.request.clone() }
    }));
    let (mut description, least_interval) = (config.describe()?, queue.len() as Nanos * INTERVAL_BY_JOB);
    let (passes, period) = (&mut description.site.passes, &mut description.site.priority.period);
    [&mut passes.interval, &mut passes.backfill.interval, period]
        .into_iter()
        .for_each(|time| *time = least_interval.max(*time));
    let model = Model::new(description, &requests, Moving::Unplaced, FEW_EXACT_STEPS);
    warnings.extend(
        (!model.not_modelled.is_empty())
            .then(|| format!("not modelled: {}", Vec::from_iter(model.not_modelled.iter().cloned()).join("; "))),
    );

    let log = history.as_ref().zip(site.as_ref());
    let past = log.map_or(Vec::new(), |(trace, site)| {
        Submissions::new(trace, site, &[], trace.jobs[0].arrival, &trace.jobs, true).all
    });
    let no_jobs = Trace::default();
    let mut forecaster = LogForecaster::new(history.as_ref().unwrap_or(&no_jobs), &past, network);
    let waited =
        Vec::from_iter((0..past.len()).filter(|&index| had_to_wait(&past[index]) && past[index].under(&model).is_ok()));
    let count = WORK / SAMPLES as usize / (queue.len() + past.len() / 100).max(20);
    let latest = &waited[waited.len().saturating_sub(count)..];
    let calibration = backtest::calibration(
        &backtest::cases(&model, &past, latest, &mut forecaster, seed, &ProgressBar::hidden()),
        0,
    );
    forecaster.advance(NEVER);

    let reason = |index: usize| match (&queue[index], model.rules.classes[first + index]) {
        (job, _) if job.start.is_none() && (job.eligible.is_none() || job.priority == 0) => {
            Err(format!("it is not eligible ({})", job.reason))
        }
        (_, Err(rejection)) => Err(format!("it is {}", rejection.words())),
        (_, Ok(class)) => Ok(class),
    };
    let mut order = Vec::from_iter((0..queue.len()).filter_map(|index| Some((index, reason(index).ok()?))));
    order.sort_by_key(|&(index, _)| {
        (
            queue[index].start.is_none(),
            queue[index].start.map(|_| queue[index].request.nodes),
            queue[index].eligible,
            queue[index].number(),
        )
    });
    let mut serials = Vec::from_iter(queue.iter().map(|job| (job.submitted, job.number())));
    serials.sort_unstable();
    let present = order.iter().map(|&(index, class)| {
        let (job, eligible) = (&queue[index], queue[index].eligible.unwrap_or(now));
        let serial = serials.partition_point(|&other| other < (job.submitted, job.number())) as u32;
        let forecast = forecaster.of_other(&job.declared(), eligible);
        let nodes = model.nodes.named(&job.nodes).ok().filter(|nodes| !nodes.is_clear());
        let submission = Submission { class, serial, eligible };
        Present { submission, forecast, start: job.start, nodes, soft_limit: job.soft_limit }
    });
    let site = &model.rules.site;
    let usage = states(&model, &past, [now])
        .next()
        .map_or_else(|| Usage::new(&site.accounts, &site.priority), |state| state.usage);
    let down = Downtime { from: 0, to: NEVER, nodes: cluster::nodes_out_of_service()? };
    let outages = vec![down.on(&model.nodes, now + DAY)];
    let mut situation = Situation { model: &model, now, usage, outages, jobs: present.collect(), past: &past };
    match_priorities(&mut situation, &Vec::from_iter(order.iter().map(|&(index, _)| &queue[index])));

    let mut places = vec![None; queue.len()];
    order.iter().enumerate().for_each(|(place, &(index, _))| places[index] = Some(place));
    let asked = Vec::from_iter(wanted.iter().filter_map(|&index| places[index]));
    let samples = ((WORK / queue.len().max(1)) as u64).clamp(LEAST_SAMPLES, 3 * SAMPLES);
    let futures: Vec<_> = (0..samples).into_par_iter().map(|number| situation.sample(number, seed, &asked)).collect();
    let mut column = 0..;
    let estimate = |&index: &usize| {
        let times = reason(index).and_then(|class| {
            let column = column.next().unwrap_or(0);
            let [raw, end] = [0, 1].map(|side| of_samples(futures.iter().map(|future| future[column][side])));
            if raw[1] >= HORIZON {
                return Err(format!("it is not expected to start within {} days", HORIZON / DAY));
            }
            let earliest = queue[index].eligible.map_or(0, |eligible| eligible.saturating_sub(now));
            let start = if queue[index].start.is_some() {
                raw
            } else {
                calibration.widened(raw, NEVER).map(|time| time.max(earliest))
            };
            let end = [0, 1, 2].map(|at| (end[at] - raw[at]).min(class.limit).saturating_add(start[at]));
            Ok([start, [end[0].min(end[1]), end[1], end[2].max(end[1])]])
        });
        Estimate { job: queue[index].clone(), times }
    };
    Ok(Answer { now, estimates: wanted.iter().map(estimate).collect(), samples, warnings })
}

/// Gives each waiting job the priority that it really has, which takes in nice, site factors and usage from long ago.
fn match_priorities(situation: &mut Situation, jobs: &[&QueuedJob]) {
    let mut emulator = situation.emulator(&vec![NEVER; jobs.len()]);
    let waiting = situation.jobs.iter().filter(|job| job.start.is_none() && job.submission.eligible <= situation.now);
    waiting
        .map(|job| SlurmJob::new(job.submission, 0))
        .for_each(|job| emulator.controller.submit(job.submission, situation.now));
    let priorities = emulator.controller.priorities(situation.now);
    for (place, priority, _) in priorities.into_iter().filter(|&(place, ..)| jobs[place].record != u64::MAX) {
        situation.jobs[place].submission.class.bonus += i64::from(jobs[place].priority) - i64::from(priority);
    }
}
