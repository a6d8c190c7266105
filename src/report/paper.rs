//! What `paper` prints.

use serde_json::{Map, Value, json};
use turnaround_core::time::readable;

use super::format::{JSON_FORMAT, percent, printable, signed, table, with_interval};
use crate::papers::maste::{ATTRIBUTES, Case, Findings, Reduction};
use crate::papers::set_networks::SetScore;

/// As many as the paper's tables have.
const BEST: usize = 7;
const WORST: usize = 6;

fn extremes(findings: &Findings) -> [(&str, Vec<&Case>); 2] {
    [("best", findings.cases.iter().take(BEST).collect()), ("worst", findings.cases.iter().rev().take(WORST).collect())]
}

pub fn accuracy(scores: &[SetScore]) -> String {
    let row = |score: &SetScore| {
        vec![
            score.predictor.to_owned(),
            percent(score.median_error_from_true_bursts),
            percent(score.median_error_from_forecast_bursts),
        ]
    };
    let header = ["predictor", "from true bursts (oracle)", "from forecast bursts"];
    format!(
        "Median error of the mean turnaround of held-out sets of nine, under dtq:\n{}",
        table(&header, 1, scores.iter().map(row))
    )
}

pub fn text(findings: &Findings, source: &str) -> String {
    let Findings { training_runs, test_runs, programs, unseen, cases, .. } = findings;
    let mut blocks = vec![format!(
        "{source}: trained on {training_runs} runs of {} programs, and tested on {test_runs} runs of {programs}, in {} random sets of nine.\nUnseen: {}",
        programs - unseen.len(),
        cases.len(),
        printable(&unseen.join(", "))
    )];
    let each_case = |cells: &dyn Fn(&Case) -> [String; 3]| {
        let mut rows = Vec::new();
        for (name, cases) in extremes(findings) {
            rows.extend(
                cases.into_iter().zip(1..).map(|(case, rank)| [&[format!("{name} {rank}")], &cells(case)[..]].concat()),
            );
        }
        rows
    };
    let rows = each_case(&|case| [readable(case.before_s), readable(case.after_s), percent(case.reduction())]);
    blocks.push(format!(
        "Mean turnaround:\n{}",
        table(&["set", "before (dtq)", "after (dtq-rnn)", "reduction"], 1, rows)
    ));
    for (attribute, name) in ATTRIBUTES.into_iter().enumerate() {
        let rows = each_case(&|case| {
            let found = case.dispersions[attribute];
            [found.deviation, found.variance, found.range].map(|value| format!("{value:.1}"))
        });
        let unit = if attribute == 0 { "ms" } else { "bytes" };
        blocks.push(format!(
            "Dispersion of {name}, in {unit}:\n{}",
            table(&["set", "deviation", "variance", "range"], 1, rows)
        ));
    }
    let correlation = |(name, found): (&str, Option<f64>)| {
        vec![name.to_owned(), found.map_or("-".to_owned(), |found| signed(found, 2))]
    };
    blocks.push(table(
        &["deviation of", "rank correlation with the gain"],
        1,
        ATTRIBUTES.into_iter().zip(findings.correlations).map(correlation),
    ));
    let reduction = |found: &Reduction| {
        let names = [found.policy, found.against, found.programs].map(str::to_owned);
        [&names[..], &[found.runs.to_string(), with_interval(found.reduction, found.interval_95)]].concat()
    };
    blocks.push(table(
        &["policy", "against", "programs", "runs", "reduction (95% interval)"],
        3,
        findings.reductions.iter().map(reduction),
    ));
    blocks.push("A negative reduction is a loss. A program is I/O-bound if most of its runs block.".to_owned());
    blocks.push(accuracy(&findings.accuracy));
    blocks.join("\n\n")
}

pub fn json(findings: &Findings) -> Value {
    let by_attribute =
        |values: [Value; 4]| Map::from_iter(ATTRIBUTES.map(|name| name.replace('.', "")).into_iter().zip(values));
    let case = |case: &Case| {
        let dispersion = by_attribute(case.dispersions.map(|found| json!(found)));
        json!({"jobs": case.jobs, "before_s": case.before_s, "after_s": case.after_s, "reduction": case.reduction(), "dispersion": dispersion})
    };
    let [best, worst] = extremes(findings).map(|(_, cases)| Value::from_iter(cases.into_iter().map(case)));
    json!({
        "format": JSON_FORMAT,
        "jobs": findings.test_runs,
        "trained_on": findings.training_runs,
        "predictor": findings.predictor,
        "programs": findings.programs,
        "unseen_programs": findings.unseen,
        "sets": findings.cases.len(),
        "best": best,
        "worst": worst,
        "rank_correlations": by_attribute(findings.correlations.map(|found| json!(found))),
        "reductions": findings.reductions,
        "set_accuracy": findings.accuracy,
    })
}
