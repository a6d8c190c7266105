//! What each part of `neural-mlfq` contributes, found by taking it away.

use std::collections::BTreeMap;

use indicatif::ProgressBar;
use rayon::prelude::*;
use serde::Serialize;
use turnaround_core::engine::{Job, Keep, Machine};
use turnaround_core::error::Result;
use turnaround_core::forecast::{Forecaster, Omitted, log_seconds};
use turnaround_core::job::Sections;
use turnaround_core::metrics::{interval, quantile, rank_correlation};
use turnaround_core::time::{Nanos, rounded};

use super::accuracy;
use super::accuracy::{Score, Tally};
use crate::catalog::cpu::Request;
use crate::protocol::compare::{Gain, Played, gain_of, play};
use crate::protocol::experiment::{Setup, Stage};
use crate::trace::Trace;
use crate::train::{Recipe, train};

const FOLDS: usize = 5;

pub struct Variant {
    pub name: &'static str,
    pub switch_cost: Nanos,
    pub mean_turnaround_s: f64,
    /// Against the whole policy on the same machine.
    pub change: Option<Gain>,
    /// For a variant with a network of its own.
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
    let recipe = Recipe::new(setup.seed);
    let omit = |omitted| Recipe { omitted, ..recipe };
    let (recipes, absent): (Vec<_>, Vec<_>) = [
        ("whole", recipe, true),
        ("another training seed", Recipe { seed: !setup.seed, ..recipe }, true),
        ("without recurrence", omit(Omitted { recurrence: true, ..recipe.omitted }), true),
        ("without ELF sizes", omit(Omitted { sections: true, ..recipe.omitted }), has_sections),
        ("without input size", omit(Omitted { input_size: true, ..recipe.omitted }), has_sizes),
    ]
    .into_iter()
    .partition(|variant| variant.2);
    let stage_of = |&(_, recipe, _): &(_, Recipe, _)| {
        let mut stage = Stage::new(trace, setup, None)?;
        (stage.recipe, stage.progress) = (recipe, progress.clone());
        stage.predictor()?;
        Ok(stage)
    };
    let stages: Vec<Stage> = recipes.par_iter().map(stage_of).collect::<Result<_>>()?;
    let whole = named("neural-mlfq", &stages[0])?;
    let mut variants = Vec::new();
    for ((name, ..), stage) in recipes.into_iter().zip(&stages) {
        let score = accuracy::of_network(stage.predictor()?, trace, &stage.split.scored).score(name);
        let base = Some(&whole).filter(|_| !variants.is_empty());
        variants.push(Variant { score, ..variant(name, &named("neural-mlfq", stage)?, base, stage)? });
    }
    let median = named("neural-mlfq:distribution=false", &stages[0])?;
    variants.push(variant("median for the distribution", &median, Some(&whole), &stages[0])?);

    // Quanta matter only when a switch costs something.
    let switch_cost =
        Some(setup.machine.switch_cost).filter(|&cost| cost > 0).unwrap_or(rounded(stages[0].mean_run() / 100.0));
    let machine = Machine { switch_cost, ..setup.machine };
    let dear = Stage::new(trace, Setup { machine, ..setup }, Some(stages[0].supply()?))?;
    let fitted = named("neural-mlfq", &dear)?;
    variants.push(variant("whole", &fitted, None, &dear)?);
    variants.push(variant(
        "without learned quanta",
        &named("neural-mlfq:fit_quanta=false", &dear)?,
        Some(&fitted),
        &dear,
    )?);
    let unseen = if has_sections { unseen_programs(trace, recipe)? } else { None };
    Ok(Ablation { variants, absent: absent.into_iter().map(|variant| variant.0).collect(), unseen })
}

fn named<'a>(policy: &str, stage: &'a Stage<'a>) -> Result<Played<'a>> {
    play(&Request::parse(policy)?, stage, Keep::Turnarounds)
}

fn variant(name: &'static str, played: &Played, whole: Option<&Played>, stage: &Stage) -> Result<Variant> {
    Ok(Variant {
        name,
        switch_cost: stage.setup.machine.switch_cost,
        mean_turnaround_s: played.summary.means.mean_turnaround_s,
        change: whole.map(|whole| gain_of(played, whole, stage)).transpose()?,
        score: None,
    })
}

/// Each program is forecast by networks that were trained on the other folds, and that hear of none of its runs.
fn unseen_programs(trace: &Trace, recipe: Recipe) -> Result<Option<Unseen>> {
    let mut by_program = BTreeMap::<&str, Vec<&Job>>::new();
    trace.jobs.iter().for_each(|job| by_program.entry(&trace.declared_by(job).program).or_default().push(job));
    if by_program.len() < FOLDS {
        return Ok(None);
    }
    let folds: BTreeMap<&str, usize> = by_program.keys().copied().zip((0..FOLDS).cycle()).collect();
    let forecast = |sections: bool| -> Result<(Score, Vec<f64>)> {
        let (mut all, mut each) = (Tally::default(), Vec::new());
        for fold in 0..FOLDS {
            let training = trace.jobs.iter().filter(|job| folds[trace.declared_by(job).program.as_str()] != fold);
            let recipe = Recipe { omitted: Omitted { sections: !sections, ..recipe.omitted }, ..recipe };
            let model = train(trace, &Vec::from_iter(training.copied()), recipe, &ProgressBar::hidden())?;
            let mut forecaster = Forecaster::new(&model, &trace.declared);
            for jobs in by_program.values().skip(fold).step_by(FOLDS) {
                let mut own = Tally::default();
                for job in jobs {
                    let forecast = forecaster.meet(job.known);
                    [&mut own, &mut all]
                        .into_iter()
                        .for_each(|tally| tally.add(&forecast, model.description.interval, log_seconds(job.run)));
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
