//! The simplest forecast of a batch job: its request, times one distribution of run time ÷ request for all jobs.

use turnaround_core::engine::Job;
use turnaround_core::error::Result;
use turnaround_core::forecast::{Distribution, Feed, Forecast, Quantiles, log_seconds};

use super::experiment::{Experiment, NEEDS_HOLDOUT};

const QUANTILES: usize = 40;

/// A job without a request gets the distribution of all training jobs.
pub fn feed<'a>(experiment: &'a Experiment) -> Result<Feed<'a>> {
    let trace = experiment.trace;
    let log_request = |job: &Job| trace.declared_by(job).requested_time().map(log_seconds);
    let log_ratio = |job: &Job| Some(log_seconds(job.run) - log_request(job)?);
    let log_ratios = Vec::from_iter(experiment.training(NEEDS_HOLDOUT)?.iter().filter_map(log_ratio));
    let mut by_row = vec![None; trace.rows()];
    if !log_ratios.is_empty() {
        let all = Quantiles::of_sample(log_ratios);
        let shares = (0..QUANTILES).map(|step| (step as f32 + 0.5) / QUANTILES as f32);
        let quantiles = Vec::from_iter(shares.map(|share| (share, all.log_quantile(share))));
        let times = |log_request: f32| quantiles.iter().map(move |&(share, ratio)| (share, log_request + ratio));
        for job in experiment.split.scored.iter() {
            by_row[job.known.row as usize] =
                log_request(job).map(times).map(Quantiles::through).map(Forecast::Quantiles);
        }
    }
    Ok(Feed::Stored(by_row.into(), Forecast::Quantiles(experiment.run_times()?)))
}
