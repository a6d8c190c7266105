//! Options and fitting for the policies whose quanta follow the bursts of the ready jobs.

use std::sync::Arc;

use rand::SeedableRng;
use turnaround_core::engine::Job;
use turnaround_core::error::{Error, Result};
use turnaround_core::forecast::sets::Member;
use turnaround_core::forecast::{Bursts, Elman, Feed, Forecast, Model, Quantiles, log_seconds};
use turnaround_core::job::Declared;
use turnaround_core::options::{Options, one_of, up_to, yes_or_no};
use turnaround_core::oracle::{Sight, TrueBursts};
use turnaround_core::policy::{AdaptiveRr, Dtq, Middle, Policy, Proposals, Rules, Table};
use turnaround_core::random::Random;

use super::settings::Settings;
use crate::protocol::built_in;
use crate::protocol::experiment::Stage;
use crate::protocol::fitted::Entrant;
use crate::protocol::predictor::Supplied;
use crate::train::sets::{POOL, Prospect, rehearsed};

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

fn feed<'a>(stage: &'a Stage<'a>) -> Result<Feed<'a>> {
    stage.feed().map_err(|cause| match cause {
        Error::Refused(why) => Error::Refused(format!("{why}; bursts=true takes the true run times instead")),
        other => other,
    })
}

/// The quanta are those that the policy gives the first jobs.
fn entrant<'a, P: Policy<Sees: Sight> + 'a>(
    stage: &Stage,
    fresh: impl Fn() -> P + Send + Sync + 'a,
    quanta: impl Fn(&P) -> Option<Vec<u64>>,
) -> Entrant<'a> {
    let (mut policy, jobs) = (fresh(), stage.scored.sets().next().unwrap_or_default());
    for (slot, job) in jobs.iter().take_while(|job| job.arrival == jobs[0].arrival).enumerate() {
        policy.arrive(slot, Sight::of(job.known, job.run), 0);
    }
    policy.pick(0);
    Entrant { dynamic: true, ..Entrant::new(quanta(&policy), fresh) }
}

pub fn dtq<'a>(settings: &Settings, stage: &'a Stage<'a>, search: Option<(Proposals, usize)>) -> Result<Entrant<'a>> {
    fn on<'a, B>(bursts: B, stage: &'a Stage<'a>, rules: Rules, search: Option<(Proposals, usize)>) -> Entrant<'a>
    where
        B: Bursts<Sees: Sight> + Clone + Send + Sync + 'a,
    {
        entrant(stage, move || Dtq::new(bursts.clone(), &stage.trace.declared, rules, search.clone()), Dtq::quanta)
    }
    let rules = settings.dynamic.rules;
    if rules.own_priorities
        && stage.trace.declared.iter().any(|job| job.priority.is_some_and(|priority| priority <= 0.0))
    {
        return Err(Error::Refused(
            "its formula divides by priorities, so they must be above 0; priorities=order ignores them".to_owned(),
        ));
    }
    // A quantum is about a burst ÷ the square of the priority, and each turn costs what twenty of an MLFQ do.
    let priorities = stage
        .scored
        .jobs
        .iter()
        .filter_map(|job| stage.trace.declared_by(job).priority)
        .filter(|_| rules.own_priorities);
    let turns =
        priorities.map(|priority| priority * priority).sum::<f64>() / rules.set.min(stage.scored.jobs.len()) as f64;
    if 20.0 * turns > stage.setup.machine.event_budget as f64 {
        return Err(Error::Refused(format!(
            "these priorities make its quanta so short that it needs {turns:.0e} turns; priorities=order ignores them"
        )));
    }
    Ok(match settings.dynamic.true_bursts {
        Some(true) => on(TrueBursts, stage, rules, search),
        _ => on(feed(stage)?, stage, rules, search).fed_by(stage),
    })
}

pub fn dtq_rnn<'a>(settings: &Settings, stage: &'a Stage<'a>) -> Result<Entrant<'a>> {
    let Dynamic { true_bursts, rules, random_proposals, rounds } = settings.dynamic;
    if rules.set.min(stage.scored.jobs.len()) > MOST_SEARCHED {
        return Err(Error::Refused(format!("it searches sets of at most {MOST_SEARCHED} jobs")));
    }
    let true_bursts = true_bursts == Some(true);
    if !true_bursts {
        feed(stage)?;
    }
    let proposals = match random_proposals {
        true => Proposals::Random(Random::seed_from_u64(stage.setup.seed)),
        false => Proposals::Network(Arc::new(proposer(stage, rules, true_bursts)?)),
    };
    dtq(settings, stage, Some((proposals, rounds)))
}

/// An oracle, unless it is asked to forecast or the user gives forecasts.
pub fn round_robin<'a>(settings: &Settings, stage: &'a Stage<'a>, middle: Middle) -> Result<Entrant<'a>> {
    if settings.dynamic.true_bursts.unwrap_or(stage.external().is_none()) {
        return Ok(entrant(stage, move || AdaptiveRr::new(TrueBursts, middle), |policy| Some(vec![policy.quantum()])));
    }
    let feed = feed(stage)?;
    Ok(entrant(stage, move || AdaptiveRr::new(feed.clone(), middle), |policy| Some(vec![policy.quantum()]))
        .fed_by(stage))
}

fn anonymous(forecasts: impl IntoIterator<Item = Forecast>) -> Vec<Prospect> {
    forecasts.into_iter().map(|forecast| Prospect::new(Member::new(1, &Declared::default()), &forecast)).collect()
}

/// A model's own, if it has one. Otherwise one is trained, on the built-in model's jobs if there are no others.
fn proposer(stage: &Stage, rules: Rules, true_bursts: bool) -> Result<Elman> {
    if let (Some(Supplied::Model(Model { sets: Some(sets), .. })), true) = (stage.supplied, rules == Rules::PAPER) {
        return Ok(sets.proposer.clone());
    }
    let (trace, training) = (stage.trace, &stage.split.training[..]);
    let known = |job: &Job| {
        let exactly = Forecast::Quantiles(Quantiles::through([(0.5, log_seconds(job.run))]));
        Prospect::new(Member::new(1, trace.declared_by(job)), &exactly)
    };
    let pool = match (true_bursts, training) {
        (true, []) => anonymous(built_in::model()?.sample.into_iter().map(Forecast::Mixture)),
        (true, _) => training.iter().rev().take(POOL).map(known).collect(),
        (false, _) => match stage.supply()? {
            Supplied::Model(model) if !training.is_empty() => rehearsed(model, trace, training),
            _ => anonymous(stage.predictor()?.sample.iter().chain([&stage.predictor()?.fallback]).cloned()),
        },
    };
    Ok(crate::train::sets::proposer(&pool, rules, stage.setup.seed))
}
