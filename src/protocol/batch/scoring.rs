//! Scoring batch policies by their mean bounded slowdown, or by their mean turnaround.

use std::sync::Arc;

use turnaround_core::admission::Taylor;
use turnaround_core::error::Result;
use turnaround_core::time::Nanos;

use super::experiment::BatchExperiment;
use super::figures::{Figures, outcome_and_figures, recorded};
use crate::protocol::compare::{Comparison, compare};
use crate::protocol::scorer::{Measure, Replay, Scorer};
use crate::protocol::spec::{Lineup, PolicySpec};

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
    pub oracle: bool,
    /// It took the experiment's forecasts, directly or as the estimates of jobs without a request.
    pub uses_forecasts: bool,
    pub max_wait: Option<Nanos>,
    /// As it stands at the end.
    pub taylor: Option<Taylor>,
}

pub struct BatchDetail {
    pub schedule: Schedule,
    pub figures: Figures,
}

pub struct BatchComparison {
    pub base: Comparison<BatchDetail>,
    /// What happened on the real machine.
    pub recorded: Option<Figures>,
}

impl BatchComparison {
    pub fn new(experiment: &BatchExperiment, lineup: &Lineup<BatchFit>) -> Result<Self> {
        Ok(Self { base: compare(experiment, lineup)?, recorded: recorded(experiment) })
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
        let (outcome, figures) = outcome_and_figures(self, &Vec::from_iter(0..schedule.starts.len()), &schedule.starts);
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
}
