//! A site's jobs, split and ready for replays.

use indicatif::ProgressBar;
use ndarray::Array1;
use turnaround_core::admission::{Admission, Ask, Scale};
use turnaround_core::engine::{Job, batch};
use turnaround_core::error::{Error, Result};
use turnaround_core::forecast::Distribution;
use turnaround_core::metrics::quantile;
use turnaround_core::oracle::Sight;
use turnaround_core::time::{HOUR, MINUTE, NEVER, Nanos, SECOND};

use super::cluster::Site;
use super::parameters::Parameters;
use crate::protocol::experiment::{Setup, Stage};
use crate::protocol::predictor::Supplied;
use crate::protocol::split::Split;
use crate::protocol::workload::{Arrivals, Part};
use crate::saved::taylor::Saved;

/// Bounded slowdown counts no job as shorter than this.
pub const SHORTEST: Nanos = 10 * SECOND;

/// Jobs, and what each asks for.
#[derive(Default)]
pub struct Queue {
    pub jobs: Vec<Job>,
    pub asks: Vec<Ask>,
}

pub struct Bench<'a> {
    pub site: &'a Site,
    pub stage: Stage<'a>,
    pub parameters: &'a Parameters,
    pub saved: &'a Saved,
    pub scored: Queue,
    pub scale: Scale,
    /// Why some jobs have no estimate, if so.
    pub no_estimates: Option<Error>,
    /// How many jobs have a forecast as their estimate.
    pub forecast_estimates: usize,
    /// The load of the resource, as asked for.
    load: Option<f64>,
}

impl<'a> Bench<'a> {
    pub fn new(
        site: &'a Site,
        setup: Setup,
        supplied: Option<Supplied<'a>>,
        (parameters, saved): (&'a Parameters, &'a Saved),
        progress: ProgressBar,
    ) -> Result<Self> {
        let split = Split::new(&site.trace, if site.queue.is_some() { 0.0 } else { setup.holdout });
        let load = setup.load.map(|load| as_one_cpu(site, &split.scored, load));
        let mut stage = Stage::with_split(&site.trace, split, Setup { load, ..setup }, supplied)?;
        stage.progress = progress;
        let (scored, scale) = Default::default();
        let mut bench = Self {
            site,
            stage,
            parameters,
            saved,
            scored,
            scale,
            no_estimates: None,
            forecast_estimates: 0,
            load: setup.load,
        };
        let jobs = bench.stage.scored.jobs.to_vec();
        bench.scored = match bench.queue(jobs.clone()) {
            Err(Error::Refused(why)) => {
                bench.no_estimates =
                    Some(Error::Refused(format!("jobs request no time, so a forecast must stand in; {why}")));
                bench.queue_with(jobs, |_| NEVER)
            }
            queue => queue?,
        };
        bench.forecast_estimates = bench
            .scored
            .jobs
            .iter()
            .filter(|job| bench.no_estimates.is_none() && site.requested(job).is_none())
            .count();
        let from_training = site.queue.is_none() && !bench.stage.split.training.is_empty();
        bench.scale = if from_training { bench.scale_of(&bench.rehearsal()?) } else { bench.scale_of(&bench.scored) };
        Ok(bench)
    }

    fn queue(&self, jobs: Vec<Job>) -> Result<Queue> {
        if jobs.iter().all(|job| self.site.requested(job).is_some()) {
            return Ok(self.queue_with(jobs, |_| NEVER));
        }
        let predictor = self.stage.predictor()?;
        let forecasts = predictor.forecasts(self.stage.trace, &jobs);
        Ok(self.queue_with(jobs, |job| {
            forecasts[job.known.row as usize].as_ref().unwrap_or(&predictor.fallback).quantile(0.5)
        }))
    }

    fn queue_with(&self, jobs: Vec<Job>, forecast: impl Fn(&Job) -> Nanos) -> Queue {
        let ask = |(id, job): (usize, &Job)| {
            let estimate = self.site.requested(job).unwrap_or_else(|| forecast(job));
            Ask { id, submitted: job.arrival, need: self.site.need(job), estimate, limit: self.site.limit(job) }
        };
        Queue { asks: jobs.iter().enumerate().map(ask).collect(), jobs }
    }

    /// What policies are tuned on: the latest training jobs, or another draw of made-up ones.
    pub fn rehearsal(&self) -> Result<Queue> {
        const MOST: usize = 30_000;
        let seed = !self.stage.setup.seed;
        if self.site.queue.is_some() {
            let other = Site::made_up(self.parameters, Some(self.site.capacity.amount), seed)?;
            let mut queue =
                Bench::new(&other, self.stage.setup, None, (self.parameters, self.saved), ProgressBar::hidden())?
                    .scored;
            queue.jobs.truncate(MOST);
            return Ok(queue);
        }
        let training = self.stage.training("use --holdout 0.3 on 50 jobs or more")?;
        let latest = &training[training.len().saturating_sub(MOST)..];
        let load = self.load.map(|load| as_one_cpu(self.site, latest, load));
        let arrivals = Arrivals::choose(self.site.trace.has_arrivals(), load, None);
        self.queue(Part::new(latest.into(), arrivals, 1, seed)?.jobs.into_owned())
    }

    pub fn replay(&self, policy: &mut impl Admission<Sees: Sight>, queue: &Queue) -> Result<Vec<Nanos>> {
        batch::replay(policy, &queue.jobs, &queue.asks, self.site.capacity)
    }

    /// From what the jobs ask for, which holds no run time.
    fn scale_of(&self, queue: &Queue) -> Scale {
        let (mut amounts, mut estimates): (Vec<u64>, Vec<Nanos>) =
            queue.asks.iter().map(|ask| (ask.need.amount, ask.estimate)).unzip();
        let scale = match &self.site.queue {
            Some((rules, _)) => {
                let most = rules
                    .classes
                    .iter()
                    .fold([1; 2], |most, class| [most[0].max(class.storage[1]), most[1].max(class.minutes[1])]);
                let (most_amount, most_estimate) = (u64::from(most[0]), u64::from(most[1]) * MINUTE);
                Scale { most_amount, most_estimate, large: most_amount / 2, long: most_estimate / 2, period: HOUR }
            }
            None => {
                let span = queue.jobs[queue.jobs.len() - 1].arrival - queue.jobs[0].arrival;
                let long = quantile(&mut estimates, 50);
                Scale {
                    most_amount: quantile(&mut amounts, 99),
                    most_estimate: quantile(&mut estimates, 99),
                    large: quantile(&mut amounts, 50),
                    long,
                    // Eight jobs arrive in Taylor's hour.
                    period: if span > 0 { (span / queue.jobs.len() as u64).saturating_mul(8).max(1) } else { long },
                }
            }
        };
        let long = self.parameters.long.map_or(scale.long, |minutes| (minutes * MINUTE as f64) as Nanos);
        Scale { large: self.parameters.large.unwrap_or(scale.large), long, ..scale }
    }

    /// Slowdown that is bounded at ten seconds says nothing of shorter jobs, and Taylor's measure is time.
    pub fn judges_slowdown(&self) -> bool {
        self.site.queue.is_none() && self.stage.mean_run() > 10.0 * SHORTEST as f64
    }

    /// The key of the figure that policies are judged by.
    pub fn measure(&self) -> &'static str {
        if self.judges_slowdown() { "mean_bounded_slowdown" } else { "mean_turnaround_s" }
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
        self.stage.offered_load().map(|load| load / as_one_cpu(self.site, &self.scored.jobs, 1.0))
    }
}

pub fn bounded_slowdown(wait: Nanos, run: Nanos) -> f64 {
    ((wait as f64 + run as f64) / run.max(SHORTEST) as f64).max(1.0)
}

/// Size × run time, summed.
pub fn work(site: &Site, jobs: &[Job]) -> f64 {
    jobs.iter().map(|job| site.need(job).amount as f64 * job.run as f64).sum()
}

/// The load on one CPU of jobs that put `load` on the machine.
fn as_one_cpu(site: &Site, jobs: &[Job], load: f64) -> f64 {
    load * site.capacity.amount as f64 * jobs.iter().map(|job| job.run as f64).sum::<f64>() / work(site, jobs)
}
