//! What `ablate` prints.

use serde_json::{Value, json};
use turnaround_core::time::{exact, readable, seconds};

use super::accuracy::{FIGURES, figures};
use super::format::{JSON_FORMAT, signed, table};
use super::{accuracy, comparison};
use crate::analysis::ablation::{Ablation, Unseen, Variant};
use crate::protocol::experiment::Experiment;

fn unseen(unseen: &Unseen) -> String {
    let Unseen { programs, log_likelihood_gain: gain, interval_95: [low, high], .. } = *unseen;
    let verdict = match (low > 0.0, high < 0.0) {
        (true, _) => "they help",
        (_, true) => "they mislead",
        _ => "no measurable effect",
    };
    let [gain, low, high] = [gain, low, high].map(|value| signed(value, 2));
    let correlations =
        unseen.rank_correlations.iter().filter_map(|(name, value)| Some(format!("{name} {}", signed((*value)?, 2))));
    format!(
        "Each of the {programs} programs, left out of training:\n\n{}\n\n\
         ELF sizes change the log-likelihood by {gain} (95% interval {low} to {high}, over programs): {verdict}.\n\
         Rank correlation with a program's median run time: {}.",
        accuracy::text([&unseen.with_sections, &unseen.without_sections]),
        Vec::from_iter(correlations).join(", "),
    )
}

fn unreliable(ablation: &Ablation) -> Option<&String> {
    ablation.variants.iter().find_map(|variant| variant.change.as_ref()?.unreliable.as_ref())
}

pub fn text(ablation: &Ablation, experiment: &Experiment) -> String {
    let row = |variant: &Variant| {
        let signed = |reduction: f64| signed(-100.0 * reduction, 1) + "%";
        let change = variant.change.as_ref();
        let interval =
            change.and_then(|change| change.interval).map(|[low, high]| format!("{} to {}", signed(high), signed(low)));
        let mut cells = vec![variant.name.to_owned(), exact(variant.switch_cost), readable(variant.mean_turnaround_s)];
        cells.extend([change.map(|change| signed(change.reduction)), interval].map(Option::unwrap_or_default));
        cells.extend(variant.score.iter().flat_map(figures));
        cells
    };
    let header = [&["neural-mlfq", "switch", "mean turnaround", "change", "95% interval"], &FIGURES[..]].concat();
    let mut notes = "A change no larger than that of another training seed is noise.".to_owned();
    if let Some(reason) = unreliable(ablation) {
        notes += &format!("\nThe changes in turnaround carry no verdict: {reason}.");
    }
    if !ablation.absent.is_empty() {
        notes += &format!("\nNot tried, since no job declares it: {}.", ablation.absent.join(", "));
    }
    let blocks = [comparison::heading(experiment), table(&header, 1, ablation.variants.iter().map(row)), notes];
    Vec::from_iter(blocks.into_iter().chain(ablation.unseen.as_ref().map(unseen))).join("\n\n")
}

pub fn json(ablation: &Ablation, experiment: &Experiment) -> Value {
    let variant = |variant: &Variant| {
        let change = variant.change.as_ref();
        json!({
            "variant": variant.name,
            "switch_cost_s": seconds(variant.switch_cost),
            "mean_turnaround_s": variant.mean_turnaround_s,
            "change": change.map(|change| -change.reduction),
            "interval_95": change.and_then(|change| change.interval).map(|[low, high]| [-high, -low]),
            "accuracy": variant.score,
        })
    };
    json!({
        "format": JSON_FORMAT,
        "jobs": experiment.scored.jobs.len(),
        "trained_on": experiment.split.training.len(),
        "variants": Value::from_iter(ablation.variants.iter().map(variant)),
        "reliable": unreliable(ablation).is_none(),
        "reason": unreliable(ablation),
        "not_tried": ablation.absent,
        "unseen_programs": ablation.unseen,
    })
}
