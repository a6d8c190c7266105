//! A cluster's jobs, split and ready for replays.

use std::sync::OnceLock;

use indicatif::ProgressBar;
use ndarray::Array1;
use turnaround_core::admission::{Admission, Scale};
use turnaround_core::engine::{Inherited, Job, batch};
use turnaround_core::error::{Error, Result};
use turnaround_core::forecast::Distribution;
use turnaround_core::oracle::JobView;
use turnaround_core::time::{Nanos, SECOND};

use super::cluster::Cluster;
use super::earlier::EarlierJobs;
use super::parameters::Parameters;
use super::requests::{BatchJobs, default_estimate};
use super::slurm::fidelity::Waits;
use super::slurm::site::OwnSite;
use super::slurm::submissions::{Starts, Submissions};
use crate::protocol::experiment::{Experiment, NEEDS_HOLDOUT, Setup};
use crate::protocol::predictor::Supplied;
use crate::protocol::split::Split;
use crate::protocol::workload::{Arrivals, Workload};
use crate::saved::taylor::SavedStates;

/// Bounded slowdown counts no job as shorter than this.
pub const SHORTEST: Nanos = 10 * SECOND;

#[derive(Clone, Copy)]
pub struct BatchSettings<'a> {
    pub parameters: &'a Parameters,
    pub saved: &'a SavedStates,
    /// The scored jobs find the machine empty.
    pub cold_start: bool,
}

pub struct BatchExperiment<'a> {
    pub cluster: &'a Cluster,
    pub base: Experiment<'a>,
    pub settings: BatchSettings<'a>,
    /// A job without a request has the default estimate.
    pub scored: BatchJobs,
    pub default_estimate: Nanos,
    pub scale: Scale,
    /// `None` at a cold start.
    earlier: Option<EarlierJobs>,
    with_forecasts: OnceLock<Option<(BatchJobs, Scale)>>,
    /// The load of the resource, as asked for.
    load: Option<f64>,
    submissions: OnceLock<Submissions<'a>>,
    own_slurm: OnceLock<Result<Starts>>,
}

impl<'a> BatchExperiment<'a> {
    pub fn new(
        cluster: &'a Cluster,
        setup: Setup,
        supplied: Option<Supplied<'a>>,
        settings: BatchSettings<'a>,
        progress: ProgressBar,
    ) -> Result<Self> {
        let split = Split::new(&cluster.trace, if cluster.synthetic.is_some() { 0.0 } else { setup.holdout });
        let default_estimate = default_estimate(cluster, &split);
        let starts_warm = !settings.cold_start && split.has_earlier_jobs(&cluster.trace);
        let earlier =
            starts_warm.then(|| EarlierJobs::replay(cluster, &split, setup.load, default_estimate)).transpose()?;
        let load = setup.load.map(|load| cluster.as_one_cpu(&split.scored, load));
        let mut base = Experiment::with_split(&cluster.trace, split, Setup { load, ..setup }, supplied)?;
        base.progress = progress;
        let scored = BatchJobs::new(cluster, base.scored.jobs.to_vec(), |_| default_estimate);
        let (scale, with_forecasts, submissions, own_slurm) = Default::default();
        let mut experiment = Self {
            cluster,
            base,
            settings,
            scored,
            default_estimate,
            scale,
            earlier,
            with_forecasts,
            load: setup.load,
            submissions,
            own_slurm,
        };
        experiment.scale = experiment.scale_for(&experiment.scored)?;
        Ok(experiment)
    }

    /// Of the training jobs, whose run times are known; or else of what the `scored` ones ask for.
    fn scale_for(&self, scored: &BatchJobs) -> Result<Scale> {
        let (cluster, parameters) = (self.cluster, self.settings.parameters);
        if self.base.split.training.is_empty() {
            return Ok(scored.scale(cluster, parameters));
        }
        Ok(BatchJobs::new(cluster, self.tuning_jobs()?.jobs, |job| job.run).scale(cluster, parameters))
    }

    pub fn jobs_without_request(&self) -> usize {
        self.scored.jobs.iter().filter(|job| self.cluster.requested(job).is_none()).count()
    }

    /// The scored jobs with a forecast's median for each missing request; `None` if none is missing, or can be forecast.
    pub fn with_forecasts(&self) -> Option<&(BatchJobs, Scale)> {
        let estimate = || {
            let predictor = (self.jobs_without_request() > 0).then(|| self.base.predictor().ok())??;
            let forecasts = predictor.forecasts(self.base.trace, &self.scored.jobs);
            let jobs = BatchJobs::new(self.cluster, self.scored.jobs.clone(), |job| {
                forecasts[job.known.row as usize].as_ref().unwrap_or(&predictor.fallback).quantile(0.5)
            });
            self.scale_for(&jobs).ok().map(|scale| (jobs, scale))
        };
        self.with_forecasts.get_or_init(estimate).as_ref()
    }

    /// What policies are tuned on: the latest training jobs, or another draw of made-up ones.
    pub fn tuning_jobs(&self) -> Result<BatchJobs> {
        const MOST: usize = 30_000;
        let (cluster, seed) = (self.cluster, !self.base.setup.seed);
        if cluster.synthetic.is_some() {
            let other = Cluster::synthetic(self.settings.parameters, Some(cluster.capacity.amount), seed)?;
            let jobs = other.trace.jobs.iter().take(MOST).copied().collect();
            return Ok(BatchJobs::new(&other, jobs, |_| self.default_estimate));
        }
        let training = self.base.training(NEEDS_HOLDOUT)?;
        let latest = &training[training.len().saturating_sub(MOST)..];
        let load = self.load.map(|load| cluster.as_one_cpu(latest, load));
        let arrivals = Arrivals::choose(cluster.trace.has_arrivals(), load, None);
        let jobs = Workload::new(latest.into(), arrivals, 1, seed)?.jobs.into_owned();
        Ok(BatchJobs::new(cluster, jobs, |_| self.default_estimate))
    }

    /// When each job starts on a machine that is empty at first.
    pub fn cold_starts(&self, policy: &mut impl Admission<Sees: JobView>, jobs: &BatchJobs) -> Result<Vec<Nanos>> {
        batch::replay(policy, &jobs.jobs, &jobs.requests, self.cluster.capacity)
    }

    /// When each of the `scored` jobs starts, and the size × time that earlier jobs hold meanwhile.
    pub fn starts(&self, policy: &mut impl Admission<Sees: JobView>, scored: &BatchJobs) -> Result<(Vec<Nanos>, f64)> {
        match &self.earlier {
            Some(earlier) => earlier.then(policy, self.cluster, scored),
            None => Ok((self.cold_starts(policy, scored)?, 0.0)),
        }
    }

    pub fn is_as_recorded(&self) -> bool {
        matches!(self.base.scored.arrivals, Arrivals::Recorded | Arrivals::AllAtOnce)
    }

    /// Slurm replays the earlier jobs itself, since they also leave it their usage.
    pub fn submissions(&self, site: &OwnSite) -> &Submissions<'a> {
        self.submissions.get_or_init(|| {
            let scored = &self.scored.jobs;
            let (earlier, handover) = self.earlier.as_ref().map_or((&[][..], scored[0].arrival), EarlierJobs::jobs);
            Submissions::new(&self.cluster.trace, site, earlier, handover, scored, self.is_as_recorded())
        })
    }

    pub fn own_slurm(&self, site: &OwnSite) -> Result<&Starts> {
        self.own_slurm
            .get_or_init(|| self.submissions(site).replay(&site.model, None, |job| job))
            .as_ref()
            .map_err(Error::clone)
    }

    /// In the log and under its own Slurm, where the two can be compared.
    pub fn recorded_and_emulated_waits(&self) -> Option<Waits<'_>> {
        let site = self.cluster.site.as_ref().filter(|_| self.is_as_recorded())?;
        Waits::new(&self.cluster.trace, &self.scored.jobs, &self.own_slurm(site).ok()?.starts)
    }

    /// `None` at a cold start.
    pub fn inherited(&self) -> Option<Inherited> {
        self.earlier.as_ref().map(EarlierJobs::inherited)
    }

    /// Slowdown that is bounded at ten seconds says nothing of shorter jobs, and Taylor's measure is time.
    pub fn judges_slowdown(&self) -> bool {
        self.cluster.synthetic.is_none() && self.base.mean_run > 10.0 * SHORTEST as f64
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
        self.base.offered_load().map(|load| load / self.cluster.as_one_cpu(&self.scored.jobs, 1.0))
    }
}

pub fn bounded_slowdown(wait: Nanos, run: Nanos) -> f64 {
    ((wait as f64 + run as f64) / run.max(SHORTEST) as f64).max(1.0)
}
