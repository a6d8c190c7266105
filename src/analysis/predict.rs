//! Forecasts for jobs that have not run, and the turnaround that they add up to.

use std::sync::Arc;

use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use turnaround_core::engine;
use turnaround_core::engine::{Job, Keep};
use turnaround_core::error::Result;
use turnaround_core::forecast::sets::{Member, SET, SetNetworks};
use turnaround_core::forecast::{Distribution, Forecast, Model, StoredSurvival};
use turnaround_core::metrics::quantile;
use turnaround_core::policy::{Bands, GittinsMlfq, Proposals, QueueAssignment};
use turnaround_core::random::Random;
use turnaround_core::time::{Nanos, SECOND};

use crate::protocol::experiment::Setup;
use crate::protocol::predictor::{Predictor, Supplied};
use crate::protocol::workload::{Arrivals, Workload};
use crate::trace::Trace;
use crate::train::sets::SHOWN_RULES;
use crate::workload::mean_io;

/// The samples together replay about this many jobs.
const SAMPLED_JOBS: usize = 400_000;
/// Draws stay within these shares of a forecast. A logistic's far tail has no finite mean in plain time.
const DRAWN_SHARES: std::ops::Range<f32> = 0.002..0.998;

pub struct JobForecast {
    pub median: Nanos,
    pub p10: Nanos,
    pub p90: Nanos,
    /// On arrival; 0 is the top.
    pub queue: usize,
}

pub struct Prediction {
    /// In the trace's order.
    pub jobs: Vec<JobForecast>,
    pub quanta: Vec<Nanos>,
    pub arrivals: Arrivals,
    pub mean_turnaround_s: f64,
    pub basis: Basis,
    pub external: bool,
}

/// Where the mean turnaround comes from.
pub enum Basis {
    /// The median of replays under `neural-mlfq`; with their 10th and 90th percentiles.
    Samples { count: usize, interval_s: [f64; 2] },
    /// The Elman network, for sets under `dtq`. It is an oracle if it is given the trace's run times as bursts.
    Elman { oracle: bool, from_forecasts_s: f64 },
}

/// Consecutive sets of nine, of which the last overlaps the one before if it must. The quanta are the first set's.
fn by_elman(networks: &SetNetworks, trace: &Trace, mut jobs: Vec<JobForecast>) -> Prediction {
    let oracle = trace.jobs.iter().all(|job| job.run > 0);
    let (mut quanta, mut sums, sets) = (Vec::new(), [0.0; 2], jobs.len().div_ceil(SET));
    for start in (0..sets).map(|set| (set * SET).min(trace.jobs.len() - SET)).rev() {
        for (sum, given) in sums.iter_mut().zip([false, oracle]) {
            let member = |index: usize| {
                let job = &trace.jobs[index];
                (index, Member::new(if given { job.run } else { jobs[index].median }, trace.declared_by(job)))
            };
            let mut set = Vec::from_iter((start..start + SET).map(member));
            set.sort_by_key(|(_, job)| job.burst);
            let (indices, set): (Vec<usize>, Vec<Member>) = set.into_iter().unzip();
            *sum +=
                networks.mean_turnaround(&set, given.then(|| mean_io(&trace.jobs[start..start + SET]))) / SECOND as f64;
            let mut assignment = QueueAssignment::new(&set, SHOWN_RULES);
            for (queue, places) in assignment.queues.iter().enumerate() {
                indices[places.clone()].iter().for_each(|&index| jobs[index].queue = queue);
            }
            if start == 0 {
                Proposals::Network(Arc::new(networks.proposer.clone())).improve(&mut assignment);
                quanta = assignment.quanta;
            }
        }
    }
    let [from_forecasts_s, mean_turnaround_s] = sums.map(|sum| sum / sets as f64);
    Prediction {
        jobs,
        quanta,
        arrivals: Arrivals::Sets(SET),
        mean_turnaround_s,
        basis: Basis::Elman { oracle, from_forecasts_s },
        external: false,
    }
}

/// But for the Elman network, it reads no run time, nor measured I/O, even where the trace has them.
pub fn predict(trace: &Trace, supplied: Supplied, setup: Setup) -> Result<Prediction> {
    let predictor = Predictor::new(supplied, supplied.run_times(), trace, &[]);
    let forecasts = predictor.forecasts(trace, &trace.jobs);
    let of_job = |job: &Job| forecasts[job.known.row as usize].as_ref().unwrap_or(&predictor.fallback);
    let in_order: Vec<&Forecast> = trace.jobs.iter().map(of_job).collect();
    let fitted_to = in_order.iter().copied().step_by(in_order.len().div_ceil(2000));
    let bands = Arc::new(Bands::fit_to(&predictor.guard, fitted_to, setup.machine.switch_cost));
    let [low, high] =
        if let Supplied::Model(model) = supplied { model.description.stale_interval } else { predictor.interval };
    let describe = |&forecast: &&Forecast| JobForecast {
        median: forecast.quantile(0.5),
        p10: forecast.quantile(low),
        p90: forecast.quantile(high),
        queue: bands.place(&predictor.guard.apply(forecast).survival, 0).0,
    };
    let jobs: Vec<JobForecast> = in_order.par_iter().map(describe).collect();
    if let (Supplied::Model(Model { sets: Some(networks), .. }), SET..) = (supplied, jobs.len()) {
        return Ok(by_elman(networks, trace, jobs));
    }

    let arrivals = Arrivals::choose(trace.has_arrivals(), setup.load, setup.together);
    let longest = predictor.fallback.quantile(0.9999);
    let sample = |number: usize| {
        let seed = setup.seed.wrapping_add((number as u64) << 32);
        let mut random = Random::seed_from_u64(seed);
        let draw = |((job, forecast), described): ((&Job, &&Forecast), &JobForecast)| {
            let run =
                forecast.quantile(random.random_range(DRAWN_SHARES)).min(longest.max(described.p90.saturating_mul(2)));
            Job { run, io_every: 0, ..*job }
        };
        let drawn: Vec<Job> = trace.jobs.iter().zip(&in_order).zip(&jobs).map(draw).collect();
        let policy = || {
            GittinsMlfq::new(
                StoredSurvival::new(forecasts.clone(), predictor.guard.clone(), false),
                bands.clone(),
                None,
            )
        };
        let workload = Workload::new(drawn.into(), arrivals, setup.machine.cpus, seed)?;
        let outcome = workload.replay(|jobs| engine::replay(policy(), jobs, setup.machine, Keep::Totals))?;
        Ok(outcome.mean_turnaround() / SECOND as f64)
    };
    let samples =
        if matches!(arrivals, Arrivals::Poisson(_)) { 21 } else { (SAMPLED_JOBS / jobs.len()).clamp(11, 201) };
    let mut means = (0..samples).into_par_iter().map(sample).collect::<Result<Vec<f64>>>()?;
    Ok(Prediction {
        quanta: bands.quanta().to_vec(),
        arrivals,
        mean_turnaround_s: quantile(&mut means, 50),
        basis: Basis::Samples { count: samples, interval_s: [quantile(&mut means, 10), quantile(&mut means, 90)] },
        external: matches!(supplied, Supplied::External(_)),
        jobs,
    })
}
