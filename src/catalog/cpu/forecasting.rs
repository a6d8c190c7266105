//! The policies that rank jobs by a distribution or an estimate of their run times.

use std::sync::Arc;

use turnaround_core::error::{Error, Result};
use turnaround_core::forecast::{
    Average, Distribution, FeedQuantile, OnlineSurvival, PooledSurvival, Recent, StoredSurvival, SurvivalSource,
};
use turnaround_core::options::{Options, one_of};
use turnaround_core::policy::{Bands, Estimator, GittinsMlfq, GittinsOptions, Longest, Shortest, SprptOptions};
use turnaround_core::time::{MILLISECOND, Nanos};

use crate::protocol::cpu::fitted::FittedPolicy;
use crate::protocol::cpu::scoring::CpuSpec;
use crate::protocol::experiment::Experiment;
use crate::protocol::workload::Arrivals;

/// Of a burst, as in the textbook's example.
const FIRST_GUESS: Nanos = 10 * MILLISECOND;
/// A long job that starts late costs much, and a short one that starts early nothing. So a job that may be long counts as long.
const LONG_SHARE: f32 = 0.9;

fn by_gittins_rank<'a, S: SurvivalSource + 'a>(
    bands: Bands,
    max_wait: Option<Nanos>,
    fresh: impl Fn() -> S + Send + Sync + 'a,
) -> FittedPolicy<'a> {
    let bands = Arc::new(bands);
    FittedPolicy::compiled(move || GittinsMlfq::new(fresh(), bands.clone(), max_wait)).with_quanta()
}

pub fn gittins(options: &Options) -> Result<CpuSpec> {
    let GittinsOptions { max_wait, .. } = GittinsOptions::parse(options, false)?;
    Ok(CpuSpec::of(move |experiment| {
        let run_times = experiment.run_times()?;
        let grid = run_times.grid();
        let pooled = PooledSurvival::new(&run_times, &grid);
        let bands = Bands::fit(&grid, [pooled.of(0).clone()], experiment.setup.machine.switch_cost);
        Ok(by_gittins_rank(bands, max_wait, move || pooled.clone()))
    }))
}

pub fn neural_mlfq(options: &Options) -> Result<CpuSpec> {
    let GittinsOptions { max_wait, fit_quanta, distribution, on_histogram } = GittinsOptions::parse(options, true)?;
    let spec = CpuSpec::of(move |experiment| {
        let predictor = experiment.predictor_or_histogram(on_histogram)?;
        let mut guard = predictor.guard.clone();
        guard.medians_only = !distribution;
        let bands = match fit_quanta {
            true => Bands::fit_to(&guard, &predictor.sample, experiment.setup.machine.switch_cost),
            false => Bands::geometric(guard.grid()),
        };
        let learns = experiment.scored.arrivals.allow_learning();
        let fitted = match predictor.live(experiment.trace).filter(|_| learns) {
            Some(live) => by_gittins_rank(bands, max_wait, move || OnlineSurvival::new(live(), guard.clone())),
            None => {
                let by_row = predictor.forecasts(experiment.trace, &experiment.split.scored);
                by_gittins_rank(bands, max_wait, move || StoredSurvival::new(by_row.clone(), guard.clone(), learns))
            }
        };
        Ok(if on_histogram { fitted.on_histogram() } else { fitted.on_forecasts_of(experiment) })
    });
    Ok(CpuSpec { has_histogram_twin: !on_histogram, ..spec.learning(!on_histogram) })
}

pub fn sprpt(options: &Options) -> Result<CpuSpec> {
    let SprptOptions { estimator, first_guess, preempts } = SprptOptions::parse(options)?;
    let spec = CpuSpec::of(move |experiment| {
        let usual =
            if experiment.external().is_some() { Estimator::Forecast } else { Estimator::Recent(Average::LastTwo) };
        Ok(match estimator.unwrap_or(usual) {
            Estimator::Recent(average) => {
                let recent = recent_runs(experiment, average, first_guess)?;
                FittedPolicy::new(move || Shortest::new(recent.clone(), preempts))
            }
            Estimator::Forecast => {
                let feed = experiment.feed()?;
                FittedPolicy::new(move || Shortest::new(feed.clone(), preempts)).on_forecasts_of(experiment)
            }
            Estimator::Histogram => {
                let feed = experiment.feed_of(true)?;
                FittedPolicy::new(move || Shortest::new(feed.clone(), preempts)).on_histogram()
            }
        })
    });
    Ok(spec.learning(estimator == Some(Estimator::Forecast)))
}

pub fn longest_first(options: &Options) -> Result<CpuSpec> {
    options.allow_only(&["predictor"])?;
    let on_histogram = options.get("predictor", |text| one_of(&[("histogram", ())], text))?.is_some();
    let spec = CpuSpec::of(move |experiment| {
        let feed = experiment.feed_of(on_histogram)?;
        let fitted = FittedPolicy::new(move || Longest::new(FeedQuantile(feed.clone(), LONG_SHARE)));
        Ok(if on_histogram { fitted.on_histogram() } else { fitted.on_forecasts_of(experiment) })
    });
    Ok(CpuSpec { has_histogram_twin: !on_histogram, ..spec.learning(!on_histogram) })
}

/// Averages a job's own bursts where jobs list them, a task's where there are tasks, and otherwise a program's runs.
fn recent_runs(experiment: &Experiment, average: Average, first_guess: Option<Nanos>) -> Result<Recent> {
    let trace = experiment.trace;
    if !trace.burst_lists.is_empty() {
        if matches!(experiment.scored.arrivals, Arrivals::Poisson(_)) {
            let why = "it would learn a job's bursts from that job's repeats; leave out --load, or give arrival times";
            return Err(Error::Refused(why.to_owned()));
        }
        return Ok(Recent::by_job(average, trace.rows(), first_guess.unwrap_or(FIRST_GUESS)));
    }
    // With nothing to go by, a new program starts short, and its estimate doubles as it runs.
    let fallback = experiment.run_times().map_or(MILLISECOND, |run_times| run_times.quantile(0.5));
    let mut recent = match experiment.setup.tasks {
        true => Recent::by_declaration(average, trace.declared.len(), fallback),
        false => Recent::new(average, &trace.declared, fallback),
    };
    if let Some(guess) = first_guess {
        recent = recent.starting_at(guess);
    }
    experiment.split.training.iter().for_each(|job| recent.record(job.known, job.run));
    Ok(if experiment.scored.arrivals.allow_learning() { recent } else { recent.frozen() })
}
