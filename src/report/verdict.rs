//! The sentence that closes a comparison.

use super::format::percent;
use crate::protocol::gain::Gain;

/// `opponent_detail` follows the opponent's name.
pub fn verdict(gain: &Gain, opponent_detail: &str) -> String {
    let Gain { policy, against, reduction, method, .. } = gain;
    let policy = format!("{policy}{}", if gain.external { ", on external forecasts," } else { "" });
    let opponent =
        if gain.against_tuned { "the best fixed policy" } else { "the best fixed policy here, though none was tuned" };
    let (verb, sign) = if *reduction >= 0.0 { ("cuts", 1.0) } else { ("loses: it raises", -1.0) };
    let certainty = match gain.interval {
        None => "too few jobs for an interval".to_owned(),
        Some([low, high]) => {
            let (from, to) = if sign > 0.0 { (low, high) } else { (-high, -low) };
            let doubt = if from <= 0.0 { ", so the difference may be chance" } else { "" };
            format!("95% interval {} to {}, from {method}{doubt}", percent(from), percent(to))
        }
    };
    format!(
        "{policy} {verb} {} by {} against {against}{opponent_detail}, {opponent} ({certainty}).",
        gain.measure.words(),
        percent(sign * reduction)
    )
}
