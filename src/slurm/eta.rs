//! When the jobs in a live queue will start, and end.

use std::collections::{HashMap, HashSet};

use indicatif::ProgressBar;
use rayon::prelude::*;
use turnaround_core::admission::slurm::{Class, Moving, Request, Site, Submission};
use turnaround_core::error::Result;
use turnaround_core::forecast::Model as Network;
use turnaround_core::time::{DAY, NEVER, Nanos, SECOND};

use super::cluster::{self, ControllerConfig};
use super::queue::{self, QueuedJob};
use crate::analysis::starts::backtest::{self, SAMPLES, had_to_wait};
use crate::analysis::starts::calibration::{Calibration, Interval, of_samples};
use crate::analysis::starts::forecasts::LogForecaster;
use crate::analysis::starts::situation::{HORIZON, Present, Situation};
use crate::protocol::batch::slurm::restarts::states;
use crate::protocol::batch::slurm::site::{FEW_EXACT_STEPS, Model, OwnSite};
use crate::protocol::batch::slurm::submissions::{Submissions, Submitted};
use crate::site::{Config, Downtime};

/// In place of the number of a record.
const NOT_SUBMITTED: u64 = u64::MAX;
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
    const HIDDEN: &str =
        "PrivateData hides the jobs of others from all but Slurm's operators, so these times may be far too early";
    let (now, config, mut warnings) = (cluster::now()?, cluster::config()?, Vec::new());
    let is_hidden = ControllerConfig::read()?.value("PrivateData").split(',').any(|hidden| hidden == "jobs");
    warnings.extend(is_hidden.then(|| HIDDEN.to_owned()));
    let history = cluster::history(now.saturating_sub(HISTORY), false).unwrap_or_else(|cause| {
        warnings.push(format!("run times are guessed from the limits, because {cause}"));
        None
    });
    let mut queue = queue::read(true)?;
    let mut wanted = Vec::from_iter((0..queue.len()).filter(|&index| chosen(&queue[index])));
    wanted.extend(new.is_some().then_some(queue.len()));
    queue.extend(new.map(|job| QueuedJob { submitted: now, eligible: Some(now), record: NOT_SUBMITTED, ..job }));

    let site = history.as_ref().map(|trace| OwnSite::new(trace, &config)).transpose()?;
    let (model, classes) = model_and_classes(&config, site.as_ref().map_or(&[], |site| &site.requests), &queue)?;
    warnings.extend(model.not_modelled.iter().map(|what| format!("not modelled: {what}")));
    let trace = history.unwrap_or_default();
    let past = site
        .map_or(Vec::new(), |site| Submissions::new(&trace, &site, &[], trace.jobs[0].arrival, &trace.jobs, true).all);
    let mut forecaster = LogForecaster::new(&trace, &past, network);
    let calibration = calibrate(&model, &past, queue.len(), &mut forecaster, seed);
    forecaster.advance(NEVER);

    let (order, jobs): (Vec<usize>, _) = present(&queue, &classes, &model, &mut forecaster, now).into_iter().unzip();
    let usage = states(&model, &past, [now]).next().expect("there is a state for each time").usage;
    let down = Downtime { from: 0, to: NEVER, nodes: cluster::nodes_out_of_service()? };
    let mut situation =
        Situation { model: &model, now, usage, outages: vec![down.on(&model.nodes, now + DAY)], jobs, past: &past };
    match_priorities(&mut situation, &Vec::from_iter(order.iter().map(|&index| &queue[index])));

    let places = HashMap::<usize, usize>::from_iter(order.into_iter().zip(0..));
    let asked = Vec::from_iter(wanted.iter().filter_map(|index| places.get(index).copied()));
    let samples = ((WORK / queue.len().max(1)) as u64).clamp(LEAST_SAMPLES, 3 * SAMPLES);
    let futures: Vec<_> = (0..samples).into_par_iter().map(|number| situation.sample(number, seed, &asked)).collect();
    let mut raw =
        (0..asked.len()).map(|job| [0, 1].map(|side| of_samples(futures.iter().map(|future| future[job][side]))));
    let estimates = wanted.iter().map(|&index| {
        let (job, raw) = (&queue[index], classes[index].clone().map(|_| raw.next().unwrap_or_default()));
        Estimate { job: job.clone(), times: raw.and_then(|raw| calibrated(raw, job, &calibration, now)) }
    });
    Ok(Answer { now, estimates: estimates.collect(), samples, warnings })
}

/// The model knows the `past` requests too. A job has a class, or a reason to have no estimate.
fn model_and_classes(
    config: &Config,
    past: &[Request],
    queue: &[QueuedJob],
) -> Result<(Model, Vec<Result<Class, String>>)> {
    let spreaders = HashSet::<&str>::from_iter(past.iter().filter(|one| one.nodes.is_none()).map(|one| &*one.user));
    let request = |job: &QueuedJob| {
        let is_flexible = job.is_flexible.unwrap_or_else(|| spreaders.contains(&*job.request.user));
        // An administrator may have let a running job go on past any limit.
        let limit = if job.start.is_some() { Some(SECOND) } else { job.request.limit };
        Request { nodes: job.request.nodes.filter(|_| !is_flexible), limit, ..job.request.clone() }
    };
    let requests = Vec::from_iter(past.iter().cloned().chain(queue.iter().map(request)));
    let mut description = config.describe()?;
    let Site { passes, priority, .. } = &mut description.site;
    for interval in [&mut passes.interval, &mut passes.backfill.interval, &mut priority.period] {
        *interval = (queue.len() as Nanos * INTERVAL_BY_JOB).max(*interval);
    }
    let model = Model::new(description, &requests, Moving::Unplaced, FEW_EXACT_STEPS);
    let classes = queue.iter().zip(&model.rules.classes[past.len()..]).map(|(job, &class)| match class {
        Ok(class) if job.start.is_some() => Ok(Class { limit: job.limit(), ..class }),
        _ if job.start.is_none() && (job.eligible.is_none() || job.priority == 0) => {
            Err(format!("it is not eligible ({})", job.reason))
        }
        class => class.map_err(|rejection| format!("it is {}", rejection.words())),
    });
    let classes = classes.collect();
    Ok((model, classes))
}

/// On as many of the latest jobs that waited as there is time for.
fn calibrate(
    model: &Model,
    past: &[Submitted],
    queued: usize,
    forecaster: &mut LogForecaster,
    seed: u64,
) -> Calibration {
    let waited =
        Vec::from_iter((0..past.len()).filter(|&index| had_to_wait(&past[index]) && past[index].under(model).is_ok()));
    let count = WORK / SAMPLES as usize / (queued + past.len() / 100).max(20);
    let latest = &waited[waited.len().saturating_sub(count)..];
    backtest::calibration(&backtest::cases(model, past, latest, forecaster, seed, &ProgressBar::hidden()), 0)
}

/// In the order of [`Situation::jobs`], each with its place in the queue.
fn present(
    queue: &[QueuedJob],
    classes: &[Result<Class, String>],
    model: &Model,
    forecaster: &mut LogForecaster,
    now: Nanos,
) -> Vec<(usize, Present)> {
    let mut order =
        Vec::from_iter(classes.iter().enumerate().filter_map(|(index, class)| Some((index, *class.as_ref().ok()?))));
    let key = |job: &QueuedJob| (job.start.is_none(), job.start.and(job.request.nodes), job.eligible, job.number());
    order.sort_by_cached_key(|&(index, _)| key(&queue[index]));
    let mut serials = Vec::from_iter(queue.iter().map(|job| (job.submitted, job.number())));
    serials.sort_unstable();
    let present = order.into_iter().map(|(index, class)| {
        let (job, eligible) = (&queue[index], queue[index].eligible.unwrap_or(now));
        let serial = serials.partition_point(|&other| other < (job.submitted, job.number())) as u32;
        let nodes = model.nodes.named(&job.nodes).ok().filter(|nodes| !nodes.is_clear());
        let (submission, forecast) =
            (Submission { class, serial, eligible }, forecaster.of_other(&job.declared(), eligible));
        (index, Present { submission, forecast, start: job.start, nodes, soft_limit: job.soft_limit })
    });
    present.collect()
}

/// The end moves with the start.
fn calibrated(
    [raw, end]: [Interval; 2],
    job: &QueuedJob,
    calibration: &Calibration,
    now: Nanos,
) -> Result<[Interval; 2], String> {
    if raw[1] >= HORIZON {
        return Err(format!("it is not expected to start within {} days", HORIZON / DAY));
    }
    let earliest = job.eligible.map_or(0, |eligible| eligible.saturating_sub(now));
    let start = if job.start.is_some() { raw } else { calibration.widened(raw, NEVER).map(|time| time.max(earliest)) };
    let end = [0, 1, 2].map(|at| (end[at] - raw[at]).min(job.limit()).saturating_add(start[at]));
    Ok([start, [end[0].min(end[1]), end[1], end[2].max(end[1])]])
}

/// Gives each waiting job the priority that it really has, which takes in nice, site factors and usage from long ago.
fn match_priorities(situation: &mut Situation, jobs: &[&QueuedJob]) {
    let mut emulator = situation.emulator(&vec![NEVER; jobs.len()]);
    let waiting = situation.jobs.iter().filter(|job| job.start.is_none() && job.submission.eligible <= situation.now);
    waiting.for_each(|job| emulator.controller.submit(job.submission, situation.now));
    let priorities = emulator.controller.priorities(situation.now);
    for (place, priority, _) in priorities.into_iter().filter(|&(place, ..)| jobs[place].record != NOT_SUBMITTED) {
        situation.jobs[place].submission.class.bonus += i64::from(jobs[place].priority) - i64::from(priority);
    }
}
