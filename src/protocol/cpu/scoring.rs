//! Scoring CPU policies by their mean turnaround, or by their makespan.

use std::sync::Arc;

use rand::SeedableRng;
use rand::seq::index;
use rayon::prelude::*;
use turnaround_core::engine::{Job, Keep, Machine, Outcome};
use turnaround_core::error::Result;
use turnaround_core::metrics::interval::{BLOCKS, HALVES};
use turnaround_core::random::Random;

use super::fitted::FittedPolicy;
use crate::protocol::compare::Comparison;
use crate::protocol::doubt::{Conditions, Doubt};
use crate::protocol::experiment::Experiment;
use crate::protocol::goal::Goal;
use crate::protocol::scorer::{Measure, Replay, Scorer};
use crate::protocol::spec::PolicySpec;
use crate::protocol::workload::{Arrivals, Workload};

pub type CpuFit = dyn for<'a> Fn(&'a Experiment<'a>) -> Result<FittedPolicy<'a>> + Send + Sync;
pub type CpuSpec = PolicySpec<CpuFit>;
pub type CpuReplay<'a> = Replay<FittedPolicy<'a>>;
pub type CpuComparison<'a> = Comparison<FittedPolicy<'a>>;

/// Every mean turnaround is also given as a multiple of this policy's.
pub const REFERENCE: &str = "srpt";

impl CpuSpec {
    pub fn of(fit: impl for<'a> Fn(&'a Experiment<'a>) -> Result<FittedPolicy<'a>> + Send + Sync + 'static) -> Self {
        Self::new(Arc::new(fit))
    }

    pub fn fit_to<'a>(&self, experiment: &'a Experiment<'a>) -> Result<FittedPolicy<'a>> {
        (self.fit)(experiment)
    }
}

impl CpuComparison<'_> {
    pub fn srpt_mean_turnaround_s(&self) -> Option<f64> {
        self.all().find(|replay| replay.name == REFERENCE).map(|srpt| srpt.summary.means.mean_turnaround_s)
    }

    pub fn over_srpt(&self, replay: &CpuReplay) -> Option<f64> {
        self.srpt_mean_turnaround_s().map(|srpt| replay.summary.means.mean_turnaround_s / srpt)
    }
}

pub struct CpuScorer<'a> {
    experiment: &'a Experiment<'a>,
    keep: Keep,
    tries_other_ties: bool,
}

impl<'a> CpuScorer<'a> {
    pub fn new(experiment: &'a Experiment<'a>) -> Self {
        Self { experiment, keep: Keep::Turnarounds, tries_other_ties: false }
    }

    /// For results that are shown in full: it keeps what their tables need, and finds out whether ties matter.
    pub fn in_detail(experiment: &'a Experiment<'a>, keep: Keep) -> Self {
        let keep = if experiment.is_small() || experiment.setup.tasks { Keep::Responses } else { keep };
        Self { experiment, keep: keep.max(Keep::Turnarounds), tries_other_ties: true }
    }

    pub fn under_other_ties(&self, fitted: &FittedPolicy) -> Result<Outcome> {
        let machine = self.experiment.setup.machine;
        let machine = Machine { ties: machine.ties.other(), ..machine };
        self.experiment.scored.replay(|jobs| fitted.replay(jobs, machine, self.keep))
    }

    /// For a reference, of which no other figure is needed, so nothing is kept of single jobs.
    pub fn mean_turnaround(&self, spec: &CpuSpec) -> Result<f64> {
        Ok(self.run(&spec.fit_to(self.experiment)?, &self.experiment.scored, Keep::Totals)?.mean_turnaround())
    }

    fn run(&self, fitted: &FittedPolicy, workload: &Workload, keep: Keep) -> Result<Outcome> {
        workload.replay(|jobs| fitted.replay(jobs, self.experiment.setup.machine, keep))
    }

    fn ratio_on_half(&self, [ours, theirs]: [&CpuReplay; 2], half: u64) -> Result<f64> {
        let Experiment { split, setup, .. } = self.experiment;
        let seed = setup.seed.wrapping_add((half + 1) << 32);
        let chosen = index::sample(&mut Random::seed_from_u64(seed), split.scored.len(), split.scored.len() / 2);
        let jobs: Vec<Job> = chosen.into_iter().map(|index| split.scored[index]).collect();
        let workload = self.experiment.workload(jobs.into(), seed)?;
        let cost = |fitted| self.run(fitted, &workload, Keep::Totals).map(|outcome| setup.goal.cost(&outcome));
        Ok(cost(&ours.detail)? / cost(&theirs.detail)?)
    }
}

impl<'a> Scorer for CpuScorer<'a> {
    type Fit = CpuFit;
    type Detail = FittedPolicy<'a>;

    fn replay(&self, spec: &CpuSpec) -> Result<CpuReplay<'a>> {
        let mut fitted = spec.fit_to(self.experiment)?;
        let outcome = self.run(&fitted, &self.experiment.scored, self.keep)?;
        if self.tries_other_ties && outcome.had_ties {
            let other = self.under_other_ties(&fitted)?;
            let differs = other.turnarounds != outcome.turnarounds || other.total_response != outcome.total_response;
            fitted.under_other_ties = differs.then(|| other.mean_turnaround());
        }
        Ok(Replay::new(spec, fitted.oracle, fitted.external, outcome, fitted))
    }

    fn measure(&self) -> Measure {
        self.experiment.setup.goal.measure()
    }

    fn job_costs(&self, replay: &CpuReplay) -> Vec<f64> {
        replay.outcome.turnarounds.iter().map(|&time| time as f64).collect()
    }

    fn cost(&self, replay: &CpuReplay) -> f64 {
        self.experiment.setup.goal.cost(&replay.outcome)
    }

    fn can_tune(&self) -> bool {
        !self.experiment.split.training.is_empty()
    }

    fn conditions(&self) -> Conditions<'_> {
        self.experiment.conditions()
    }

    fn contradiction(&self) -> Option<Doubt> {
        let setup = self.experiment.setup;
        (setup.goal == Goal::Makespan && setup.machine.cpus == 1).then_some(Doubt::OneCpu)
    }

    fn ratios_on_halves(&self, pair: [&CpuReplay<'a>; 2]) -> Option<Result<Vec<f64>>> {
        if matches!(self.experiment.scored.arrivals, Arrivals::Recorded | Arrivals::Stretched(_)) {
            return None;
        }
        let halves = if self.experiment.split.scored.len() < BLOCKS { 0 } else { HALVES as u64 };
        Some((0..halves).into_par_iter().map(|half| self.ratio_on_half(pair, half)).collect())
    }
}
