//! What `train` and `inspect` say about a model.

use serde_json::{Value, json};
use turnaround_core::forecast::history::STATE;
use turnaround_core::forecast::network::HIDDEN;
use turnaround_core::forecast::sets::{SetNetworks, Training};
use turnaround_core::forecast::{Contest, Distribution, Model};
use turnaround_core::time::{readable, seconds};

use super::format::{JSON_FORMAT, count, merged, printable};
use crate::saved;
use crate::saved::model::format_of;

fn weights(model: &Model) -> usize {
    model.network.iter().flat_map(|network| &network.layers).map(|layer| layer.weight.len() + layer.bias.len()).sum()
}

/// A clause that follows the predictor's name.
pub fn why_chosen(model: &Model) -> String {
    let Some(Contest { gru, histogram }) = model.description.contest else { return String::new() };
    match model.network {
        Some(_) => format!(" (log-likelihood {gru:.2} on the validation jobs, against the histogram's {histogram:.2})"),
        None => format!(" (log-likelihood {histogram:.2} on the validation jobs, against the network's {gru:.2})"),
    }
}

fn network_facts(model: &Model) -> Vec<(&'static str, String)> {
    let losses = &model.description.validation_losses;
    let (Some(_), [start, rounds @ ..]) = (&model.network, &losses[..]) else { return Vec::new() };
    let (best, rounds) = (losses.iter().copied().fold(f32::NAN, f32::min), count(rounds.len(), "round"));
    let training = match model.description.kept_starting_weights() {
        true => format!("{start:.3} untrained, and no lower in {rounds}, so the starting weights were kept"),
        false => format!("{start:.3} untrained, {best:.3} at the best of {rounds}"),
    };
    let shape = format!("a GRU of {STATE} units and two layers of {HIDDEN}; {} weights", weights(model));
    vec![("Network", shape), ("Validation loss", training)]
}

pub fn text(model: &Model, name: &str) -> String {
    let description = &model.description;
    let [low, median, high] = [0.1, 0.5, 0.9].map(|share| readable(seconds(model.run_times.quantile(share))));
    let mut facts = vec![
        ("Predictor", format!("{}{}", model.predictor_name(), why_chosen(model))),
        (
            "Trained on",
            format!("{} of {}, seed {}", count(description.trained_on, "job"), description.trace, description.seed),
        ),
        ("Their run times", format!("p10 {low}, median {median}, p90 {high}")),
        ("Memory", format!("{} histories of users, programs and kinds of job", model.memory.histories.len())),
    ];
    facts.extend(network_facts(model));
    facts.extend(Some(("Features", model.features().join(", "))).filter(|(_, names)| !names.is_empty()));
    if let Some(SetNetworks { turnaround, training, .. }) = &model.sets {
        let Training { optimiser, sets, stopped_by, best_epoch, .. } = training;
        let epochs = count(training.training_errors.len().saturating_sub(1), "epoch");
        let sizes =
            training.hidden_sizes.iter().map(|(hidden, error)| format!("{error:.5} with {hidden} hidden units"));
        facts.extend([
            (
                "Elman network",
                format!("{}-{}-1; {} weights", turnaround.inputs(), turnaround.hidden, turnaround.weights.len()),
            ),
            (
                "Its training",
                format!(
                    "{optimiser} on {sets} sets, stopped by {stopped_by} after {epochs}; epoch {best_epoch} was best"
                ),
            ),
            ("Validation error", sizes.collect::<Vec<_>>().join(", ")),
        ]);
    }
    let lines = Vec::from_iter(facts.into_iter().map(|(name, value)| format!("{name:<18}{}", printable(&value))));
    format!("{}: a model, format {}\n{}", printable(name), format_of(model), lines.join("\n"))
}

pub fn json(model: &Model) -> Value {
    let description = &model.description;
    json!({
        "format": JSON_FORMAT,
        "kind": "model",
        "model_format": format_of(model),
        "predictor": model.predictor_name(),
        "validation_log_likelihood": description.contest,
        "kept_starting_weights": description.kept_starting_weights(),
        "network": saved::model::network_name(model),
        "weights": weights(model),
        "trace": description.trace,
        "trained_on": description.trained_on,
        "seed": description.seed,
        "features": model.features(),
        "histories": model.memory.histories.len(),
        "validation_losses": description.validation_losses,
        "elman": model.sets.as_ref().map(|sets| {
            let shape = json!({"layers": [sets.turnaround.inputs(), sets.turnaround.hidden, 1], "weights": sets.turnaround.weights.len()});
            merged(shape, json!(sets.training))
        }),
    })
}
