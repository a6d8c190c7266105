//! Forecasts of a job that has run before, just as it is.

use super::distribution::log_seconds;
use super::mixture::{Logistics, Mixture};
use crate::job::OwnPast;
use crate::time::Nanos;

/// Older runs say more of the machine as it was than of the job.
const LATEST: usize = 3;
/// In log time: by about this much, runs of one job differ on a quiet machine.
const NOISE: f32 = 0.03;

impl OwnPast {
    /// The latest run comes first. The median keeps one disturbed run from counting.
    pub fn of(runs: impl Iterator<Item = Nanos>) -> Option<Self> {
        let mut log_runs = Vec::from_iter(runs.take(LATEST).map(log_seconds));
        log_runs.sort_unstable_by(f32::total_cmp);
        let count = log_runs.len();
        let log_run = (log_runs.get(count / 2)? + log_runs[(count - 1) / 2]) / 2.0;
        let scatter = log_runs.iter().map(|other| (other - log_run).abs()).sum::<f32>() / count as f32;
        Some(Self { log_run, scatter })
    }
}

/// A wide part is left for what has changed unseen, so that a job that outlives its past is still ranked well.
pub(super) fn forecast(OwnPast { log_run, scatter }: OwnPast) -> Mixture {
    Logistics::of(&[(0.95, log_run, NOISE + scatter), (0.05, log_run, 0.7 + scatter)]).into()
}
