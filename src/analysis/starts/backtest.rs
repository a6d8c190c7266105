//! Forecasts of starts for the jobs of a log, each made at the job's arrival from what was known then.

use indicatif::ProgressBar;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;
use turnaround_core::engine::slurm::Outage;
use turnaround_core::error::{Result, fail};
use turnaround_core::forecast::Model as Network;
use turnaround_core::time::{HOUR, Nanos, seconds};

use super::calibration::{Calibration, Interval, LEAST_WAIT, of_samples};
use super::forecasts::LogForecaster;
use super::situation::{Present, Situation};
use crate::protocol::batch::cluster::Cluster;
use crate::protocol::batch::slurm::restarts::{RecordedState, states};
use crate::protocol::batch::slurm::site::Model;
use crate::protocol::batch::slurm::submissions::{Submissions, Submitted};
use crate::protocol::split::Split;

pub const SAMPLES: u64 = 20;
/// So many situations are in memory at once.
const CHUNK: usize = 64;
const RECENT_WAITS: usize = 10;

/// A job that had to wait, with the raw interval of each of the [`PREDICTORS`].
pub struct Case {
    job: usize,
    arrival: Nanos,
    wait: Nanos,
    raw: [Interval; 3],
}

const PREDICTORS: [&str; 3] = ["forecast", "requests", "recent waits"];

/// Field names are the keys of `--json`.
#[derive(Serialize)]
pub struct Accuracy {
    pub predictor: &'static str,
    pub jobs: usize,
    pub mean_error_s: f64,
    pub median_error_s: f64,
    /// Of the 80% interval.
    pub coverage: f64,
    pub median_width_s: f64,
}

pub fn had_to_wait(job: &Submitted) -> bool {
    job.known.is_some() && job.recorded_start.is_some_and(|start| start - job.eligible >= LEAST_WAIT)
}

/// Nobody knows of an outage before it begins, or when it will end: it is taken to last as long again.
fn known_outages(model: &Model, now: Nanos) -> Vec<Outage> {
    let current = model.outages.iter().filter(|outage| (outage.from..outage.to).contains(&now));
    current.map(|outage| Outage { to: now.saturating_add((now - outage.from).max(HOUR)), ..outage.clone() }).collect()
}

/// With the place of the job that has just come. Those that came after it in that instant are left out.
fn situation<'a>(
    model: &'a Model,
    jobs: &'a [Submitted<'a>],
    state: RecordedState,
    newest: usize,
    forecaster: &LogForecaster,
) -> (Situation<'a>, usize) {
    let now = state.now;
    let (running, mut waiting) = state.running_and_waiting(model, jobs);
    waiting.extend(state.next..=newest);
    let all = running.into_iter().map(|(index, start, nodes)| (index, Some(start), nodes));
    let present =
        all.chain(waiting.into_iter().map(|index| (index, None, None))).filter_map(|(index, start, nodes)| {
            let submission = jobs[index].under(model).ok()?.submission;
            let forecast = forecaster.of_job(index);
            Some(Present { submission, forecast, start, nodes, soft_limit: None })
        });
    let (present, outages) = (Vec::from_iter(present), known_outages(model, now));
    let place = present.len() - 1;
    (Situation { model, now, usage: state.usage, outages, jobs: present, past: &jobs[..state.next] }, place)
}

/// For each of the `chosen` jobs, the last waits of its user, or else of all, that were known at its arrival.
fn recent_waits(model: &Model, jobs: &[Submitted], chosen: &[usize]) -> Vec<Interval> {
    let user = |job: &Submitted| model.rules.classes[job.request].ok().map(|class| model.rules.lanes[class.lane].user);
    let mut starts = Vec::from_iter(jobs.iter().filter_map(|job| Some((job.recorded_start?, job))));
    starts.sort_by_key(|&(start, _)| std::cmp::Reverse(start));
    let mut waits = FxHashMap::<Option<usize>, Vec<Nanos>>::default();
    let interval = |&index: &usize| {
        while let Some((start, job)) = starts.pop_if(|(start, _)| *start < jobs[index].eligible) {
            [user(job), None].into_iter().for_each(|group| waits.entry(group).or_default().push(start - job.eligible));
        }
        let known = waits.get(&user(&jobs[index])).or(waits.get(&None));
        known.map_or([0; 3], |waits| of_samples(waits.iter().rev().take(RECENT_WAITS).copied()))
    };
    chosen.iter().map(interval).collect()
}

/// `chosen` are rising indices of jobs that [`had_to_wait`].
pub fn cases(
    model: &Model,
    jobs: &[Submitted],
    chosen: &[usize],
    forecaster: &mut LogForecaster,
    seed: u64,
    progress: &ProgressBar,
) -> Vec<Case> {
    let recent = recent_waits(model, jobs, chosen);
    let mut states = states(model, jobs, chosen.iter().map(|&index| jobs[index].eligible)).zip(chosen).zip(recent);
    let mut cases = Vec::new();
    while cases.len() < chosen.len() {
        let chunk = states.by_ref().take(CHUNK).map(|((state, &index), recent)| {
            forecaster.advance(state.now);
            (situation(model, jobs, state, index, forecaster), index, recent)
        });
        cases.par_extend(Vec::from_iter(chunk).into_par_iter().with_max_len(1).map(
            |((situation, place), job, recent)| {
                let forecast = of_samples((0..SAMPLES).map(|number| situation.sample(number, seed, &[place])[0][0]));
                let (arrival, by_requests) = (situation.now, situation.by_requests(&[place])[0][0]);
                progress.inc(1);
                let wait = jobs[job].recorded_start.map_or(0, |start| start - arrival);
                Case { job, arrival, wait, raw: [forecast, [by_requests; 3], recent] }
            },
        ));
    }
    cases
}

/// `predictor` is a place among the [`PREDICTORS`], of which the forecast has the first.
pub fn calibration(cases: &[Case], predictor: usize) -> Calibration {
    Calibration::new(cases.iter().map(|case| (case.arrival + case.wait, case.raw[predictor], case.wait)))
}

/// On the cases of scored jobs, of which there is at least one.
fn accuracy(cases: &[Case], jobs: &[Submitted]) -> Vec<Accuracy> {
    let of = |(place, predictor): (usize, &'static str)| {
        let calibration = calibration(cases, place);
        let scored = cases.iter().filter(|case| jobs[case.job].scored.is_some());
        let found = Vec::from_iter(scored.map(|case| (calibration.widened(case.raw[place], case.arrival), case.wait)));
        let errors = || found.iter().map(|([_, median, _], wait)| median.abs_diff(*wait));
        let held = found.iter().filter(|([low, _, high], wait)| (low..=high).contains(&wait)).count();
        Accuracy {
            predictor,
            jobs: found.len(),
            mean_error_s: errors().map(seconds).sum::<f64>() / found.len() as f64,
            median_error_s: seconds(of_samples(errors())[1]),
            coverage: held as f64 / found.len() as f64,
            median_width_s: seconds(of_samples(found.iter().map(|([low, _, high], _)| high - low))[1]),
        }
    };
    PREDICTORS.into_iter().enumerate().map(of).collect()
}

pub struct Backtest {
    pub holdout: f64,
    /// The starts are those of the replay of `slurm`.
    pub is_emulated: bool,
    pub max_jobs: usize,
    pub seed: u64,
}

pub struct Findings {
    pub scored: usize,
    pub waited: usize,
    pub is_emulated: bool,
    pub accuracy: Vec<Accuracy>,
}

impl Backtest {
    /// The cluster has a site.
    pub fn run(
        &self,
        cluster: &Cluster,
        network: Option<&Network>,
        progress: impl Fn(usize) -> ProgressBar,
    ) -> Result<Findings> {
        const CALIBRATING_JOBS: usize = 150;
        let (trace, site) = (&cluster.trace, cluster.site.as_ref().expect("it is a cluster of a site"));
        let mut submissions = Submissions::new(trace, site, &[], trace.jobs[0].arrival, &trace.jobs, true);
        if self.is_emulated {
            let starts = submissions.replay(&site.model, None, |job| job)?.starts;
            submissions.all.retain(|job| job.scored.is_some());
            submissions
                .all
                .iter_mut()
                .zip(starts)
                .for_each(|(job, start)| (job.recorded_start, job.detail) = (Some(start), None));
        }
        let (mut jobs, split) = (submissions.all, Split::new(trace, self.holdout));
        let earlier = if split.has_earlier_jobs(trace) { split.training.len() } else { 0 };
        jobs.iter_mut().for_each(|job| job.scored = job.scored.filter(|&place| place as usize >= earlier));
        let waited = (0..jobs.len()).filter(|&index| had_to_wait(&jobs[index]));
        let (scored, calibrating): (Vec<usize>, Vec<usize>) = waited.partition(|&index| jobs[index].scored.is_some());
        if scored.is_empty() {
            fail!("{}: no scored job has a recorded wait of a minute or more; try --emulated", trace.source);
        }
        let step = scored.len().div_ceil(self.max_jobs);
        let mut chosen = Vec::from_iter(calibrating.into_iter().rev().step_by(step).take(CALIBRATING_JOBS).rev());
        chosen.extend(scored.iter().step_by(step));
        let (model, progress) = (site.for_many_replays()?, progress(chosen.len()));
        let cases = cases(&model, &jobs, &chosen, &mut LogForecaster::new(trace, &jobs, network), self.seed, &progress);
        progress.finish_and_clear();
        let (waited, is_emulated) = (scored.len(), self.is_emulated);
        Ok(Findings { scored: trace.jobs.len() - earlier, waited, is_emulated, accuracy: accuracy(&cases, &jobs) })
    }
}
