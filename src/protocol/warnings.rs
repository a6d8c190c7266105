//! Reasons to doubt a result.

use turnaround_core::engine::Job;
use turnaround_core::forecast::{Distribution, Model};
use turnaround_core::time::{readable, seconds};

use super::doubt::{ABOVE_FULL, Conditions};
use super::experiment::Experiment;
use super::predictor::Supplied;
use super::workload::Arrivals;
use crate::trace::{External, Trace};

/// Run times this many times longer or shorter than a model's are another kind of work.
const UNLIKE_FACTOR: f64 = 10.0;

pub fn of_experiment(experiment: &Experiment, forecasts: bool) -> Vec<String> {
    let mut warnings = experiment.trace.warnings();
    warnings.extend(of_load(&experiment.conditions()));
    warnings.extend(of_forecasts(experiment, forecasts));
    warnings
}

/// A load that the user has set needs no warning.
pub fn of_load(conditions: &Conditions) -> Option<String> {
    let is_high = |&load: &f64| load >= ABOVE_FULL && conditions.workload.arrivals == Arrivals::Recorded;
    conditions.load.filter(is_high).map(|load| conditions.overload(load))
}

pub fn of_forecasts(experiment: &Experiment, forecasts: bool) -> Vec<String> {
    let (scored, mut warnings) = (&experiment.split.scored, Vec::new());
    match experiment.supplied.filter(|_| forecasts).or(experiment.trained_model().map(Supplied::Model)) {
        Some(Supplied::Model(model)) if experiment.supplied.is_some() => {
            let mut fingerprints = Vec::from_iter(scored.iter().map(|job| experiment.trace.fingerprint(job)));
            // In order, each search finds its way in the cache.
            fingerprints.sort_unstable();
            if let seen @ 1.. = fingerprints.into_iter().filter(|&job| model.has_seen(job)).count() {
                let all = scored.len();
                warnings.push(format!(
                    "the model was trained on {seen} of the {all} jobs that it is scored on, which flatters it"
                ));
            }
            warnings.extend(unlike(model, experiment.trace, scored));
        }
        Some(supplied) => warnings.extend(of_supplied(supplied, experiment.trace, scored)),
        None => {}
    }
    warnings
}

pub fn of_supplied(supplied: Supplied, trace: &Trace, jobs: &[Job]) -> Vec<String> {
    let External { source, by_row, unmatched, knows_truth, doubts, .. } = match supplied {
        Supplied::Model(model) => return Vec::from_iter(unlike(model, trace, jobs)),
        Supplied::External(external) => external,
    };
    let missing = jobs.iter().filter(|job| by_row[job.known.row as usize].is_none()).count();
    let warnings = [
        (missing > 0).then(|| format!("{source} has no forecast for {missing} of {} jobs", jobs.len())),
        (*unmatched > 0)
            .then(|| format!("{source}: {unmatched} of its rows are incomplete or name no job of {}", trace.source)),
        knows_truth.then(|| format!("{source} holds the true run times, so a policy that uses it is an oracle")),
    ];
    warnings.into_iter().flatten().chain(doubts.iter().map(|doubt| format!("{source}: {doubt}"))).collect()
}

/// Jobs without a run time are judged by what they declare alone.
fn unlike(model: &Model, trace: &Trace, jobs: &[Job]) -> Option<String> {
    let mut signs = Vec::new();
    let sample: Vec<&Job> = jobs.iter().step_by(jobs.len().div_ceil(5000)).collect();
    let share = |holds: &dyn Fn(&Job) -> bool| 100 * sample.iter().filter(|job| holds(job)).count() / sample.len();
    if share(&|job| model.has_seen(trace.fingerprint(job))) >= 50 {
        return None;
    }
    if let strangers @ 50.. = share(&|job| !model.memory.knows(trace.declared_by(job))) {
        signs.push(format!("{strangers}% of its jobs are of users or programs that the model has not met"));
    }
    let declares = model.description.declares;
    let shares = turnaround_core::forecast::Declares::of(sample.iter().map(|job| trace.declared_by(job)));
    for (what, then, now) in [
        ("an input size", declares.input_size, shares.input_size),
        ("a requested time", declares.requested, shares.requested),
    ] {
        if (then - now).abs() > 0.6 {
            signs.push(format!(
                "{:.0}% of its jobs have {what}, against {:.0}% in training",
                100.0 * now,
                100.0 * then
            ));
        }
    }
    if let outside @ 25.. = share(&|job| model.memory.is_far_from_known_sizes(trace.declared_by(job))) {
        signs.push(format!("{outside}% of its input sizes are over ten times beyond those measured"));
    }
    let mut runs: Vec<u64> = sample.iter().map(|job| job.run).filter(|&run| run > 0).collect();
    if runs.len() >= 10 {
        let (now, then) =
            (seconds(turnaround_core::metrics::quantile(&mut runs, 50)), seconds(model.run_times.quantile(0.5)));
        // Between two kinds of job, the median can jump by chance.
        let [low, high] = [0.25, 0.75].map(|share| seconds(model.run_times.quantile(share)));
        if (now / then).max(then / now) > UNLIKE_FACTOR && !(low / 2.0..high * 2.0).contains(&now) {
            signs.push(format!("its median run time is {}, against {} in training", readable(now), readable(then)));
        }
    }
    let (source, origin, signs) = (&trace.source, &model.description.trace, signs.join(", and "));
    let is_its_own = source.rsplit(std::path::is_separator).next() == Some(origin) && jobs.len() < trace.jobs.len();
    (!signs.is_empty()).then(|| match is_its_own {
        true => format!("the scored part of {source} differs from the part that the model was trained on: {signs}"),
        false => {
            format!("{source} is unlike what the model was trained on ({origin}): {signs}; train on jobs like these")
        }
    })
}
