//! Scoring batch policies by their mean bounded slowdown, or by their mean turnaround.

use std::sync::Arc;

use turnaround_core::admission::slurm::advice::Policy;
use turnaround_core::admission::{Easy, Order, Requests, Taylor};
use turnaround_core::error::Result;
use turnaround_core::time::{Nanos, SECOND, seconds};

use super::cluster::{Cluster, TOO_LARGE};
use super::experiment::BatchExperiment;
use super::figures::{Figures, outcome_and_figures, recorded};
use super::slurm::causes;
use crate::protocol::doubt::{Conditions, Doubt, Size};
use crate::protocol::scorer::{Measure, Replay, Scorer};
use crate::protocol::spec::PolicySpec;

/// A batch policy is fitted and replayed in one go.
pub type BatchFit = dyn Fn(&BatchExperiment) -> Result<Schedule> + Send + Sync;
pub type BatchSpec = PolicySpec<BatchFit>;
pub type BatchReplay = Replay<BatchDetail>;

impl BatchSpec {
    pub fn of(fit: impl Fn(&BatchExperiment) -> Result<Schedule> + Send + Sync + 'static) -> Self {
        Self::new(Arc::new(fit))
    }
}

#[derive(Default)]
pub struct Schedule {
    pub starts: Vec<Nanos>,
    /// The size × time that earlier jobs hold while the scored ones are there.
    pub inherited_work: f64,
    pub oracle: bool,
    /// It took the experiment's forecasts, directly or as the estimates of jobs without a request.
    pub uses_forecasts: bool,
    pub max_wait: Option<Nanos>,
    /// `max_wait` grows to this share of the longest wait so far.
    pub patience: f32,
    /// As it stands at the end.
    pub taylor: Option<Taylor>,
    pub on_slurm: Option<OnSlurm>,
    /// Where its machine may not be the cluster's.
    pub capacity: Option<u64>,
    pub notes: Vec<String>,
}

/// What a schedule of Slurm's emulator is of.
#[derive(Clone, Copy, PartialEq)]
pub enum OnSlurm {
    AsItIs,
    WhatIf,
    Advised(Policy),
    ExactRequests,
}

pub struct BatchDetail {
    pub schedule: Schedule,
    pub figures: Figures,
}

impl BatchExperiment<'_> {
    /// In what way the replay of its own Slurm is far from the log, and the likeliest causes.
    pub fn distance_from_log(&self) -> Option<(String, Vec<String>)> {
        let (cluster, waits) = (self.cluster, self.recorded_and_emulated_waits()?);
        let fault = waits.closeness().fault()?;
        Some((fault, causes::of(&cluster.trace, cluster.site.as_ref()?, &waits, cluster.recorded_peak()?)))
    }
}

impl Scorer for BatchExperiment<'_> {
    type Fit = BatchFit;
    type Detail = BatchDetail;

    fn replay(&self, spec: &BatchSpec) -> Result<BatchReplay> {
        let schedule = (spec.fit)(self)?;
        // The forecasts may be a user's own, and those may be the truth.
        let external = self.base.external().filter(|_| schedule.uses_forecasts);
        let oracle = schedule.oracle || external.is_some_and(|external| external.knows_truth);
        let all = Vec::from_iter(0..schedule.starts.len());
        let (outcome, figures) =
            outcome_and_figures(self, &all, &schedule.starts, schedule.inherited_work, schedule.capacity);
        Ok(Replay::new(spec, oracle, external.is_some(), outcome, BatchDetail { schedule, figures }))
    }

    fn measure(&self) -> Measure {
        if self.judges_slowdown() { Measure::BoundedSlowdown } else { Measure::Turnaround }
    }

    fn job_costs(&self, replay: &BatchReplay) -> Vec<f64> {
        self.costs(&self.scored.jobs, &replay.detail.schedule.starts).to_vec()
    }

    fn cost(&self, replay: &BatchReplay) -> f64 {
        self.costs(&self.scored.jobs, &replay.detail.schedule.starts).sum()
    }

    fn can_tune(&self) -> bool {
        self.cluster.synthetic.is_some() || !self.base.split.training.is_empty()
    }

    fn conditions(&self) -> Conditions<'_> {
        let machine = match self.cluster {
            Cluster { synthetic: Some(_), .. } => Size::Storage,
            Cluster { site: Some(_), .. } => Size::Site,
            _ => Size::Capacity,
        };
        Conditions { workload: &self.base.scored, load: self.offered_load(), switch_cost: 0, machine }
    }

    fn contradiction(&self) -> Option<Doubt> {
        /// On the machine that a log is from, a plain backfiller's waits are seldom further off than this.
        const MOST_FACTOR: f64 = 5.0;
        if let Some((fault, causes)) = self.distance_from_log() {
            return Some(Doubt::FarFromLog(format!("{fault}; perhaps because {}", causes[0])));
        }
        let cluster = Some(self.cluster).filter(|cluster| cluster.is_guessed)?;
        if let Some(&jobs) = cluster.trace.skipped.get(TOO_LARGE) {
            return Some(Doubt::JobsTooLarge(jobs));
        }
        let recorded_s = recorded(self)?.summary.means.mean_wait_s;
        let (starts, _) = self.starts(&mut Easy::new(Requests, Order::Arrival), &self.scored).ok()?;
        let waits = starts.iter().zip(&self.scored.jobs).map(|(start, job)| seconds(start - job.arrival));
        let emulated_s = waits.sum::<f64>() / starts.len() as f64;
        let (shorter, longer) = (recorded_s.min(emulated_s), recorded_s.max(emulated_s));
        let matters = longer > 0.1 * self.base.mean_run / SECOND as f64;
        (matters && longer > MOST_FACTOR * shorter).then_some(Doubt::OtherWaits { recorded_s, emulated_s })
    }
}
