//! What a schedule of CPU jobs is to achieve.

use turnaround_core::engine::{Job, Outcome};
use turnaround_core::time::Nanos;

use super::scorer::Measure;

#[derive(Debug, Clone, Copy, Default, PartialEq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Goal {
    /// Jobs end early on average
    #[default]
    Turnaround,
    /// The last job ends early
    Makespan,
}

impl Goal {
    pub fn measure(self) -> Measure {
        match self {
            Self::Turnaround => Measure::Turnaround,
            Self::Makespan => Measure::Makespan,
        }
    }

    /// In nanoseconds.
    pub fn cost(self, outcome: &Outcome) -> f64 {
        match self {
            Self::Turnaround => outcome.mean_turnaround(),
            Self::Makespan => outcome.makespan as f64,
        }
    }
}

/// No schedule ends before its longest job can, or before the CPUs could have shared out all the work.
pub fn least_makespan(jobs: &[Job], cpus: usize) -> Nanos {
    let first = jobs.first().map_or(0, |job| job.arrival);
    let longest = jobs.iter().map(|job| (job.arrival - first).saturating_add(job.service())).max().unwrap_or(0);
    let shared_out = jobs.iter().map(|job| u128::from(job.run)).sum::<u128>().div_ceil(cpus as u128);
    longest.max(shared_out.try_into().unwrap_or(Nanos::MAX))
}
