//! The policies whose quanta follow the bursts of the ready jobs.

use std::sync::Arc;

use rand::SeedableRng;
use turnaround_core::engine::Job;
use turnaround_core::error::{Error, Result};
use turnaround_core::forecast::sets::Member;
use turnaround_core::forecast::{Elman, Feed, Forecast, Horizon, Model, Quantiles, log_seconds};
use turnaround_core::job::Declared;
use turnaround_core::options::Options;
use turnaround_core::oracle::{JobView, TrueBursts};
use turnaround_core::policy::{AdaptiveRr, AdaptiveRrOptions, Dtq, DtqOptions, Middle, Policy, Proposals, Rules};
use turnaround_core::random::Random;

use crate::protocol::built_in;
use crate::protocol::cpu::fitted::FittedPolicy;
use crate::protocol::cpu::scoring::CpuSpec;
use crate::protocol::experiment::Experiment;
use crate::protocol::predictor::Supplied;
use crate::train::sets::{JobDraws, POOL, forecast_training_jobs};

/// Judging one proposal takes time in the square of a set's size.
const MOST_SEARCHED: usize = 1000;

type Search = Option<(Proposals, usize)>;

fn feed<'a>(experiment: &'a Experiment<'a>) -> Result<Feed<'a>> {
    experiment.feed().map_err(|cause| match cause {
        Error::Refused(why) => Error::Refused(format!("{why}; bursts=true takes the true run times instead")),
        other => other,
    })
}

/// It reports the quanta that it gives the first jobs.
fn dynamic<'a, P: Policy<Sees: JobView> + 'a>(
    experiment: &Experiment,
    fresh: impl Fn() -> P + Send + Sync + 'a,
) -> FittedPolicy<'a> {
    let (mut policy, jobs) = (fresh(), experiment.scored.sets().next().map_or(&[][..], |set| set.all));
    for (slot, job) in jobs.iter().take_while(|job| job.arrival == jobs[0].arrival).enumerate() {
        let first_burst = experiment.trace.burst_lists.of(job).first().filter(|_| policy.horizon() == Horizon::Burst);
        policy.arrive(slot, JobView::of(job.known, *first_burst.unwrap_or(&job.run)), 0);
    }
    policy.pick(0);
    FittedPolicy::new(fresh).with_first_quanta(policy.quanta())
}

/// An oracle, unless it is asked to forecast or the user gives forecasts.
pub fn adaptive_rr(options: &Options, middle: Middle) -> Result<CpuSpec> {
    let AdaptiveRrOptions { true_bursts } = AdaptiveRrOptions::parse(options)?;
    let spec = CpuSpec::of(move |experiment| {
        if true_bursts.unwrap_or(experiment.external().is_none()) {
            return Ok(dynamic(experiment, move || AdaptiveRr::new(TrueBursts, middle)));
        }
        let feed = feed(experiment)?;
        Ok(dynamic(experiment, move || AdaptiveRr::new(feed.clone(), middle)).on_forecasts_of(experiment))
    });
    Ok(if true_bursts == Some(true) { spec } else { spec.learning(true_bursts.is_some()) })
}

pub fn dtq(options: &Options) -> Result<CpuSpec> {
    let options = DtqOptions::parse(options, false)?;
    let spec = CpuSpec::of(move |experiment| fit_dtq(experiment, options, None));
    Ok(if options.true_bursts { spec } else { spec.learning(true) })
}

pub fn dtq_rnn(options: &Options) -> Result<CpuSpec> {
    let options = DtqOptions::parse(options, true)?;
    let spec = CpuSpec::of(move |experiment| fit_dtq(experiment, options, fit_search(experiment, options)?));
    Ok(if options.true_bursts { spec } else { spec.learning(true) })
}

fn fit_dtq<'a>(experiment: &'a Experiment<'a>, options: DtqOptions, search: Search) -> Result<FittedPolicy<'a>> {
    let (declared, rules) = (&experiment.trace.declared, options.rules);
    if rules.own_priorities {
        check_priorities(experiment, rules)?;
    }
    if options.true_bursts {
        return Ok(dynamic(experiment, move || Dtq::new(TrueBursts, declared, rules, search.clone())));
    }
    let feed = feed(experiment)?;
    Ok(dynamic(experiment, move || Dtq::new(feed.clone(), declared, rules, search.clone())).on_forecasts_of(experiment))
}

fn check_priorities(experiment: &Experiment, rules: Rules) -> Result<()> {
    let refuse = |why: &str| Err(Error::Refused(format!("{why}; priorities=order ignores them")));
    let (trace, jobs) = (experiment.trace, &experiment.scored.jobs);
    if trace.declared.iter().any(|job| job.priority.is_some_and(|priority| priority <= 0.0)) {
        return refuse("its formula divides by priorities, so they must be above 0");
    }
    // A quantum is about a burst ÷ the square of the priority, and each turn costs what twenty of an MLFQ do.
    let priorities = jobs.iter().filter_map(|job| trace.declared_by(job).priority);
    let turns = priorities.map(|priority| priority * priority).sum::<f64>() / rules.set.min(jobs.len()) as f64;
    if 20.0 * turns > experiment.setup.machine.event_budget as f64 {
        return refuse(&format!("these priorities make its quanta so short that it needs {turns:.0e} turns"));
    }
    Ok(())
}

fn fit_search<'a>(experiment: &'a Experiment<'a>, options: DtqOptions) -> Result<Search> {
    let DtqOptions { true_bursts, rules, random_proposals, rounds } = options;
    if rules.set.min(experiment.scored.jobs.len()) > MOST_SEARCHED {
        return Err(Error::Refused(format!("it searches sets of at most {MOST_SEARCHED} jobs")));
    }
    if !true_bursts {
        feed(experiment)?;
    }
    let proposals = match random_proposals {
        true => Proposals::Random(Random::seed_from_u64(experiment.setup.seed)),
        false => Proposals::Network(Arc::new(proposer(experiment, rules, true_bursts)?)),
    };
    Ok(Some((proposals, rounds)))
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
        (true, []) => anonymous(built_in::model()?.sample.into_iter().map(Forecast::from)),
        (true, _) => training.iter().rev().take(POOL).map(known).collect(),
        (false, _) => match experiment.supply()? {
            Supplied::Model(model) if !training.is_empty() => forecast_training_jobs(model, trace, training),
            _ => anonymous(experiment.predictor()?.sample.iter().chain([&experiment.predictor()?.fallback]).cloned()),
        },
    };
    Ok(crate::train::sets::proposer(&pool, rules, experiment.setup.seed))
}
