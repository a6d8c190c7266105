//! Taylor's knapsack, with fixed, tuned or adapting weights.

use rand::SeedableRng;
use rayon::prelude::*;
use turnaround_core::admission::{
    Adaptation, LearnedState, Method, Scale, Taylor, TaylorOptions, Valuation, Weights, shares,
};
use turnaround_core::error::{Error, Result};
use turnaround_core::options::Options;
use turnaround_core::random::Random;

use crate::protocol::batch::experiment::{BatchExperiment, BatchSettings};
use crate::protocol::batch::scoring::{BatchSpec, Schedule};

/// `name` is the policy's, under which `--resume` finds what it has learned.
fn policy(experiment: &BatchExperiment, name: &str, own: TaylorOptions, method: Method, scale: Scale) -> Taylor {
    let BatchSettings { parameters, saved, .. } = experiment.settings;
    let (given, saved) = (own.or(parameters.for_policies()), saved.policies.get(name));
    let weights = own.weights.and_then(shares).or(saved.map(|saved| saved.weights)).or(given.weights.and_then(shares));
    let probabilities = saved.and_then(|saved| saved.probabilities).unwrap_or([[0.2; 5]; 8]);
    let adaptation = Adaptation {
        method,
        state: LearnedState {
            weights: weights.unwrap_or([1.0 / 3.0; 3]),
            probabilities: (method == Method::Reinforcement).then_some(probabilities),
        },
        step: given.step.unwrap_or(0.05),
        theta: given.theta.unwrap_or(0.9),
        random: Random::seed_from_u64(experiment.base.setup.seed.rotate_left(32)),
    };
    let window = given.window.unwrap_or(if experiment.cluster.synthetic.is_some() { 1000 } else { 100 });
    let valuation = given.value.unwrap_or(Valuation::Corrected);
    Taylor::new(scale, valuation, adaptation, given.group.unwrap_or(1), window)
}

/// Only a policy that learns may take forecasts for the requests that are missing.
fn schedule(experiment: &BatchExperiment, name: &str, own: TaylorOptions, method: Method) -> Result<Schedule> {
    let forecast = (method != Method::Fixed).then(|| experiment.with_forecasts()).flatten();
    let (jobs, scale) = forecast.map_or((&experiment.scored, experiment.scale), |(jobs, scale)| (jobs, *scale));
    let mut policy = policy(experiment, name, own, method, scale);
    let (starts, inherited_work) = experiment.starts(&mut policy, jobs).map_err(|cause| match cause {
        Error::Refused(why) => Error::Refused(format!("{why}, because the printed value of each is negative")),
        other => other,
    })?;
    let uses_forecasts = forecast.is_some();
    Ok(Schedule { starts, inherited_work, uses_forecasts, taylor: Some(policy), ..Schedule::default() })
}

pub fn taylor(options: &Options, method: Method) -> Result<BatchSpec> {
    let (adapts, name) = (method != Method::Fixed, options.name.replace('_', "-"));
    let own =
        TaylorOptions::parse(options, if adapts { TaylorOptions::ADAPTIVE_KEYS } else { TaylorOptions::FIXED_KEYS })?;
    let spec = BatchSpec::of(move |experiment| schedule(experiment, &name, own, method));
    Ok(if adapts { spec.learning(false) } else { spec })
}

/// The best of all weights in quarters, and of equal ones.
pub fn taylor_tuned(options: &Options) -> Result<BatchSpec> {
    let own = TaylorOptions::parse(options, TaylorOptions::TUNED_KEYS)?;
    Ok(BatchSpec::of(move |experiment| {
        let (name, with) = ("taylor-tuned", |weights: Option<Weights>| TaylorOptions { weights, ..own });
        let tuning = experiment.tuning_jobs()?;
        let cost = |weights: Weights| {
            let mut policy = policy(experiment, name, with(Some(weights)), Method::Fixed, experiment.scale);
            Some((weights, experiment.costs(&tuning.jobs, &experiment.cold_starts(&mut policy, &tuning).ok()?).sum()))
        };
        let quarters = (0..=4).flat_map(|w1| (0..=4 - w1).map(move |w2| [w1, w2, 4 - w1 - w2].map(f64::from)));
        let grid = Vec::from_iter(quarters.chain([[1.0; 3]]));
        let best = grid.into_par_iter().filter_map(cost).min_by(|a, b| a.1.total_cmp(&b.1));
        schedule(experiment, name, with(best.map(|best| best.0)), Method::Fixed)
    }))
}
