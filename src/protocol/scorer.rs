//! What the protocol needs of an emulator, whether its jobs share CPUs or hold processors.

use turnaround_core::engine::Outcome;
use turnaround_core::error::Result;
use turnaround_core::metrics::Summary;

use super::doubt::{Conditions, Doubt};
use super::spec::{Kind, PolicySpec};

/// One policy on the scored jobs. `D` is what only its kind of emulator has.
pub struct Replay<D> {
    pub label: String,
    pub name: &'static str,
    pub learns: bool,
    pub has_histogram_twin: bool,
    pub kind: Kind,
    /// It works from a user's own forecasts.
    pub external: bool,
    pub outcome: Outcome,
    pub summary: Summary,
    pub detail: D,
}

impl<D> Replay<D> {
    /// The outcome must have kept its turnarounds.
    pub fn new<F: ?Sized>(spec: &PolicySpec<F>, oracle: bool, external: bool, outcome: Outcome, detail: D) -> Self {
        Self {
            label: spec.label.clone(),
            name: spec.name,
            learns: spec.learns,
            has_histogram_twin: spec.has_histogram_twin,
            kind: Kind::of(oracle, spec.learns),
            external,
            summary: Summary::of(&outcome),
            outcome,
            detail,
        }
    }

    pub fn is_oracle(&self) -> bool {
        self.kind == Kind::Oracle
    }
}

/// What policies are judged by.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Measure {
    Turnaround,
    BoundedSlowdown,
    Makespan,
}

impl Measure {
    /// In JSON.
    pub fn key(self) -> &'static str {
        match self {
            Self::Turnaround => "mean_turnaround_s",
            Self::BoundedSlowdown => "mean_bounded_slowdown",
            Self::Makespan => "makespan_s",
        }
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Turnaround => "mean turnaround",
            Self::BoundedSlowdown => "mean bounded slowdown",
            Self::Makespan => "makespan",
        }
    }
}

pub trait Scorer: Sync {
    type Fit: ?Sized + Send + Sync;
    type Detail: Send + Sync;

    /// Fits a policy to the training jobs, and replays the scored ones.
    fn replay(&self, spec: &PolicySpec<Self::Fit>) -> Result<Replay<Self::Detail>>;

    fn measure(&self) -> Measure;

    /// Each job's figure under the measure, in any one unit.
    fn job_costs(&self, replay: &Replay<Self::Detail>) -> Vec<f64>;

    /// Proportional to the measure.
    fn cost(&self, replay: &Replay<Self::Detail>) -> f64;

    /// Whether there were jobs to tune a fixed policy on.
    fn can_tune(&self) -> bool;

    fn conditions(&self) -> Conditions<'_>;

    /// What speaks against any verdict on this machine, such as the log itself.
    fn contradiction(&self) -> Option<Doubt> {
        None
    }

    /// Where the order of the jobs says nothing, so that blocks of them would not show the uncertainty: for each seed,
    /// the ratio of the two policies' costs on a random half of the jobs. It is empty if there are too few.
    fn ratios_on_halves(&self, _pair: [&Replay<Self::Detail>; 2]) -> Option<Result<Vec<f64>>> {
        None
    }
}
