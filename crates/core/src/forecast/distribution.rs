//! Distributions of a run time. They work on its logarithm, because run times span decades.

use super::simd::sigmoid;
use super::survival::{Grid, Survival};
use crate::time::{Nanos, from_seconds, seconds};

/// The natural logarithm of a time in seconds: the "log time" of this module.
pub fn log_seconds(time: Nanos) -> f32 {
    (seconds(time.max(1)) as f32).ln()
}

/// A likelihood is averaged over this much log time on each side, so that exact repeats earn no endless one.
pub const TOLERANCE: f32 = 0.02;

pub const NOMINAL_INTERVAL: [f32; 2] = [0.1, 0.9];

pub trait Distribution {
    /// The chance that the run takes longer than `log_time`.
    fn outlasts(&self, log_time: f32) -> f32;

    /// Its logarithm. A job can outlive a sharp forecast by far, where the chance itself is too small to divide by.
    fn log_outlasts(&self, log_time: f32) -> f64 {
        f64::from(self.outlasts(log_time)).ln()
    }

    /// The log density around `log_time`. It has a floor, so that one surprise does not outweigh all else.
    fn log_likelihood(&self, log_time: f32, tolerance: f32) -> f32 {
        let chance = self.outlasts(log_time - tolerance) - self.outlasts(log_time + tolerance);
        (chance / (2.0 * tolerance)).max(1e-4).ln()
    }

    /// The shares that make its 10–90% interval, given those that did on the validation jobs.
    fn interval(&self, calibrated: [f32; 2]) -> [f32; 2] {
        calibrated
    }

    /// The log time that this share of runs stays under.
    fn log_quantile(&self, share: f32) -> f32 {
        // From a nanosecond to three centuries.
        let (mut low, mut high) = (-20.7, 23.0);
        for _ in 0..24 {
            let middle = (low + high) / 2.0;
            if 1.0 - self.outlasts(middle) < share { low = middle } else { high = middle }
        }
        (low + high) / 2.0
    }

    fn quantile(&self, share: f32) -> Nanos {
        from_seconds(f64::from(self.log_quantile(share)).exp()).max(1)
    }

    fn survival(&self, grid: &Grid) -> Survival {
        Survival::new(grid, grid.log_edges.map(|edge| self.outlasts(edge)))
    }
}

/// A distribution through given quantiles: straight between them in log time against log odds, and beyond them too.
#[derive(Debug, Clone, PartialEq)]
pub struct Quantiles {
    /// Log time and log odds, both rising; at least two.
    knots: Vec<(f32, f32)>,
}

impl Quantiles {
    /// From shares in (0, 1), rising, each with a log time that does not fall. One alone makes a sharp estimate.
    pub fn through(quantiles: impl IntoIterator<Item = (f32, f32)>) -> Self {
        let mut knots: Vec<(f32, f32)> = Vec::new();
        for (share, log_time) in quantiles {
            let least = knots.last().map_or(f32::MIN, |before| before.0 + 1e-4);
            knots.push((log_time.max(least), log_odds(share)));
        }
        if let [(log_time, odds)] = knots[..] {
            knots.push((log_time + TOLERANCE, odds + 1.0));
        }
        Self { knots }
    }

    /// For a bare estimate: likely to be close, yet with room to be far off, so that it still ranks jobs when it is.
    pub fn around(log_time: f32) -> Self {
        let misses = [(0.02, -2.5), (0.1, -0.9), (0.25, -0.2), (0.5, 0.0), (0.75, 0.2), (0.9, 0.9), (0.98, 2.5)];
        Self::through(misses.map(|(share, miss)| (share, log_time + miss)))
    }

    /// The distribution of a sample, which must not be empty.
    pub fn of_sample(mut log_times: Vec<f32>) -> Self {
        log_times.sort_unstable_by(f32::total_cmp);
        let count = log_times.len();
        // Even steps in log odds, so that the few longest jobs, which hold most of the work, keep their detail.
        let mut ranks: Vec<usize> =
            (-200..=200).map(|step| (sigmoid(step as f32 / 20.0) * count as f32) as usize).collect();
        ranks.dedup();
        Self::through(ranks.into_iter().map(|rank| ((rank as f32 + 0.5) / count as f32, log_times[rank])))
    }

    /// For run times like these, with room on both sides.
    pub fn grid(&self) -> Grid {
        let low = self.log_quantile(0.005) - 0.7;
        Grid::between(low, self.knots.last().map_or(low, |longest| longest.0) + 1.4)
    }

    /// For any job, if these are the run times of all. A little of the uninformed one keeps the tail open.
    pub fn pooled_survival(&self, grid: &Grid) -> Survival {
        self.survival(grid).blend(0.998, &Survival::uninformed(grid))
    }

    pub fn knots(&self) -> &[(f32, f32)] {
        &self.knots
    }

    pub fn from_knots(knots: Vec<(f32, f32)>) -> Option<Self> {
        (knots.len() > 1 && knots.is_sorted_by(|a, b| a.0 < b.0 && a.1 < b.1)).then_some(Self { knots })
    }

    /// Reads the line through the knots, each turned by `axes`.
    fn read(&self, x: f32, axes: impl Fn(&(f32, f32)) -> (f32, f32)) -> f32 {
        let above = self.knots.partition_point(|knot| axes(knot).0 < x).clamp(1, self.knots.len() - 1);
        let ((x0, y0), (x1, y1)) = (axes(&self.knots[above - 1]), axes(&self.knots[above]));
        y0 + (x - x0) / (x1 - x0) * (y1 - y0)
    }
}

pub(super) fn log_sigmoid(value: f32) -> f64 {
    f64::from(value).min(0.0) - (-f64::from(value).abs()).exp().ln_1p()
}

fn log_odds(share: f32) -> f32 {
    (share / (1.0 - share)).ln()
}

impl Distribution for Quantiles {
    fn outlasts(&self, log_time: f32) -> f32 {
        sigmoid(-self.read(log_time, |&knot| knot))
    }

    fn log_outlasts(&self, log_time: f32) -> f64 {
        log_sigmoid(-self.read(log_time, |&knot| knot))
    }

    fn log_quantile(&self, share: f32) -> f32 {
        self.read(log_odds(share), |&(log_time, odds)| (odds, log_time))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn given_quantiles_come_back() {
        let given = Quantiles::through([(0.1, -1.0), (0.5, 0.0), (0.9, 3.0)]);
        assert!((given.log_quantile(0.9) - 3.0).abs() < 1e-5);
        assert!((given.outlasts(-1.0) - 0.9).abs() < 1e-5);
        let sample = Quantiles::of_sample((0..1000).map(|step| step as f32 / 100.0).collect());
        assert!((sample.outlasts(2.5) - 0.75).abs() < 0.005);
    }
}
