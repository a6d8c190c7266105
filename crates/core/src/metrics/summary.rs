//! The figures of a replay. Field names are the keys of `--json`.

use serde::Serialize;

use super::quantile;
use crate::engine::Outcome;
use crate::time::{SECOND, seconds};

/// What follows from an outcome's totals alone.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Means {
    pub mean_turnaround_s: f64,
    /// Turnaround ÷ run time.
    pub mean_slowdown: f64,
    /// Ready, or being switched to, but not running.
    pub mean_wait_s: f64,
    pub mean_response_s: f64,
    pub makespan_s: f64,
    pub switches: u64,
}

impl Means {
    pub fn of(outcome: &Outcome) -> Self {
        let mean = |total: u128| total as f64 / outcome.jobs as f64 / SECOND as f64;
        Self {
            mean_turnaround_s: mean(outcome.total_turnaround),
            mean_slowdown: outcome.total_slowdown / outcome.jobs as f64,
            mean_wait_s: mean(outcome.total_turnaround.saturating_sub(outcome.total_service)),
            mean_response_s: mean(outcome.total_response),
            makespan_s: seconds(outcome.makespan),
            switches: outcome.switches,
        }
    }
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Summary {
    #[serde(flatten)]
    pub means: Means,
    pub p99_turnaround_s: f64,
    pub max_turnaround_s: f64,
}

impl Summary {
    /// The outcome must have kept its turnarounds.
    pub fn of(outcome: &Outcome) -> Self {
        let mut turnarounds = outcome.turnarounds.clone();
        Self {
            means: Means::of(outcome),
            p99_turnaround_s: seconds(quantile(&mut turnarounds, 99)),
            max_turnaround_s: seconds(quantile(&mut turnarounds, 100)),
        }
    }
}
