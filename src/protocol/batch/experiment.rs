//! A cluster's jobs, split and ready for replays.

use indicatif::ProgressBar;
use ndarray::Array1;
use turnaround_core::admission::{Admission, ResourceRequest, Scale};
use turnaround_core::engine::{Job, batch};
use turnaround_core::error::{Error, Result};
use turnaround_core::forecast::Distribution;
use turnaround_core::metrics::quantile;
use turnaround_core::oracle::JobView;
use turnaround_core::time::{HOUR, MINUTE, NEVER, Nanos, SECOND};

use super::cluster::Cluster;
use super::parameters::Parameters;
use crate::protocol::experiment::{Experiment, Setup};
use crate::protocol::predictor::Supplied;
use crate::protocol::split::Split;
use crate::protocol::workload::{Arrivals, Workload};
use crate::saved::taylor::SavedStates;

/// Bounded slowdown counts no job as shorter than this.
pub const SHORTEST: Nanos = 10 * SECOND;

/// Jobs, and what each asks for.
#[derive(Default)]
pub struct BatchJobs {
    pub jobs: Vec<Job>,
    pub requests: Vec<ResourceRequest>,
}

pub struct BatchExperiment<'a> {
    pub cluster: &'a Cluster,
    pub base: Experiment<'a>,
    pub parameters: &'a Parameters,
    pub saved: &'a SavedStates,
    pub scored: BatchJobs,
    pub scale: Scale,
    /// Why some jobs have no estimate, if so.
    pub no_estimates: Option<Error>,
    /// How many jobs have a forecast as their estimate.
    pub forecast_estimates: usize,
    /// The load of the resource, as asked for.
    load: Option<f64>,
}

impl<'a> BatchExperiment<'a> {
    pub fn new(
        cluster: &'a Cluster,
        setup: Setup,
        supplied: Option<Supplied<'a>>,
        (parameters, saved): (&'a Parameters, &'a SavedStates),
        progress: ProgressBar,
    ) -> Result<Self> {
        let split = Split::new(&cluster.trace, if cluster.synthetic.is_some() { 0.0 } else { setup.holdout });
        let load = setup.load.map(|load| as_one_cpu(cluster, &split.scored, load));
        let mut base = Experiment::with_split(&cluster.trace, split, Setup { load, ..setup }, supplied)?;
        base.progress = progress;
        let (scored, scale) = Default::default();
        let mut experiment = Self {
            cluster,
            base,
            parameters,
            saved,
            scored,
            scale,
            no_estimates: None,
            forecast_estimates: 0,
            load: setup.load,
        };
        let jobs = experiment.base.scored.jobs.to_vec();
        experiment.scored = match experiment.with_requests(jobs.clone()) {
            Err(Error::Refused(why)) => {
                experiment.no_estimates =
                    Some(Error::Refused(format!("jobs request no time, so a forecast must stand in; {why}")));
                experiment.with_estimates(jobs, |_| NEVER)
            }
            scored => scored?,
        };
        experiment.forecast_estimates = experiment
            .scored
            .jobs
            .iter()
            .filter(|job| experiment.no_estimates.is_none() && cluster.requested(job).is_none())
            .count();
        let from_training = cluster.synthetic.is_none() && !experiment.base.split.training.is_empty();
        experiment.scale = if from_training {
            experiment.scale_of(&experiment.tuning_jobs()?)
        } else {
            experiment.scale_of(&experiment.scored)
        };
        Ok(experiment)
    }

    fn with_requests(&self, jobs: Vec<Job>) -> Result<BatchJobs> {
        if jobs.iter().all(|job| self.cluster.requested(job).is_some()) {
            return Ok(self.with_estimates(jobs, |_| NEVER));
        }
        let predictor = self.base.predictor()?;
        let forecasts = predictor.forecasts(self.base.trace, &jobs);
        Ok(self.with_estimates(jobs, |job| {
            forecasts[job.known.row as usize].as_ref().unwrap_or(&predictor.fallback).quantile(0.5)
        }))
    }

    fn with_estimates(&self, jobs: Vec<Job>, forecast: impl Fn(&Job) -> Nanos) -> BatchJobs {
        let request = |(id, job): (usize, &Job)| {
            let estimate = self.cluster.requested(job).unwrap_or_else(|| forecast(job));
            ResourceRequest {
                id,
                submitted: job.arrival,
                need: self.cluster.need(job),
                estimate,
                limit: self.cluster.limit(job),
            }
        };
        BatchJobs { requests: jobs.iter().enumerate().map(request).collect(), jobs }
    }

    /// What policies are tuned on: the latest training jobs, or another draw of made-up ones.
    pub fn tuning_jobs(&self) -> Result<BatchJobs> {
        const MOST: usize = 30_000;
        let seed = !self.base.setup.seed;
        if self.cluster.synthetic.is_some() {
            let other = Cluster::synthetic(self.parameters, Some(self.cluster.capacity.amount), seed)?;
            let mut batch_jobs = BatchExperiment::new(
                &other,
                self.base.setup,
                None,
                (self.parameters, self.saved),
                ProgressBar::hidden(),
            )?
            .scored;
            batch_jobs.jobs.truncate(MOST);
            return Ok(batch_jobs);
        }
        let training = self.base.training("use --holdout 0.3 on 50 jobs or more")?;
        let latest = &training[training.len().saturating_sub(MOST)..];
        let load = self.load.map(|load| as_one_cpu(self.cluster, latest, load));
        let arrivals = Arrivals::choose(self.cluster.trace.has_arrivals(), load, None);
        self.with_requests(Workload::new(latest.into(), arrivals, 1, seed)?.jobs.into_owned())
    }

    pub fn require_estimates(&self) -> Result<()> {
        self.no_estimates.clone().map_or(Ok(()), Err)
    }

    pub fn starts(&self, policy: &mut impl Admission<Sees: JobView>, batch_jobs: &BatchJobs) -> Result<Vec<Nanos>> {
        batch::replay(policy, &batch_jobs.jobs, &batch_jobs.requests, self.cluster.capacity)
    }

    /// From what the jobs ask for, which holds no run time.
    fn scale_of(&self, batch_jobs: &BatchJobs) -> Scale {
        let (mut amounts, mut estimates): (Vec<u64>, Vec<Nanos>) =
            batch_jobs.requests.iter().map(|request| (request.need.amount, request.estimate)).unzip();
        let scale = match &self.cluster.synthetic {
            Some((rules, _)) => {
                let most = rules
                    .classes
                    .iter()
                    .fold([1; 2], |most, class| [most[0].max(class.storage[1]), most[1].max(class.minutes[1])]);
                let (most_amount, most_estimate) = (u64::from(most[0]), u64::from(most[1]) * MINUTE);
                Scale { most_amount, most_estimate, large: most_amount / 2, long: most_estimate / 2, period: HOUR }
            }
            None => {
                let span = batch_jobs.jobs[batch_jobs.jobs.len() - 1].arrival - batch_jobs.jobs[0].arrival;
                let long = quantile(&mut estimates, 50);
                Scale {
                    most_amount: quantile(&mut amounts, 99),
                    most_estimate: quantile(&mut estimates, 99),
                    large: quantile(&mut amounts, 50),
                    long,
                    // Eight jobs arrive in Taylor's hour.
                    period: if span > 0 {
                        (span / batch_jobs.jobs.len() as u64).saturating_mul(8).max(1)
                    } else {
                        long
                    },
                }
            }
        };
        let long = self.parameters.long.map_or(scale.long, |minutes| (minutes * MINUTE as f64) as Nanos);
        Scale { large: self.parameters.large.unwrap_or(scale.large), long, ..scale }
    }

    /// Slowdown that is bounded at ten seconds says nothing of shorter jobs, and Taylor's measure is time.
    pub fn judges_slowdown(&self) -> bool {
        self.cluster.synthetic.is_none() && self.base.mean_run() > 10.0 * SHORTEST as f64
    }

    /// For each job, what policies are judged by: its bounded slowdown, or its turnaround in seconds.
    pub fn costs(&self, jobs: &[Job], starts: &[Nanos]) -> Array1<f64> {
        let by_slowdown = self.judges_slowdown();
        let cost = |(job, start): (&Job, &Nanos)| match by_slowdown {
            true => bounded_slowdown(start - job.arrival, job.run),
            false => (start - job.arrival + job.run) as f64 / SECOND as f64,
        };
        jobs.iter().zip(starts).map(cost).collect()
    }

    /// The share of the machine that the scored jobs would fill between their first arrival and their last.
    pub fn offered_load(&self) -> Option<f64> {
        self.base.offered_load().map(|load| load / as_one_cpu(self.cluster, &self.scored.jobs, 1.0))
    }
}

pub fn bounded_slowdown(wait: Nanos, run: Nanos) -> f64 {
    ((wait as f64 + run as f64) / run.max(SHORTEST) as f64).max(1.0)
}

/// Size × run time, summed.
pub fn work(cluster: &Cluster, jobs: &[Job]) -> f64 {
    jobs.iter().map(|job| cluster.need(job).amount as f64 * job.run as f64).sum()
}

/// The load on one CPU of jobs that put `load` on the machine.
fn as_one_cpu(cluster: &Cluster, jobs: &[Job], load: f64) -> f64 {
    load * cluster.capacity.amount as f64 * jobs.iter().map(|job| job.run as f64).sum::<f64>() / work(cluster, jobs)
}
