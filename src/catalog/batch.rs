//! Every batch policy by name. A new one is a file in `admission/` and a row in [`POLICIES`].

use rand::SeedableRng;
use rayon::prelude::*;
use turnaround_core::admission::{
    Adaptation, Easy, Estimates, Forecasts, LastTwo, LearnedState, Method, Order, Requests, Taylor, Valuation, Weights,
};
use turnaround_core::error::{Error, Result, misuse};
use turnaround_core::options::{Options, not_negative, positive_number};
use turnaround_core::oracle::{JobView, TrueBursts};
use turnaround_core::random::Random;
use turnaround_core::time;
use turnaround_core::time::{MINUTE, NEVER, Nanos, SECOND};

use super::cpu::{Kind, expand};
use crate::protocol::batch::experiment::{BatchExperiment, BatchJobs, SHORTEST};
use crate::protocol::batch::parameters::{Parameters, shares};

/// Without it, wide jobs starve for months in a sorted queue.
const MAX_WAIT: Nanos = 200_000 * SECOND;

struct Row {
    names: &'static [&'static str],
    keys: &'static [&'static str],
    learns: bool,
    /// Whether it is shown for Taylor's jobs, and for a trace.
    listed: [bool; 2],
    evaluate: fn(&Request, &BatchExperiment) -> Result<Schedule>,
}

const FIXED_KEYS: &[&str] = &["weights", "value", "window"];
const LEARNER_KEYS: &[&str] = &["weights", "value", "window", "step", "theta", "group"];

#[rustfmt::skip]
const POLICIES: &[Row] = &[
    Row { names: &["fcfs"], keys: &[], learns: false, listed: [false, true], evaluate: |_, experiment| easy(experiment, Requests, Order::NoBackfill) },
    Row { names: &["easy"], keys: &[], learns: false, listed: [false, true], evaluate: |_, experiment| easy(experiment, Requests, Order::Arrival) },
    Row { names: &["easy++", "easy-plus-plus"], keys: &[], learns: true, listed: [false, true], evaluate: easy_plus_plus },
    Row { names: &["easy-sorted"], keys: &["max_wait", "express"], learns: false, listed: [false, true], evaluate: easy_sorted },
    Row { names: &["neural-easy"], keys: &["max_wait", "reserve", "headroom", "express"], learns: true, listed: [false, true], evaluate: neural_easy },
    Row { names: &["taylor"], keys: FIXED_KEYS, learns: false, listed: [true, true], evaluate: |request, experiment| taylor(request, experiment, Method::Fixed) },
    Row { names: &["taylor-tuned"], keys: &["window"], learns: false, listed: [false, false], evaluate: taylor_tuned },
    Row { names: &["taylor-correction"], keys: LEARNER_KEYS, learns: true, listed: [true, true], evaluate: |request, experiment| taylor(request, experiment, Method::Correction) },
    Row { names: &["taylor-reinforcement"], keys: LEARNER_KEYS, learns: true, listed: [true, true], evaluate: |request, experiment| taylor(request, experiment, Method::Reinforcement) },
    Row { names: &["easy-clairvoyant"], keys: &[], learns: false, listed: [false, true], evaluate: |_, experiment| easy(experiment, TrueBursts, Order::Arrival) },
    Row { names: &["sjbf-clairvoyant"], keys: &[], learns: false, listed: [false, true], evaluate: |_, experiment| easy(experiment, TrueBursts, Order::SortedBackfill) },
];

/// A policy as the user asked for it.
#[derive(Clone)]
pub struct Request {
    pub label: String,
    row: &'static Row,
    parameters: Parameters,
    max_wait: Option<Nanos>,
    reserve: Option<f64>,
    headroom: Option<f64>,
    express: Option<Option<Nanos>>,
}

#[derive(Default)]
pub struct Schedule {
    pub starts: Vec<Nanos>,
    pub oracle: bool,
    pub external: bool,
    pub max_wait: Option<Nanos>,
    /// As it stands at the end.
    pub taylor: Option<Taylor>,
}

impl Request {
    pub fn parse(text: &str) -> Result<Self> {
        let options = Options::parse(text)?;
        let Some(row) = POLICIES.iter().find(|row| row.names.contains(&options.name.replace('_', "-").as_str())) else {
            let names: Vec<&str> = POLICIES.iter().map(|row| row.names[0]).collect();
            misuse!("there is no batch policy `{}`; they are {}", options.name, names.join(", "));
        };
        options.allow_only(row.keys)?;
        let share =
            |text: &str| Some(not_negative(text)?).filter(|&share| share <= 1.0).ok_or("it is at most 1".to_owned());
        Ok(Self {
            label: text.to_owned(),
            row,
            parameters: Parameters::of_policy(&options)?,
            max_wait: options.get("max_wait", time::parse_or_off)?.map(|given| given.unwrap_or(NEVER)),
            reserve: options.get("reserve", |text| positive_number(text).and(share(text)))?,
            express: options.get("express", time::parse_or_off)?,
            headroom: options.get("headroom", share)?,
        })
    }

    pub fn parse_list(texts: &[String], has_trace: bool) -> Result<Vec<Self>> {
        let rows = POLICIES.iter().map(|row| (row.names[0], row.listed[usize::from(has_trace)]));
        expand(texts, rows).into_iter().map(Self::parse).collect()
    }

    pub fn name(&self) -> &'static str {
        self.row.names[0]
    }

    pub fn learns(&self) -> bool {
        self.row.learns
    }

    pub fn evaluate(&self, experiment: &BatchExperiment) -> Result<(Kind, Schedule)> {
        let schedule = (self.row.evaluate)(self, experiment)?;
        // Estimates may be a user's forecasts, and those may be the truth.
        let uses_estimates = experiment.forecast_estimates > 0 && self.name() != "fcfs" && !schedule.oracle;
        let external = experiment.base.external().filter(|_| schedule.external || uses_estimates);
        let oracle = schedule.oracle || external.is_some_and(|external| external.knows_truth);
        Ok((Kind::of(oracle, self.learns()), Schedule { oracle, external: external.is_some(), ..schedule }))
    }
}

fn need_estimates(experiment: &BatchExperiment) -> Result<()> {
    experiment.no_estimates.clone().map_or(Ok(()), Err)
}

fn easy<E: Estimates<Sees: JobView>>(experiment: &BatchExperiment, estimates: E, order: Order) -> Result<Schedule> {
    backfill(experiment, estimates, order, None)
}

fn backfill<E: Estimates<Sees: JobView>>(
    experiment: &BatchExperiment,
    estimates: E,
    order: Order,
    express: Option<Nanos>,
) -> Result<Schedule> {
    let oracle = <E::Sees as JobView>::ORACLE;
    if order != Order::NoBackfill && experiment.cluster.synthetic.is_some() && experiment.parameters.devices.is_some() {
        return Err(Error::Refused("backfilling reserves one resource, and --devices adds a second".to_owned()));
    }
    if order != Order::NoBackfill && !oracle {
        need_estimates(experiment)?;
    }
    let mut policy = Easy::new(estimates, order);
    policy.express = express;
    let max_wait =
        if let Order::Sorted(max_wait) = order { Some(max_wait).filter(|&wait| wait != NEVER) } else { None };
    Ok(Schedule {
        starts: experiment.replay(&mut policy, &experiment.scored)?,
        oracle,
        max_wait,
        ..Schedule::default()
    })
}

fn easy_sorted(request: &Request, experiment: &BatchExperiment) -> Result<Schedule> {
    backfill(experiment, Requests, Order::Sorted(request.max_wait.unwrap_or(MAX_WAIT)), request.express.flatten())
}

fn easy_plus_plus(_request: &Request, experiment: &BatchExperiment) -> Result<Schedule> {
    let mut last_two = LastTwo::new(&experiment.base.trace.declared);
    experiment.base.split.training.iter().for_each(|job| last_two.record(job.known, job.run));
    easy(experiment, last_two, Order::SortedBackfill)
}

fn neural_easy(request: &Request, experiment: &BatchExperiment) -> Result<Schedule> {
    if experiment.cluster.synthetic.is_some() {
        return Err(Error::Refused("it learns from a trace, and these jobs are made up".to_owned()));
    }
    let shortest = experiment.judges_slowdown().then_some(SHORTEST);
    // Headroom trades a little turnaround for slowdown.
    let headroom = request.headroom.unwrap_or(if shortest.is_some() { 0.03 } else { 0.0 });
    let forecasts = Forecasts::new(experiment.base.feed()?, request.reserve.unwrap_or(0.9) as f32, headroom, shortest);
    let max_wait = request.max_wait.unwrap_or_else(|| default_max_wait(experiment).unwrap_or(MAX_WAIT));
    Ok(Schedule {
        external: true,
        ..backfill(
            experiment,
            forecasts,
            Order::Sorted(max_wait),
            request.express.unwrap_or(shortest.map(|_| 10 * MINUTE)),
        )?
    })
}

/// A quarter above the longest wait under `easy` on the training jobs, where that is less than usual.
fn default_max_wait(experiment: &BatchExperiment) -> Option<Nanos> {
    let tuning_jobs = experiment.tuning_jobs().ok()?;
    let starts = experiment.replay(&mut Easy::new(Requests, Order::Arrival), &tuning_jobs).ok()?;
    let longest = starts.iter().zip(&tuning_jobs.jobs).map(|(start, job)| start - job.arrival).max()?;
    Some(time::rounded((1.25 * longest as f64).max(experiment.base.mean_run())).min(MAX_WAIT))
}

fn run_taylor(
    request: &Request,
    experiment: &BatchExperiment,
    method: Method,
    weights: Option<Weights>,
    queue: &BatchJobs,
) -> Result<Schedule> {
    need_estimates(experiment)?;
    let given = request.parameters.or(experiment.parameters);
    let saved = experiment.saved.policies.get(request.name());
    let weights = weights.or(request.parameters.weights).and_then(shares).or(saved.map(|saved| saved.weights));
    let weights = weights.or(given.weights.and_then(shares)).unwrap_or([1.0 / 3.0; 3]);
    let probabilities =
        (method == Method::Reinforcement).then(|| saved.and_then(|saved| saved.probabilities).unwrap_or([[0.2; 5]; 8]));
    let adaptation = Adaptation {
        method,
        state: LearnedState { weights, probabilities },
        step: given.step.unwrap_or(0.05),
        theta: given.theta.unwrap_or(0.9),
        random: Random::seed_from_u64(experiment.base.setup.seed.rotate_left(32)),
    };
    let (valuation, window) =
        (given.value.unwrap_or(Valuation::Corrected), if experiment.cluster.synthetic.is_some() { 1000 } else { 100 });
    let mut policy =
        Taylor::new(experiment.scale, valuation, adaptation, given.group.unwrap_or(1), given.window.unwrap_or(window));
    let starts = experiment.replay(&mut policy, queue).map_err(|cause| match cause {
        Error::Refused(why) => Error::Refused(format!("{why}, because the printed value of each is negative")),
        other => other,
    })?;
    Ok(Schedule { starts, taylor: Some(policy), ..Schedule::default() })
}

fn taylor(request: &Request, experiment: &BatchExperiment, method: Method) -> Result<Schedule> {
    run_taylor(request, experiment, method, None, &experiment.scored)
}

/// The best of all weights in quarters, and of equal ones.
fn taylor_tuned(request: &Request, experiment: &BatchExperiment) -> Result<Schedule> {
    let tuning_jobs = experiment.tuning_jobs()?;
    let grid =
        (0..=4).flat_map(|w1| (0..=4 - w1).map(move |w2| [w1, w2, 4 - w1 - w2].map(f64::from))).chain([[1.0; 3]]);
    let cost = |weights: Weights| {
        let starts = run_taylor(request, experiment, Method::Fixed, Some(weights), &tuning_jobs).ok()?.starts;
        Some((weights, experiment.costs(&tuning_jobs.jobs, &starts).sum()))
    };
    let best = Vec::from_iter(grid).into_par_iter().filter_map(cost).min_by(|a, b| a.1.total_cmp(&b.1));
    run_taylor(request, experiment, Method::Fixed, best.map(|best| best.0), &experiment.scored)
}
