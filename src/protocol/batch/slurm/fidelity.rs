//! How close the replay of `slurm` is to the starts that the log records.

use std::collections::BTreeMap;

use serde::Serialize;
use turnaround_core::engine::Job;
use turnaround_core::metrics::{quantile, rank_correlation};
use turnaround_core::time::{Nanos, readable, seconds};

use super::restarts::daily_waits;
use super::site::OwnSite;
use super::submissions::Submissions;
use crate::trace::Trace;

/// A replay is far from the log if the mean waits differ by this factor, if a job's error is on average above this
/// many mean waits, or if the waits' ranks correlate less than this.
const MOST_FACTOR: f64 = 1.4;
const MOST_ERROR: f64 = 1.0;
const LEAST_CORRELATION: f64 = 0.5;
/// An error below a pass or two of the scheduler is none.
const NEGLIGIBLE_ERROR_S: f64 = 120.0;

/// Field names are the keys of `--json`.
#[derive(Debug, Clone, Serialize)]
pub struct Closeness {
    pub jobs: usize,
    pub recorded_mean_wait_s: f64,
    pub emulated_mean_wait_s: f64,
    pub recorded_p90_wait_s: f64,
    pub emulated_p90_wait_s: f64,
    pub mean_start_error_s: f64,
    pub median_start_error_s: f64,
    /// Of the waits.
    pub rank_correlation: Option<f64>,
}

impl Closeness {
    /// From each job's recorded wait and its emulated one. There is at least one.
    fn of(waits: &[[Nanos; 2]]) -> Self {
        let waits = Vec::from_iter(waits.iter().map(|pair| pair.map(seconds)));
        let mean_and_quantile = |value: fn(&[f64; 2]) -> f64, percent: usize| {
            let mut values = Vec::from_iter(waits.iter().map(value));
            (values.iter().sum::<f64>() / values.len() as f64, quantile(&mut values, percent))
        };
        let (recorded_mean_wait_s, recorded_p90_wait_s) = mean_and_quantile(|pair| pair[0], 90);
        let (emulated_mean_wait_s, emulated_p90_wait_s) = mean_and_quantile(|pair| pair[1], 90);
        let (mean_start_error_s, median_start_error_s) = mean_and_quantile(|pair| (pair[0] - pair[1]).abs(), 50);
        Self {
            jobs: waits.len(),
            recorded_mean_wait_s,
            emulated_mean_wait_s,
            recorded_p90_wait_s,
            emulated_p90_wait_s,
            mean_start_error_s,
            median_start_error_s,
            rank_correlation: rank_correlation(&waits),
        }
    }

    /// In what way it is far from the log, if it is.
    pub fn fault(&self) -> Option<String> {
        let (recorded, emulated) = (self.recorded_mean_wait_s, self.emulated_mean_wait_s);
        match self.rank_correlation {
            _ if self.mean_start_error_s < NEGLIGIBLE_ERROR_S => None,
            _ if recorded.max(emulated) > MOST_FACTOR * recorded.min(emulated) => {
                Some(format!("its mean wait is {}, where the log records {}", readable(emulated), readable(recorded)))
            }
            _ if self.mean_start_error_s > MOST_ERROR * recorded => Some(format!(
                "a job's start is {} off on average, more than the mean wait",
                readable(self.mean_start_error_s)
            )),
            Some(..LEAST_CORRELATION) => Some("other jobs wait in it than in the log".to_owned()),
            _ => None,
        }
    }
}

#[derive(Serialize)]
pub struct Part {
    pub group: String,
    #[serde(flatten)]
    pub closeness: Closeness,
}

#[derive(Serialize)]
pub struct Fidelity {
    #[serde(flatten)]
    pub whole: Closeness,
    pub is_close: bool,
    /// Of a replay that is not close, the likeliest first.
    pub causes: Vec<String>,
    pub by_partition: Vec<Part>,
    pub by_width: Vec<Part>,
    pub restarted_daily: Closeness,
}

/// The scored jobs that have a recorded wait, each with that and its emulated wait.
pub struct Waits<'a>(pub Vec<(&'a Job, [Nanos; 2])>);

impl<'a> Waits<'a> {
    /// `None` unless most jobs have a recorded wait.
    pub fn new(trace: &Trace, scored: &'a [Job], starts: &[Nanos]) -> Option<Self> {
        let both = |(job, start): (&'a Job, &Nanos)| Some((job, [trace.recorded_wait(job)?, start - job.arrival]));
        Some(Self(scored.iter().zip(starts).filter_map(both).collect()))
            .filter(|waits| 2 * waits.0.len() > scored.len())
    }

    pub fn closeness(&self) -> Closeness {
        Closeness::of(&Vec::from_iter(self.0.iter().map(|&(_, waits)| waits)))
    }

    fn by<K: Ord>(&self, key: impl Fn(&Job) -> K, name: impl Fn(K) -> String) -> Vec<Part> {
        let mut groups = BTreeMap::<K, Vec<_>>::new();
        self.0.iter().for_each(|&(job, waits)| groups.entry(key(job)).or_default().push(waits));
        groups.into_iter().map(|(key, waits)| Part { group: name(key), closeness: Closeness::of(&waits) }).collect()
    }
}

impl Fidelity {
    pub fn new(trace: &Trace, site: &OwnSite, submissions: &Submissions, waits: &Waits, causes: Vec<String>) -> Self {
        let whole = waits.closeness();
        let width = |job: &Job| trace.declared_by(job).width.unwrap_or(1).max(1).ilog(8);
        Self {
            is_close: whole.fault().is_none(),
            whole,
            causes,
            by_partition: waits.by(|job| site.partition_of(trace, job), str::to_owned),
            by_width: waits.by(width, |power| format!("{} to {} CPUs", 8u64.pow(power), 8u64.pow(power + 1) - 1)),
            restarted_daily: Closeness::of(&daily_waits(&site.model, &submissions.all)),
        }
    }
}
