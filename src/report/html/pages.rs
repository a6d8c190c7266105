//! What each command's report holds.

use maud::Markup;
use serde_json::Value;
use turnaround_core::engine::Keep;
use turnaround_core::error::Result;
use turnaround_core::forecast::Model;
use turnaround_core::time::{readable, seconds};

use super::axis::Unit;
use super::chart::{Series, Style};
use super::jobs::Contender;
use super::page::{Page, table};
use super::{chart, forecasts, jobs};
use crate::analysis::accuracy::{Score, Tally};
use crate::analysis::slices::Window;
use crate::analysis::{accuracy, slices};
use crate::catalog::cpu::{Kind, Request};
use crate::protocol::batch::experiment::Bench;
use crate::protocol::batch::scoring;
use crate::protocol::compare::{Comparison, Played, play};
use crate::protocol::experiment::Stage;
use crate::protocol::predictor::Supplied;
use crate::report;
use crate::report::format::{count, percent};
use crate::report::terminal::EMPTY_WINDOW;
use crate::report::{batch, comparison};

const GANTT_SLICES: usize = 400;

fn warnings(figures: &Value) -> impl Iterator<Item = String> {
    figures["warnings"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
        .map(|warning| format!("Warning: {warning}."))
}

fn gantt(played: &Played, stage: &Stage, window: Window) -> Result<Option<Markup>> {
    let (slices, is_cut) =
        slices::first_slices(&played.entrant, stage, window, GANTT_SLICES.max(2 * stage.setup.machine.cpus))?;
    if slices.is_empty() {
        report::warn(EMPTY_WINDOW);
    }
    let name_of = |job: usize| stage.trace.name_of(&stage.scored.jobs[job]).into_owned();
    let part = if is_cut {
        format!(" These are the first {} slices; --window FROM..TO chooses others.", slices.len())
    } else {
        String::new()
    };
    let title = format!("The schedule under {}", comparison::label(played, stage));
    Ok((!slices.is_empty()).then(|| {
        chart::gantt(
            &title,
            &slices,
            name_of,
            &format!("Each box is a job on a CPU, and a gap is idle time or a switch.{part}"),
        )
    }))
}

pub fn of_comparison(comparison: &Comparison, stage: &Stage, window: Window, figures: &Value) -> Result<String> {
    fn contender<'a>(played: &'a Played, stage: &Stage) -> Contender<'a> {
        Contender { label: comparison::label(played, stage), turnarounds: &played.outcome.turnarounds }
    }
    let (all, jobs) = (&comparison.played, &stage.scored.jobs);
    let best = all
        .iter()
        .min_by_key(|played| (played.kind == Kind::Oracle, played.outcome.total_turnaround))
        .unwrap_or(&all[0]);
    let subject = all
        .iter()
        .find(|played| comparison.gain.as_ref().is_some_and(|gain| gain.policy == played.request.label))
        .unwrap_or(best);
    let against = comparison
        .gain
        .as_ref()
        .map_or(if subject.request.name() == "fcfs" { "srpt" } else { "fcfs" }, |gain| &gain.against);
    let opponent = play(&Request::parse(against)?, stage, Keep::Turnarounds)?;
    let contenders = Vec::from_iter(all.iter().map(|played| contender(played, stage)));

    let in_seconds =
        |contender: &Contender| (contender.label.clone(), contender.turnarounds.iter().copied().map(seconds).collect());
    let mut charts = vec![
        jobs::means(("mean turnaround", Unit::Seconds), contenders.iter().map(in_seconds)),
        jobs::distributions(&contenders),
        jobs::slowdown_by_size(jobs, &contenders),
    ];
    charts.extend(gantt(subject, stage, window)?);
    charts.extend(jobs::winners_and_losers(
        stage.trace,
        jobs,
        &contender(subject, stage),
        &contender(&opponent, stage),
    ));
    let ladder = |played: &Played| {
        let quanta = played.entrant.quanta.iter().flatten().copied().map(seconds);
        Series::new(comparison::label(played, stage), Style::Line, (0..).map(f64::from).zip(quanta))
    };
    let (ladders, axes) = (
        Vec::from_iter(all.iter().map(ladder)),
        [("queue, from the top", Unit::Count, false), ("quantum", Unit::Seconds, true)],
    );
    charts.extend(ladders.iter().any(|ladder| !ladder.points.is_empty()).then(|| {
        chart::lines("The queues' quanta", axes, &ladders, &[], "The longest turn that a job gets in each queue.")
    }));
    if let Some(Supplied::Model(model)) =
        all.iter().any(|played| played.entrant.fed).then(|| stage.supply()).transpose()?
    {
        charts.extend(forecasts::accuracy(&accuracy::of_network(stage.predictor()?, stage.trace, &stage.split.scored)));
        charts.extend(forecasts::training(model));
    }
    let plain = || {
        let lead = if all.len() > 1 { "The least mean turnaround here" } else { "The mean turnaround" };
        format!(
            "{lead} is {}, under {}.",
            readable(best.summary.means.mean_turnaround_s),
            comparison::label(best, stage)
        )
    };
    let heading = [comparison::heading(stage) + "."].into_iter().chain(comparison::width_caveat(stage));
    let page = Page {
        answer: comparison.gain.as_ref().map_or_else(plain, comparison::verdict),
        context: [Vec::from_iter(heading).join("\n")]
            .into_iter()
            .chain(comparison::notes(comparison, stage))
            .chain(warnings(figures))
            .collect(),
        table: table(&comparison::HEADER, all.iter().map(|played| comparison::cells(played, comparison, stage))),
        charts,
        figures,
    };
    Ok(page.render())
}

pub fn of_batch(comparison: &scoring::Comparison, bench: &Bench, figures: &Value) -> String {
    let (all, jobs) = (&comparison.played, &bench.scored.jobs);
    let contenders = Vec::from_iter(
        all.iter().map(|played| Contender { label: batch::label(played), turnarounds: &played.outcome.turnarounds }),
    );
    let measure = if bench.judges_slowdown() {
        ("mean bounded slowdown", Unit::Number)
    } else {
        ("mean turnaround", Unit::Seconds)
    };
    let costs = all.iter().map(|played| (batch::label(played), bench.costs(jobs, &played.schedule.starts).to_vec()));
    let mut charts =
        vec![jobs::means(measure, costs), jobs::distributions(&contenders), jobs::slowdown_by_size(jobs, &contenders)];
    let place = |label: &str| all.iter().position(|played| played.label == label);
    let [ours, theirs] = comparison.gain.as_ref().map_or([None; 2], |gain| [place(&gain.policy), place(&gain.against)]);
    let (ours, theirs) = (ours.unwrap_or(all.len() - 1), theirs.unwrap_or(0));
    if ours != theirs {
        charts.extend(jobs::winners_and_losers(&bench.site.trace, jobs, &contenders[ours], &contenders[theirs]));
    }
    charts.extend(batch::learners(comparison).map(|(played, taylor)| {
        let (history, names) =
            (batch::weights_over_time(taylor, 150), ["w1, storage × time", "w2, short time", "w3, small storage"]);
        let series = [0, 1, 2].map(|part| {
            Series::new(names[part], Style::Line, history.iter().map(|(time, weights)| (seconds(*time), weights[part])))
        });
        let axes = [("time", Unit::Seconds, false), ("weight", Unit::Share, false)];
        chart::lines(
            &format!("Weights of {}", played.label),
            axes,
            &series,
            &[],
            "Late jobs move the weights toward the jobs like them.",
        )
    }));
    let plain = || {
        format!(
            "The mean turnaround is {}, under {}.",
            readable(all[0].figures.summary.means.mean_turnaround_s),
            contenders[0].label
        )
    };
    let losers = comparison.gain.as_ref().map(batch::losers);
    let page = Page {
        answer: comparison.gain.as_ref().map_or_else(plain, batch::verdict),
        context: [batch::heading(bench) + "."]
            .into_iter()
            .chain(losers)
            .chain(batch::notes(comparison, bench))
            .chain(warnings(figures))
            .collect(),
        table: table(&batch::HEADER, batch::rows(comparison).map(batch::cells)),
        charts,
        figures,
    };
    page.render()
}

/// The network's score comes first, if any job was held out.
pub fn of_training(model: &Model, tally: &Tally, scores: &[Score], figures: &Value) -> String {
    let answer = scores.first().map_or("No job was held out, so there is no accuracy to report.".to_owned(), |score| {
        let (jobs, covered) = (count(score.jobs, "held-out job"), percent(score.coverage.unwrap_or(0.0)));
        format!("The network forecasts half of {jobs} within a factor of {:.2}, and its 10–90% interval holds {covered} of them.", score.median_error_factor)
    });
    let page = Page {
        answer,
        context: vec![format!(
            "Trained on {} of {}.",
            count(model.description.trained_on, "job"),
            model.description.trace
        )],
        table: table(&report::accuracy::HEADER, scores.iter().map(report::accuracy::cells)),
        charts: [forecasts::accuracy(tally), forecasts::training(model)].concat(),
        figures,
    };
    page.render()
}
