//! Forecasts for jobs that have not ended, and the turnaround that they add up to.

use std::sync::Arc;

use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use turnaround_core::engine;
use turnaround_core::engine::{Job, Keep};
use turnaround_core::error::Result;
use turnaround_core::forecast::sets::{Member, SET, SetNetworks};
use turnaround_core::forecast::{
    ByRow, Conditional, Distribution, Forecast, Model, Quantiles, StoredSurvival, log_seconds, program_numbers,
};
use turnaround_core::metrics::quantile;
use turnaround_core::policy::{Bands, GittinsMlfq, Proposals, QueueAssignment};
use turnaround_core::random::Random;
use turnaround_core::time::{NEVER, Nanos, SECOND};

use super::caveats::Experience;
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

/// Jobs err together. An input takes its program's draw with the first chance, and a job its input's with the second, so
/// the errors of one program correlate by 0.4, and those of one input by 0.8.
const SHARED_DRAW: [f64; 2] = [0.7, 0.9];

pub struct JobForecast {
    pub median: Nanos,
    pub p10: Nanos,
    pub p90: Nanos,
    /// On arrival, or after the time that it has run; 0 is the top.
    pub queue: usize,
    pub caveats: Vec<String>,
}

/// A forecast of the whole run time, between the time that the job has run and its limit.
struct Bounded<'a> {
    forecast: &'a Forecast,
    elapsed: Nanos,
    /// `NEVER` if it has none, or has outlived it.
    limit: Nanos,
}

impl Bounded<'_> {
    fn quantile(&self, share: f32) -> Nanos {
        match self.elapsed {
            0 => self.forecast.quantile(share).min(self.limit),
            elapsed => Conditional::new(self.forecast, elapsed).quantile(share).clamp(elapsed, self.limit),
        }
    }

    fn remaining(&self, share: f32) -> Nanos {
        (self.quantile(share) - self.elapsed).max(1)
    }

    /// What the policy goes by in a replay that starts now.
    fn of_remaining(&self) -> Forecast {
        let shares = [0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98];
        Forecast::Quantiles(Quantiles::through(shares.map(|share| (share, log_seconds(self.remaining(share))))))
    }
}

fn caveats(trace: &Trace, supplied: Supplied, forecasts: &[Bounded]) -> Vec<Vec<String>> {
    let mut experience = if let Supplied::Model(model) = supplied { Some(Experience::of(model)) } else { None };
    let of_job = |(job, bounded): (&Job, &Bounded)| {
        let declared = trace.declared_by(job);
        let mut caveats = experience.as_mut().map_or(Vec::new(), |experience| experience.caveats(declared));
        if matches!(supplied, Supplied::External(external) if external.by_row[job.known.row as usize].is_none()) {
            caveats.push("Your forecasts have none for this job, so it gets the spread of the others.".to_owned());
        }
        if declared.requested.is_some_and(|limit| (1..bounded.elapsed).contains(&limit)) {
            caveats.push("The job has run past its time limit, so the forecast ignores the limit.".to_owned());
        }
        if bounded.elapsed > 0 && bounded.elapsed > bounded.forecast.quantile(0.99) {
            caveats.push("The job has already run for longer than 99% of its forecast.".to_owned());
        }
        caveats
    };
    trace.jobs.iter().zip(forecasts).map(of_job).collect()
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

/// For one sample: at which share of its forecast each job ends. `programs` has a number for each declaration.
fn draw_shares(trace: &Trace, programs: &[usize], random: &mut Random) -> impl Fn(&Job, &mut Random) -> f32 + use<> {
    let follow = |leader: f32, chance: f64, random: &mut Random| match random.random_bool(chance) {
        true => leader,
        false => random.random_range(DRAWN_SHARES),
    };
    let of_programs = Vec::from_iter(trace.declared.iter().map(|_| random.random_range(DRAWN_SHARES)));
    let of_inputs =
        Vec::from_iter(programs.iter().map(|&program| follow(of_programs[program], SHARED_DRAW[0], random)));
    move |job, random| follow(of_inputs[job.known.declared as usize], SHARED_DRAW[1], random)
}

/// But for the Elman network, it reads no run time, nor measured I/O, even where the trace has them.
pub fn predict(trace: &Trace, supplied: Supplied, setup: Setup) -> Result<Prediction> {
    let predictor = Predictor::new(supplied, supplied.run_times(), trace, &[]);
    let forecasts = predictor.forecasts(trace, &trace.jobs);
    let of_job = |job: &Job| forecasts[job.known.row as usize].as_ref().unwrap_or(&predictor.fallback);
    let has_limits = !matches!(supplied, Supplied::Model(model) if !model.description.takes_requests_as_limits());
    let bounded = |job: &Job| {
        let elapsed = trace.elapsed(job);
        let limit = trace.declared_by(job).requested.filter(|&limit| has_limits && limit >= elapsed.max(1));
        Bounded { forecast: of_job(job), elapsed, limit: limit.unwrap_or(NEVER) }
    };
    let in_order = Vec::from_iter(trace.jobs.iter().map(bounded));
    let fitted_to = in_order.iter().map(|job| job.forecast).step_by(in_order.len().div_ceil(2000));
    let bands = Arc::new(Bands::fit_to(&predictor.guard, fitted_to, setup.machine.switch_cost));
    let calibrated =
        if let Supplied::Model(model) = supplied { model.description.stale_interval } else { predictor.interval };
    let describe = |(job, caveats): (&Bounded, Vec<String>)| JobForecast {
        median: job.quantile(0.5),
        p10: job.quantile(job.forecast.interval(calibrated)[0]),
        p90: job.quantile(job.forecast.interval(calibrated)[1]),
        queue: bands.queue(&predictor.guard.apply(job.forecast).survival, job.elapsed),
        caveats,
    };
    let jobs: Vec<JobForecast> = in_order.par_iter().zip(caveats(trace, supplied, &in_order)).map(describe).collect();
    if let (Supplied::Model(Model { sets: Some(networks), .. }), SET..) = (supplied, jobs.len()) {
        return Ok(by_elman(networks, trace, jobs));
    }

    let arrivals = Arrivals::choose(trace.has_arrivals(), setup.load, setup.together);
    let longest = predictor.fallback.quantile(0.9999);
    let mut remaining = forecasts.to_vec();
    for (job, running) in trace.jobs.iter().zip(&in_order).filter(|(_, job)| job.elapsed > 0) {
        remaining[job.known.row as usize] = Some(running.of_remaining());
    }
    let remaining = ByRow::from(remaining);
    let programs = program_numbers(&trace.declared);
    let sample = |number: usize| {
        let seed = setup.seed.wrapping_add((number as u64) << 32);
        let mut random = Random::seed_from_u64(seed);
        let shares = draw_shares(trace, &programs, &mut random);
        let draw = |((job, forecast), described): ((&Job, &Bounded), &JobForecast)| {
            let share = shares(job, &mut random);
            let run = forecast.remaining(share).min(longest.max(described.p90.saturating_mul(2)));
            Job { run, io_every: 0, ..*job }
        };
        let drawn: Vec<Job> = trace.jobs.iter().zip(&in_order).zip(&jobs).map(draw).collect();
        let policy = || {
            GittinsMlfq::new(
                StoredSurvival::new(remaining.clone(), predictor.guard.clone(), false),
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
