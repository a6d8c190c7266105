//! EASY backfilling, on each source of estimates.

use turnaround_core::admission::{
    Easy, Estimates, Forecasts, LastTwo, NeuralEasyOptions, Order, Requests, SimplePredictor, SortedOptions,
};
use turnaround_core::error::{Error, Result};
use turnaround_core::options::Options;
use turnaround_core::oracle::JobView;
use turnaround_core::time::{MINUTE, NEVER, Nanos, SECOND, rounded};

use crate::protocol::batch::experiment::{BatchExperiment, SHORTEST};
use crate::protocol::batch::scoring::{BatchSpec, Schedule};
use crate::protocol::pooled;

/// Without it, wide jobs starve for months in a sorted queue.
const MAX_WAIT: Nanos = 200_000 * SECOND;
/// Unless it is given one, `neural-easy` starts from at most this, and has this [`Easy::patience`].
const FIRST_MAX_WAIT: Nanos = 150_000 * SECOND;
const PATIENCE: f32 = 0.65;

fn schedule<E: Estimates<Sees: JobView>>(
    experiment: &BatchExperiment,
    estimates: E,
    order: Order,
    express: Option<Nanos>,
    patience: f32,
) -> Result<Schedule> {
    let (oracle, backfills) = (<E::Sees as JobView>::ORACLE, order != Order::NoBackfill);
    if backfills && experiment.cluster.synthetic.is_some() && experiment.settings.parameters.devices.is_some() {
        return Err(Error::Refused("backfilling reserves one resource, and --devices adds a second".to_owned()));
    }
    let mut policy = Easy::new(estimates, order);
    (policy.express, policy.patience) = (express, patience);
    let (starts, inherited_work) = experiment.starts(&mut policy, &experiment.scored)?;
    Ok(Schedule {
        starts,
        inherited_work,
        oracle,
        max_wait: match order {
            Order::Sorted(max_wait) if max_wait != NEVER => Some(max_wait),
            _ => None,
        },
        patience,
        ..Schedule::default()
    })
}

pub fn easy<E>(options: &Options, estimates: E, order: Order) -> Result<BatchSpec>
where
    E: Estimates<Sees: JobView> + Clone + Send + Sync + 'static,
{
    options.allow_only(&[])?;
    Ok(BatchSpec::of(move |experiment| schedule(experiment, estimates.clone(), order, None, 0.0)))
}

pub fn easy_sorted(options: &Options) -> Result<BatchSpec> {
    let SortedOptions { max_wait, express } = SortedOptions::parse(options)?;
    let order = Order::Sorted(max_wait.unwrap_or(MAX_WAIT));
    Ok(BatchSpec::of(move |experiment| schedule(experiment, Requests, order, express.flatten(), 0.0)))
}

pub fn easy_plus_plus(options: &Options) -> Result<BatchSpec> {
    options.allow_only(&[])?;
    let spec = BatchSpec::of(|experiment| {
        let mut last_two = LastTwo::new(&experiment.base.trace.declared);
        experiment.base.split.training.iter().for_each(|job| last_two.record(job.known, job.run));
        schedule(experiment, last_two, Order::SortedBackfill, None, 0.0)
    });
    Ok(spec.learning(false))
}

pub fn neural_easy(options: &Options) -> Result<BatchSpec> {
    let NeuralEasyOptions { queue, reserve, headroom, predictor } = NeuralEasyOptions::parse(options)?;
    let spec = BatchSpec::of(move |experiment| {
        if experiment.cluster.synthetic.is_some() {
            return Err(Error::Refused("it learns from a trace, and these jobs are made up".to_owned()));
        }
        let by_slowdown = experiment.judges_slowdown();
        // Headroom trades a little turnaround for slowdown.
        let headroom = headroom.unwrap_or(if by_slowdown { 0.03 } else { 0.0 });
        let feed = match predictor {
            Some(SimplePredictor::Pooled) => pooled::feed(&experiment.base)?,
            simple => experiment.base.feed_of(simple.is_some())?,
        };
        let forecasts = Forecasts::new(feed, reserve, headroom, by_slowdown.then_some(SHORTEST));
        let max_wait = queue.max_wait.or_else(|| fitted_max_wait(experiment)).unwrap_or(FIRST_MAX_WAIT);
        let patience = if queue.max_wait.is_none() { PATIENCE } else { 0.0 };
        let express = queue.express.unwrap_or(by_slowdown.then_some(10 * MINUTE));
        Ok(Schedule {
            uses_forecasts: predictor.is_none(),
            ..schedule(experiment, forecasts, Order::Sorted(max_wait), express, patience)?
        })
    });
    Ok(BatchSpec { has_histogram_twin: predictor.is_none(), ..spec.learning(predictor.is_none()) })
}

/// A quarter above the longest wait under `easy` on the training jobs, where that is less than usual.
fn fitted_max_wait(experiment: &BatchExperiment) -> Option<Nanos> {
    let tuning = experiment.tuning_jobs().ok()?;
    let starts = experiment.cold_starts(&mut Easy::new(Requests, Order::Arrival), &tuning).ok()?;
    let longest = starts.iter().zip(&tuning.jobs).map(|(start, job)| start - job.arrival).max()?;
    Some(rounded((1.25 * longest as f64).max(experiment.base.mean_run)).min(FIRST_MAX_WAIT))
}
