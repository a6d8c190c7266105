//! The sentence that closes a comparison.

use serde_json::{Value, json};

use super::format::percent;
use crate::protocol::gain::{Gain, Sources};
use crate::protocol::predictor::Supplied;

/// A smaller change is printed as 0.0%.
const LEAST_SHOWN: f64 = 0.0005;

/// The keys that every gain has in JSON.
pub fn json(gain: &Gain) -> Value {
    let mut object = json!({
        "policy": gain.policy,
        "against": gain.against,
        "reduction": gain.reduction,
        "interval_95": gain.interval,
        "reliable": gain.unreliable.is_none(),
    });
    if let Some(reason) = &gain.unreliable {
        object["reason"] = reason.as_str().into();
    }
    object
}

/// `opponent_detail` follows the opponent's name.
pub fn verdict(gain: &Gain, opponent_detail: &str) -> String {
    let Gain { policy, against, reduction, method, .. } = gain;
    let policy = format!("{policy}{}", if gain.external { ", on external forecasts," } else { "" });
    let best =
        if gain.against_tuned { "the best fixed policy" } else { "the best fixed policy here, though none was tuned" };
    let opponent = gain.opponent_is.unwrap_or(best);
    let (Some([low, high]), None) = (gain.interval, &gain.unreliable) else {
        return format!(
            "No verdict on {policy} against {against}: {}.",
            gain.unreliable.as_deref().unwrap_or_default()
        );
    };
    let (measure, against) = (gain.measure.words(), format!("{against}{opponent_detail}, {opponent}"));
    let between = |low: f64, high: f64| format!("95% interval {} to {}, from {method}", percent(low), percent(high));
    if (low..=high).contains(&0.0) || reduction.abs() < LEAST_SHOWN {
        let (cut, interval) = (percent(*reduction), between(low, high));
        format!("No difference was shown between {policy} and {against}: the cut in {measure} is {cut} ({interval}).")
    } else if low > 0.0 {
        format!("{policy} cuts {measure} by {} against {against} ({}).", percent(*reduction), between(low, high))
    } else {
        let (rise, interval) = (percent(-reduction), between(-high, -low));
        format!("{policy} loses: it raises {measure} by {rise} against {against} ({interval}).")
    }
}

/// The keys that `gain` has for its two steps.
pub fn sources_json(sources: Option<&Sources>) -> Value {
    json!({"of_history": sources.map(|of| json(&of.history)), "beyond_history": sources.map(|of| json(&of.beyond_history))})
}

/// Which predictor a model has, and why.
pub fn predictor(supplied: Option<Supplied>) -> Option<String> {
    let Supplied::Model(model) = supplied? else { return None };
    Some(format!("The predictor is {}{}.", model.predictor_name(), super::model::why_chosen(model)))
}

/// What follows a verdict: how much of it history alone gives, and what the predictor adds.
pub fn sources(sources: Option<&Sources>, predictor: Option<Supplied>) -> Option<String> {
    let Sources { history, beyond_history: beyond } = sources?;
    let who = match predictor? {
        Supplied::Model(model) if model.network.is_none() => return None,
        Supplied::Model(_) => "the network gives",
        Supplied::External(_) => "your forecasts give",
    };
    let ([low, high], None) = (beyond.interval?, &beyond.unreliable) else { return None };
    let change = |reduction: f64| {
        format!("{} of {}", if reduction < 0.0 { "a rise" } else { "a cut" }, percent(reduction.abs()))
    };
    let finding = match (low > 0.0, high < 0.0) {
        (true, _) => "",
        (_, true) => ", so the histogram is better",
        _ => ", so no difference was shown",
    };
    Some(format!(
        "History alone, through the histogram, gives {}. Against that, {who} {} (95% interval of the cut {} to {}){finding}.",
        change(history.reduction),
        change(beyond.reduction),
        percent(low),
        percent(high),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::scorer::Measure;

    fn said(reduction: f64, interval: [f64; 2], unreliable: Option<&str>) -> String {
        let [policy, against, method] = ["a", "b", "blocks"].map(String::from);
        let (measure, interval, unreliable) = (Measure::Turnaround, Some(interval), unreliable.map(String::from));
        let (external, against_tuned, opponent_is) = (false, true, None);
        verdict(
            &Gain {
                policy,
                external,
                against,
                against_tuned,
                opponent_is,
                measure,
                reduction,
                interval,
                method,
                unreliable,
            },
            "",
        )
    }

    #[test]
    fn only_a_reliable_interval_without_zero_shows_a_difference() {
        let rest = "against b, the best fixed policy (95% interval 10.0% to 30.0%, from blocks).";
        assert_eq!(said(0.2, [0.1, 0.3], None), format!("a cuts mean turnaround by 20.0% {rest}"));
        assert_eq!(said(-0.2, [-0.3, -0.1], None), format!("a loses: it raises mean turnaround by 20.0% {rest}"));
        assert!(said(0.2, [-0.1, 0.3], None).starts_with("No difference was shown between a and b"));
        assert!(said(-1e-9, [-2e-9, -1e-10], None).ends_with("is 0.0% (95% interval 0.0% to 0.0%, from blocks)."));
        assert_eq!(said(0.2, [0.1, 0.3], Some("no job waits")), "No verdict on a against b: no job waits.");
    }
}
