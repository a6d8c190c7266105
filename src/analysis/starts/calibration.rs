//! Intervals for a wait, widened until they would have held four in five of the latest waits.

use turnaround_core::metrics::quantile;
use turnaround_core::time::{MINUTE, Nanos, from_seconds, seconds};

/// A shorter wait is the time to the scheduler's next pass, and is neither scored nor learned from.
pub const LEAST_WAIT: Nanos = MINUTE;
/// A little over 80, since the longest waits are the last to be known.
const HELD_PERCENT: usize = 83;
const RECENT_WAITS: usize = 150;
/// With few waits to go by, the widening leans toward this logarithm, which counts as this many waits.
const USUAL: (f64, f64) = (0.4, 10.0);

/// The 10th, 50th and 90th percentile.
pub type Interval = [Nanos; 3];

/// There is at least one sample.
pub fn of_samples(samples: impl IntoIterator<Item = Nanos>) -> Interval {
    let mut samples = Vec::from_iter(samples);
    [10, 50, 90].map(|percent| quantile(&mut samples, percent))
}

fn log(wait: Nanos) -> f64 {
    seconds(wait.saturating_add(LEAST_WAIT)).ln()
}

/// By how much each raw interval missed its wait, as a logarithm, and when that became known. In order of time.
#[derive(Default)]
pub struct Calibration(Vec<(Nanos, f64)>);

impl Calibration {
    /// From each job's start, its raw interval and its wait.
    pub fn new(outcomes: impl Iterator<Item = (Nanos, Interval, Nanos)>) -> Self {
        let miss = |(start, [low, _, high], wait): (Nanos, Interval, Nanos)| {
            (start, (log(low) - log(wait)).max(log(wait) - log(high)))
        };
        let mut misses = Vec::from_iter(outcomes.map(miss));
        misses.sort_by_key(|&(start, _)| start);
        Self(misses)
    }

    /// By the jobs that started before `now`.
    pub fn widened(&self, [low, median, high]: Interval, now: Nanos) -> Interval {
        let known = &self.0[..self.0.partition_point(|&(start, _)| start < now)];
        let mut misses = Vec::from_iter(known.iter().rev().take(RECENT_WAITS).map(|&(_, miss)| miss));
        let (count, seen) =
            (misses.len() as f64, if misses.is_empty() { 0.0 } else { quantile(&mut misses, HELD_PERCENT) });
        let margin = (count * seen + USUAL.1 * USUAL.0) / (count + USUAL.1);
        let moved = |wait: Nanos, by: f64| from_seconds((log(wait) + by).exp()).saturating_sub(LEAST_WAIT);
        [moved(low, -margin).min(median), median, moved(high, margin).max(median)]
    }
}
