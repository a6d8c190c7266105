//! Options and fitting for the policies whose quanta follow the bursts of the ready jobs.

use std::sync::Arc;

use rand::SeedableRng;
use turnaround_core::engine::Job;
use turnaround_core::error::{Error, Result};
use turnaround_core::forecast::sets::Member;
use turnaround_core::forecast::{Bursts, Elman, Feed, Forecast, Model, Quantiles, log_seconds};
use turnaround_core::job::Declared;
use turnaround_core::options::{Options, one_of, up_to, yes_or_no};
use turnaround_core::oracle::{JobView, TrueBursts};
use turnaround_core::policy::{AdaptiveRr, Dtq, Middle, Policy, Proposals, Rules, Table};
use turnaround_core::random::Random;

use super::settings::Settings;
use crate::protocol::built_in;
use crate::protocol::experiment::Experiment;
use crate::protocol::fitted::FittedPolicy;
use crate::protocol::predictor::Supplied;
use crate::train::sets::{JobDraws, POOL, forecast_training_jobs};

pub const DTQ_KEYS: &[&str] = &["bursts", "set", "queues", "priorities", "highest"];
pub const SEARCH_KEYS: &[&str] = &["bursts", "set", "queues", "priorities", "highest", "proposals", "rounds"];
/// Judging one proposal takes time in the square of a set's size.
const MOST_SEARCHED: usize = 1000;

#[derive(Debug, Clone, Default)]
pub struct Dynamic {
    pub true_bursts: Option<bool>,
    rules: Rules,
    random_proposals: bool,
    rounds: usize,
}

impl Dynamic {
    pub fn read(options: &Options) -> Result<Self> {
        let bursts = |text: &str| one_of(&[("forecast", false)], text).or_else(|_| yes_or_no(text));
        let set = |text: &str| one_of(&[("all", usize::MAX)], text).or_else(|_| up_to(u32::MAX as usize, text));
        let priorities = |text: &str| one_of(&[("order", false), ("column", true), ("class", true)], text);
        let rules = Rules {
            set: options.get("set", set)?.unwrap_or(Rules::PAPER.set),
            queues: options.get("queues", |text| up_to(Table::MOST_LEVELS, text))?.unwrap_or(Rules::PAPER.queues),
            own_priorities: options.get("priorities", priorities)?.unwrap_or(true),
            highest_is_least: options
                .get("highest", |text| one_of(&[("min", true), ("max", false)], text))?
                .unwrap_or(false),
        };
        Ok(Self {
            true_bursts: options.get("bursts", bursts)?,
            rules,
            random_proposals: options
                .get("proposals", |text| one_of(&[("network", false), ("random", true)], text))?
                .unwrap_or(false),
            rounds: options.get("rounds", |text| up_to(100, text))?.unwrap_or(1),
        })
    }
}

fn feed<'a>(experiment: &'a Experiment<'a>) -> Result<Feed<'a>> {
    experiment.feed().map_err(|cause| match cause {
        Error::Refused(why) => Error::Refused(format!("{why}; bursts=true takes the true run times instead")),
        other => other,
    })
}

/// The quanta are those that the policy gives the first jobs.
fn fit_policy<'a, P: Policy<Sees: JobView> + 'a>(
    experiment: &Experiment,
    fresh: impl Fn() -> P + Send + Sync + 'a,
    quanta: impl Fn(&P) -> Option<Vec<u64>>,
) -> FittedPolicy<'a> {
    let (mut policy, jobs) = (fresh(), experiment.scored.sets().next().unwrap_or_default());
    for (slot, job) in jobs.iter().take_while(|job| job.arrival == jobs[0].arrival).enumerate() {
        policy.arrive(slot, JobView::of(job.known, job.run), 0);
    }
    policy.pick(0);
    FittedPolicy { dynamic: true, ..FittedPolicy::new(quanta(&policy), fresh) }
}

pub fn dtq<'a>(
    settings: &Settings,
    experiment: &'a Experiment<'a>,
    search: Option<(Proposals, usize)>,
) -> Result<FittedPolicy<'a>> {
    fn on<'a, B>(
        bursts: B,
        experiment: &'a Experiment<'a>,
        rules: Rules,
        search: Option<(Proposals, usize)>,
    ) -> FittedPolicy<'a>
    where
        B: Bursts<Sees: JobView> + Clone + Send + Sync + 'a,
    {
        fit_policy(
            experiment,
            move || Dtq::new(bursts.clone(), &experiment.trace.declared, rules, search.clone()),
            Dtq::quanta,
        )
    }
    let rules = settings.dynamic.rules;
    if rules.own_priorities
        && experiment.trace.declared.iter().any(|job| job.priority.is_some_and(|priority| priority <= 0.0))
    {
        return Err(Error::Refused(
            "its formula divides by priorities, so they must be above 0; priorities=order ignores them".to_owned(),
        ));
    }
    // A quantum is about a burst ÷ the square of the priority, and each turn costs what twenty of an MLFQ do.
    let priorities = experiment
        .scored
        .jobs
        .iter()
        .filter_map(|job| experiment.trace.declared_by(job).priority)
        .filter(|_| rules.own_priorities);
    let turns = priorities.map(|priority| priority * priority).sum::<f64>()
        / rules.set.min(experiment.scored.jobs.len()) as f64;
    if 20.0 * turns > experiment.setup.machine.event_budget as f64 {
        return Err(Error::Refused(format!(
            "these priorities make its quanta so short that it needs {turns:.0e} turns; priorities=order ignores them"
        )));
    }
    Ok(match settings.dynamic.true_bursts {
        Some(true) => on(TrueBursts, experiment, rules, search),
        _ => on(feed(experiment)?, experiment, rules, search).fed_by(experiment),
    })
}

pub fn dtq_rnn<'a>(settings: &Settings, experiment: &'a Experiment<'a>) -> Result<FittedPolicy<'a>> {
    let Dynamic { true_bursts, rules, random_proposals, rounds } = settings.dynamic;
    if rules.set.min(experiment.scored.jobs.len()) > MOST_SEARCHED {
        return Err(Error::Refused(format!("it searches sets of at most {MOST_SEARCHED} jobs")));
    }
    let true_bursts = true_bursts == Some(true);
    if !true_bursts {
        feed(experiment)?;
    }
    let proposals = match random_proposals {
        true => Proposals::Random(Random::seed_from_u64(experiment.setup.seed)),
        false => Proposals::Network(Arc::new(proposer(experiment, rules, true_bursts)?)),
    };
    dtq(settings, experiment, Some((proposals, rounds)))
}

/// An oracle, unless it is asked to forecast or the user gives forecasts.
pub fn round_robin<'a>(
    settings: &Settings,
    experiment: &'a Experiment<'a>,
    middle: Middle,
) -> Result<FittedPolicy<'a>> {
    if settings.dynamic.true_bursts.unwrap_or(experiment.external().is_none()) {
        return Ok(fit_policy(
            experiment,
            move || AdaptiveRr::new(TrueBursts, middle),
            |policy| Some(vec![policy.quantum()]),
        ));
    }
    let feed = feed(experiment)?;
    Ok(fit_policy(experiment, move || AdaptiveRr::new(feed.clone(), middle), |policy| Some(vec![policy.quantum()]))
        .fed_by(experiment))
}

fn anonymous(forecasts: impl IntoIterator<Item = Forecast>) -> Vec<JobDraws> {
    forecasts.into_iter().map(|forecast| JobDraws::new(Member::new(1, &Declared::default()), &forecast)).collect()
}

/// A model's own, if it has one. Otherwise one is trained, on the built-in model's jobs if there are no others.
fn proposer(experiment: &Experiment, rules: Rules, true_bursts: bool) -> Result<Elman> {
    if let (Some(Supplied::Model(Model { sets: Some(sets), .. })), true) = (experiment.supplied, rules == Rules::PAPER)
    {
        return Ok(sets.proposer.clone());
    }
    let (trace, training) = (experiment.trace, &experiment.split.training[..]);
    let known = |job: &Job| {
        let exactly = Forecast::Quantiles(Quantiles::through([(0.5, log_seconds(job.run))]));
        JobDraws::new(Member::new(1, trace.declared_by(job)), &exactly)
    };
    let pool = match (true_bursts, training) {
        (true, []) => anonymous(built_in::model()?.sample.into_iter().map(Forecast::Mixture)),
        (true, _) => training.iter().rev().take(POOL).map(known).collect(),
        (false, _) => match experiment.supply()? {
            Supplied::Model(model) if !training.is_empty() => forecast_training_jobs(model, trace, training),
            _ => anonymous(experiment.predictor()?.sample.iter().chain([&experiment.predictor()?.fallback]).cloned()),
        },
    };
    Ok(crate::train::sets::proposer(&pool, rules, experiment.setup.seed))
}
