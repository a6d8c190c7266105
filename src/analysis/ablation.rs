//! What each part of `neural-mlfq` contributes, found by taking it away.

use std::collections::BTreeMap;

use indicatif::ProgressBar;
use rayon::prelude::*;
use serde::Serialize;
use turnaround_core::engine::{Job, Machine};
use turnaround_core::error::Result;
use turnaround_core::forecast::{Forecaster, Omitted, TraceForecaster, log_seconds};
use turnaround_core::job::Sections;
use turnaround_core::metrics::{interval, quantile, rank_correlation};
use turnaround_core::time::{Nanos, rounded};

use super::accuracy;
use super::accuracy::{ForecastErrors, Score};
use crate::catalog;
use crate::protocol::cpu::scoring::{CpuReplay, CpuScorer};
use crate::protocol::experiment::{Experiment, Setup};
use crate::protocol::gain::Gain;
use crate::protocol::scorer::Scorer;
use crate::trace::Trace;
use crate::train::{Choice, TrainOptions, train};

const FOLDS: usize = 5;

pub struct Variant {
    pub name: &'static str,
    pub switch_cost: Nanos,
    pub mean_turnaround_s: f64,
    /// Against the whole policy on the same machine.
    pub change: Option<Gain>,
    /// For a variant with a model of its own.
    pub score: Option<Score>,
}

pub struct Ablation {
    pub variants: Vec<Variant>,
    /// Parts that this trace gives nothing to.
    pub absent: Vec<&'static str>,
    pub unseen: Option<Unseen>,
}

/// Forecasts of whole programs that were left out of training.
#[derive(Serialize)]
pub struct Unseen {
    pub programs: usize,
    pub with_sections: Score,
    pub without_sections: Score,
    /// The mean over programs of the log-likelihood with the sizes, less that without.
    pub log_likelihood_gain: f64,
    pub interval_95: [f64; 2],
    /// Between each size and a program's median run time.
    pub rank_correlations: BTreeMap<&'static str, Option<f64>>,
}

pub fn ablate(trace: &Trace, setup: Setup, progress: &ProgressBar) -> Result<Ablation> {
    let has_sections = trace.declared.iter().any(|declared| declared.sections != Sections::default());
    let has_sizes = trace.declared.iter().any(|declared| declared.input_size.is_some());
    let options = TrainOptions::new(setup.seed, Choice::Gru);
    let omit = |omitted| TrainOptions { omitted, ..options };
    let (trainings, absent): (Vec<_>, Vec<_>) = [
        ("whole", options, true),
        ("another training seed", TrainOptions { seed: !setup.seed, ..options }, true),
        ("without the network", TrainOptions { predictor: Choice::Histogram, ..options }, true),
        ("without recurrence", omit(Omitted { recurrence: true, ..options.omitted }), true),
        ("without ELF sizes", omit(Omitted { sections: true, ..options.omitted }), has_sections),
        ("without input size", omit(Omitted { input_size: true, ..options.omitted }), has_sizes),
    ]
    .into_iter()
    .partition(|variant| variant.2);
    let experiment_of = |&(_, options, _): &(_, TrainOptions, _)| {
        let mut experiment = Experiment::new(trace, setup, None)?;
        (experiment.train_options, experiment.progress) = (options, progress.clone());
        experiment.predictor()?;
        Ok(experiment)
    };
    let experiments: Vec<Experiment> = trainings.par_iter().map(experiment_of).collect::<Result<_>>()?;
    let whole = named("neural-mlfq", &experiments[0])?;
    let mut variants = Vec::new();
    for ((name, ..), experiment) in trainings.into_iter().zip(&experiments) {
        let score = accuracy::of_predictor(experiment.predictor()?, trace, &experiment.split.scored).score(name);
        let base = Some(&whole).filter(|_| !variants.is_empty());
        variants.push(Variant { score, ..variant(name, &named("neural-mlfq", experiment)?, base, experiment)? });
    }
    let median = named("neural-mlfq:distribution=false", &experiments[0])?;
    variants.push(variant("median for the distribution", &median, Some(&whole), &experiments[0])?);

    // Quanta matter only when a switch costs something.
    let switch_cost =
        Some(setup.machine.switch_cost).filter(|&cost| cost > 0).unwrap_or(rounded(experiments[0].mean_run / 100.0));
    let machine = Machine { switch_cost, ..setup.machine };
    let dear = Experiment::new(trace, Setup { machine, ..setup }, Some(experiments[0].supply()?))?;
    let with_fitted_quanta = named("neural-mlfq", &dear)?;
    variants.push(variant("whole", &with_fitted_quanta, None, &dear)?);
    variants.push(variant(
        "without learned quanta",
        &named("neural-mlfq:fit_quanta=false", &dear)?,
        Some(&with_fitted_quanta),
        &dear,
    )?);
    let unseen = if has_sections { unseen_programs(trace, options)? } else { None };
    Ok(Ablation { variants, absent: absent.into_iter().map(|variant| variant.0).collect(), unseen })
}

fn named<'a>(policy: &str, experiment: &'a Experiment<'a>) -> Result<CpuReplay<'a>> {
    CpuScorer::new(experiment).replay(&catalog::cpu::parse(policy)?)
}

fn variant<'a>(
    name: &'static str,
    replay: &CpuReplay<'a>,
    whole: Option<&CpuReplay<'a>>,
    experiment: &'a Experiment<'a>,
) -> Result<Variant> {
    Ok(Variant {
        name,
        switch_cost: experiment.setup.machine.switch_cost,
        mean_turnaround_s: replay.summary.means.mean_turnaround_s,
        change: whole.map(|whole| Gain::between(&CpuScorer::new(experiment), replay, whole)).transpose()?,
        score: None,
    })
}

/// Each program is forecast by networks that were trained on the other folds, and that are told none of its runs.
fn unseen_programs(trace: &Trace, options: TrainOptions) -> Result<Option<Unseen>> {
    let mut by_program = BTreeMap::<&str, Vec<&Job>>::new();
    trace.jobs.iter().for_each(|job| by_program.entry(&trace.declared_by(job).program).or_default().push(job));
    if by_program.len() < FOLDS {
        return Ok(None);
    }
    let folds: BTreeMap<&str, usize> = by_program.keys().copied().zip((0..FOLDS).cycle()).collect();
    let forecast = |sections: bool| -> Result<(Score, Vec<f64>)> {
        let (mut all, mut each) = (ForecastErrors::default(), Vec::new());
        for fold in 0..FOLDS {
            let training = trace.jobs.iter().filter(|job| folds[trace.declared_by(job).program.as_str()] != fold);
            let options = TrainOptions { omitted: Omitted { sections: !sections, ..options.omitted }, ..options };
            let model = train(trace, &Vec::from_iter(training.copied()), options, &ProgressBar::hidden())?;
            let interval = model.description.interval;
            let mut forecaster = TraceForecaster::new(Forecaster::new(model), &trace.declared);
            for jobs in by_program.values().skip(fold).step_by(FOLDS) {
                let mut own = ForecastErrors::default();
                for job in jobs {
                    let forecast = forecaster.submit_and_forecast(job.known);
                    [&mut own, &mut all]
                        .into_iter()
                        .for_each(|errors| errors.add(&forecast, interval, log_seconds(job.run)));
                }
                each.extend(own.score("").and_then(|score| score.log_likelihood));
            }
        }
        let name = if sections { "with ELF sizes" } else { "without ELF sizes" };
        Ok((all.score(name).expect("a trace is never empty"), each))
    };
    let (with, without) = rayon::join(|| forecast(true), || forecast(false));
    let ((with_sections, with), (without_sections, without)) = (with?, without?);
    let (log_likelihood_gain, interval_95) =
        interval::of_mean(with.iter().zip(without).map(|(with, without)| with - without));
    let correlation = |index: usize| {
        let pair = |jobs: &Vec<&Job>| {
            let median = quantile(&mut Vec::from_iter(jobs.iter().map(|job| job.run)), 50);
            [trace.declared_by(jobs[0]).sections.sizes()[index] as f64, median as f64]
        };
        rank_correlation(&Vec::from_iter(by_program.values().map(pair)))
    };
    let rank_correlations = Sections::NAMES.into_iter().zip((0..).map(correlation)).collect();
    let programs = by_program.len();
    Ok(Some(Unseen { programs, with_sections, without_sections, log_likelihood_gain, interval_95, rank_correlations }))
}
