//! The sentence that closes a comparison.

use super::format::percent;
use crate::protocol::gain::Gain;

/// `opponent_detail` follows the opponent's name.
pub fn verdict(gain: &Gain, opponent_detail: &str) -> String {
    let Gain { policy, against, reduction, method, .. } = gain;
    let policy = format!("{policy}{}", if gain.external { ", on external forecasts," } else { "" });
    let opponent =
        if gain.against_tuned { "the best fixed policy" } else { "the best fixed policy here, though none was tuned" };
    let (measure, against) = (gain.measure.words(), format!("against {against}{opponent_detail}, {opponent}"));
    let between = |low: f64, high: f64| format!("95% interval {} to {}", percent(low), percent(high));
    match gain.interval {
        Some([low, high]) if low > 0.0 => {
            format!(
                "{policy} cuts {measure} by {} {against} ({}, from {method}).",
                percent(*reduction),
                between(low, high)
            )
        }
        Some([low, high]) if high < 0.0 => format!(
            "{policy} loses: it raises {measure} by {} {against} ({}, from {method}).",
            percent(-reduction),
            between(-high, -low)
        ),
        interval => {
            let doubt = interval.map_or("too few jobs for an interval".to_owned(), |[low, high]| between(low, high));
            format!(
                "{policy} shows no measurable gain {against}: the cut in {measure} is {} ({doubt}).",
                percent(*reduction)
            )
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::scorer::Measure;

    #[test]
    fn only_an_interval_without_zero_gets_a_verdict() {
        for (reduction, interval, expected) in [
            (
                0.2,
                Some([0.1, 0.3]),
                "a cuts mean turnaround by 20.0% against b, the best fixed policy (95% interval 10.0% to 30.0%",
            ),
            (
                -0.2,
                Some([-0.3, -0.1]),
                "a loses: it raises mean turnaround by 20.0% against b, the best fixed policy (95% interval 10.0% to 30.0%",
            ),
            (0.2, Some([-0.1, 0.3]), "a shows no measurable gain against b"),
            (0.2, None, "a shows no measurable gain against b"),
        ] {
            let [policy, against, method] = ["a", "b", "blocks"].map(String::from);
            let measure = Measure::Turnaround;
            let gain =
                Gain { policy, external: false, against, against_tuned: true, measure, reduction, interval, method };
            assert!(verdict(&gain, "").starts_with(expected), "{}", verdict(&gain, ""));
        }
    }
}
