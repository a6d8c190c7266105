//! Forecasts that follow a size curve, without a network.

use super::curve::Reading;
use super::histogram::BackOff;
use super::mixture::{Logistics, Mixture};

/// An input counts as beyond those that were seen from a quarter larger, or a fifth smaller.
const LEAST_OVERSHOOT: f32 = 0.22;

/// The histogram, and mostly the size curve if there is one.
#[inline(always)]
pub fn simple(back_off: &BackOff, curve: Option<Reading>) -> Mixture {
    let Some(curve) = curve else {
        return Mixture { binned: Some(back_off.blend(back_off.weights())), ..Logistics::of(&[]).into() };
    };
    // A size that says nothing of the run time leaves much scatter.
    let believed = 0.97 / (1.0 + (curve.scatter / 0.4).powi(2));
    let near = (0.85 * believed, curve.log_run, curve.doubt());
    let far = (0.15 * believed, curve.log_run, 3.0 * curve.doubt());
    let binned = back_off.blend(back_off.weights().map(|weight| weight * (1.0 - believed)));
    Mixture { binned: Some(binned), ..Logistics::of(&[near, far]).into() }
}

/// For a size beyond all that were seen, of which past run times and the network's weights know nothing. The time may go
/// on as it has, grow faster (a cache is outgrown, or the growth is exponential) or flatten. The further the curve is
/// followed, the further these lie apart.
pub fn extrapolated(curve: Reading) -> Option<Mixture> {
    if curve.overshoot.abs() < LEAST_OVERSHOOT {
        return None;
    }
    let (doubt, reach, above) = (curve.doubt(), curve.reach.min(12.0), curve.overshoot.max(0.0));
    // Start-up time hides the growth of short runs, and noise can even make it negative.
    let [level, proportional] = [0.0, 1.0].map(|least: f32| curve.log_run + (least - curve.slope).max(0.0) * above);
    let steady = (0.45, level, doubt + 0.05 * reach);
    let longer = (0.4, proportional + 0.5 * reach + curve.bend.clamp(0.0, 12.0), doubt + 0.25 * reach);
    let shorter = (0.15, level - 0.25 * reach, doubt + 0.15 * reach);
    Some(Mixture { is_extrapolated: true, ..Logistics::of(&[steady, longer, shorter]).into() })
}
