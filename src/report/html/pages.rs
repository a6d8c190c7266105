//! What each command's report holds.

use maud::{Markup, html};
use serde_json::Value;
use turnaround_core::error::Result;
use turnaround_core::forecast::Model;
use turnaround_core::time::{SECOND, seconds};

use super::axis::Unit;
use super::chart::{Series, Style};
use super::jobs::Turnarounds;
use super::page::{Page, table};
use super::{chart, forecasts, jobs, queues};
use crate::analysis::accuracy::{ForecastErrors, Score};
use crate::analysis::job_rows::unit;
use crate::analysis::slices::Window;
use crate::analysis::{accuracy, slices};
use crate::protocol::batch::comparison::BatchComparison;
use crate::protocol::batch::experiment::BatchExperiment;
use crate::protocol::cpu::scoring::{CpuComparison, CpuReplay, CpuScorer};
use crate::protocol::experiment::Experiment;
use crate::protocol::predictor::Supplied;
use crate::protocol::scorer::Scorer;
use crate::protocol::spec::Kind;
use crate::report::format::{count, percent, time_in};
use crate::report::terminal::EMPTY_WINDOW;
use crate::report::verdict::{sources, verdict};
use crate::report::{batch, comparison, schedule, slurm};
use crate::{catalog, report};

const GANTT_SLICES: usize = 400;

fn warnings(figures: &Value) -> impl Iterator<Item = String> {
    figures["warnings"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
        .map(|warning| format!("Warning: {warning}."))
        .chain(figures["assumed_unit"].as_str().map(|note| format!("Note: {note}.")))
}

fn gantt(replay: &CpuReplay, experiment: &Experiment, window: Window) -> Result<Option<Markup>> {
    let (slices, is_cut) =
        slices::first_slices(&replay.detail, experiment, window, GANTT_SLICES.max(2 * experiment.setup.machine.cpus))?;
    if slices.is_empty() {
        report::warn(EMPTY_WINDOW);
    }
    let name_of = |job: usize| experiment.trace.name_of(&experiment.scored.jobs[job]).into_owned();
    let part = if is_cut {
        format!(" These are the first {} slices; --window FROM..TO chooses others.", slices.len())
    } else {
        String::new()
    };
    let title = format!("The schedule under {}", comparison::label(replay, experiment));
    Ok((!slices.is_empty()).then(|| {
        chart::gantt(
            &title,
            &slices,
            name_of,
            &format!("Each box is a job on a CPU, and a gap is idle time or a switch.{part}"),
        )
    }))
}

/// Names the best policy. If that is an oracle, it also names the best of the others.
fn least_cost(all: &[CpuReplay], experiment: &Experiment) -> String {
    let goal = experiment.setup.goal;
    let least = |with_oracles: bool| {
        let allowed = all.iter().filter(|replay| with_oracles || !replay.is_oracle());
        let best = allowed.min_by_key(|replay| (goal.cost(&replay.outcome).to_bits(), replay.is_oracle()))?;
        let cost = time_in(experiment.trace, goal.cost(&best.outcome) / SECOND as f64);
        Some(format!("{cost}, under {}", comparison::label(best, experiment)))
    };
    let measure = goal.measure().words();
    let lead = if all.len() > 1 { format!("The least {measure} here") } else { format!("The {measure}") };
    let honest = least(false).filter(|honest| Some(honest) != least(true).as_ref());
    let honest = honest.map_or(String::new(), |honest| format!(" Without an oracle it is {honest}."));
    format!("{lead} is {}.{honest}", least(true).unwrap_or_default())
}

pub fn of_comparison(
    comparison: &CpuComparison,
    experiment: &Experiment,
    window: Window,
    figures: &Value,
) -> Result<String> {
    fn turnarounds_of<'a>(replay: &'a CpuReplay, experiment: &Experiment) -> Turnarounds<'a> {
        Turnarounds { label: comparison::label(replay, experiment), turnarounds: &replay.outcome.turnarounds }
    }
    let (all, jobs) = (&comparison.replays, &experiment.scored.jobs);
    let best = all
        .iter()
        .min_by_key(|replay| (replay.kind == Kind::Oracle, replay.outcome.total_turnaround))
        .unwrap_or(&all[0]);
    let subject = all
        .iter()
        .find(|replay| comparison.gain.as_ref().is_some_and(|gain| gain.policy == replay.label))
        .unwrap_or(best);
    let against =
        comparison.gain.as_ref().map_or(if subject.name == "fcfs" { "srpt" } else { "fcfs" }, |gain| &gain.against);
    let opponent = match comparison.all().find(|replay| replay.label == against) {
        Some(replayed) => replayed,
        None => &CpuScorer::new(experiment).replay(&catalog::cpu::parse(against)?)?,
    };
    let policies = Vec::from_iter(all.iter().map(|replay| turnarounds_of(replay, experiment)));

    let in_seconds = |turnarounds_of: &Turnarounds| {
        (turnarounds_of.label.clone(), turnarounds_of.turnarounds.iter().copied().map(seconds).collect())
    };
    let mut charts = Vec::new();
    if experiment.is_small() {
        // Blocks of jobs and bands of sizes say nothing of a handful.
        for replay in all {
            let title = format!("The jobs under {}, in {}", comparison::label(replay, experiment), unit(experiment).0);
            charts.extend(gantt(replay, experiment, window)?);
            charts.push(
                html! { div.wide { h3 { (title) } (table(&schedule::HEADER, schedule::cells(replay, experiment))) } },
            );
        }
        charts.push(jobs::distributions(&policies));
    } else {
        charts.extend([
            jobs::means(("mean turnaround", Unit::Seconds), policies.iter().map(in_seconds)),
            jobs::distributions(&policies),
            jobs::slowdown_by_size(jobs, &policies),
        ]);
        charts.extend(gantt(subject, experiment, window)?);
    }
    charts.extend(jobs::winners_and_losers(
        experiment.trace,
        jobs,
        &turnarounds_of(subject, experiment),
        &turnarounds_of(opponent, experiment),
    ));
    let ladder = |replay: &CpuReplay| {
        let quanta = replay.detail.quanta.iter().flatten().copied().map(seconds);
        Series::new(comparison::label(replay, experiment), Style::Line, (0..).map(f64::from).zip(quanta))
    };
    let (ladders, axes) = (
        Vec::from_iter(all.iter().map(ladder)),
        [("queue, from the top", Unit::Count, false), ("quantum", Unit::Seconds, true)],
    );
    charts.extend(ladders.iter().any(|ladder| !ladder.points.is_empty()).then(|| {
        chart::lines("The queues' quanta", axes, &ladders, &[], "The longest turn that a job gets in each queue.")
    }));
    if let Some(Supplied::Model(model)) = all
        .iter()
        .any(|replay| replay.detail.uses_forecasts && !replay.detail.on_histogram)
        .then(|| experiment.supply())
        .transpose()?
    {
        charts.extend(forecasts::accuracy(&accuracy::of_predictor(
            experiment.predictor()?,
            experiment.trace,
            &experiment.split.scored,
        )));
        charts.extend(forecasts::training(model));
    }
    let mut closing = comparison.gain.as_ref().map(|gain| verdict(gain, ""));
    let answer = closing.take_if(|_| !experiment.is_small()).unwrap_or_else(|| least_cost(all, experiment));
    let heading = [comparison::heading(experiment) + "."].into_iter().chain(comparison::width_caveat(experiment));
    let page = Page {
        answer,
        context: [Vec::from_iter(heading).join("\n")]
            .into_iter()
            .chain(closing)
            .chain(sources(comparison.sources.as_ref(), experiment.in_use()))
            .chain(comparison::notes(comparison, experiment))
            .chain(warnings(figures))
            .collect(),
        table: table(&comparison::header(experiment), comparison::rows(comparison, experiment)),
        charts,
        figures,
    };
    Ok(page.render())
}

fn section(slurm::Section { lead, header, rows }: slurm::Section) -> Markup {
    html! { @for line in lead { p { (line) } } @if !rows.is_empty() { (table(&header, rows)) } }
}

pub fn of_batch(comparison: &BatchComparison, experiment: &BatchExperiment, figures: &Value) -> String {
    let (all, jobs) = (&comparison.base.replays, &experiment.scored.jobs);
    let policies = Vec::from_iter(
        all.iter().map(|replay| Turnarounds { label: batch::label(replay), turnarounds: &replay.outcome.turnarounds }),
    );
    let unit = if experiment.judges_slowdown() { Unit::Number } else { Unit::Seconds };
    let measure = (experiment.measure().words(), unit);
    let costs = all.iter().map(|replay| (batch::label(replay), experiment.job_costs(replay)));
    let mut charts =
        vec![jobs::means(measure, costs), jobs::distributions(&policies), jobs::slowdown_by_size(jobs, &policies)];
    charts.splice(..0, experiment.recorded_and_emulated_waits().as_ref().map(queues::recorded_and_emulated));
    let place = |label: &str| all.iter().position(|replay| replay.label == label);
    let [ours, theirs] =
        comparison.base.gain.as_ref().map_or([None; 2], |gain| [place(&gain.policy), place(&gain.against)]);
    let (ours, theirs) = (ours.unwrap_or(all.len() - 1), theirs.unwrap_or(0));
    if ours != theirs {
        charts.extend(jobs::winners_and_losers(&experiment.cluster.trace, jobs, &policies[ours], &policies[theirs]));
    }
    charts.extend(batch::learners(comparison).map(|(replay, taylor)| {
        let (history, names) =
            (batch::weights_over_time(taylor, 150), ["w1, storage × time", "w2, short time", "w3, small storage"]);
        let series = [0, 1, 2].map(|part| {
            Series::new(names[part], Style::Line, history.iter().map(|(time, weights)| (seconds(*time), weights[part])))
        });
        let axes = [("time", Unit::Seconds, false), ("weight", Unit::Share, false)];
        chart::lines(
            &format!("Weights of {}", replay.label),
            axes,
            &series,
            &[],
            "Late jobs move the weights toward the jobs like them.",
        )
    }));
    let plain = || {
        format!(
            "The mean turnaround is {}, under {}.",
            time_in(&experiment.cluster.trace, all[0].summary.means.mean_turnaround_s),
            policies[0].label
        )
    };
    let losers = batch::losers(comparison, experiment);
    let page = Page {
        answer: batch::verdict(comparison).unwrap_or_else(plain),
        context: [batch::heading(experiment) + "."]
            .into_iter()
            .chain(batch::further_verdicts(comparison, experiment))
            .chain(losers)
            .chain(slurm::recommendation(comparison))
            .chain(batch::notes(comparison, experiment))
            .chain(warnings(figures))
            .collect(),
        table: html! {
            @if let Some(fidelity) = slurm::fidelity(comparison, experiment) { (section(fidelity)) }
            (table(&batch::HEADER, batch::rows(comparison).map(|row| batch::cells(row, &experiment.cluster.trace))))
            @for study in slurm::studies(comparison, experiment) { (section(study)) }
        },
        charts,
        figures,
    };
    page.render()
}

/// The model's score comes first, if any job was held out.
pub fn of_training(model: &Model, errors: &ForecastErrors, scores: &[Score], figures: &Value) -> String {
    let answer = scores.first().map_or("No job was held out, so there is no accuracy to report.".to_owned(), |score| {
        let (jobs, covered) = (count(score.jobs, "held-out job"), percent(score.coverage.unwrap_or(0.0)));
        format!("The {} forecasts half of {jobs} within a factor of {:.2}, and its 10–90% interval holds {covered} of them.", score.predictor, score.median_error_factor)
    });
    let page = Page {
        answer,
        context: vec![format!(
            "Trained on {} of {}.",
            count(model.description.trained_on, "job"),
            model.description.trace
        )],
        table: table(&report::accuracy::HEADER, scores.iter().map(report::accuracy::cells)),
        charts: [forecasts::accuracy(errors), forecasts::training(model)].concat(),
        figures,
    };
    page.render()
}
