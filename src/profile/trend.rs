//! Whether a program's time follows its input size. If not, the size is of no use to a forecast.

use turnaround_core::time::{MICROSECOND, Nanos};

/// Sizes closer together than this factor say nothing either way.
const LEAST_SPREAD: f64 = 1.5;
const LEAST_GROWTH: f64 = 1.2;
/// Starting a process varies by about this much.
const LEAST_RISE: Nanos = 500 * MICROSECOND;
const LEAST_CORRELATION: f64 = 0.5;

/// Fits a line to log time against log size, for runs of one input type. `None` when they cannot tell.
pub fn follows_size(runs: &[(u64, Nanos)]) -> Option<bool> {
    let log = |value: u64| (value.max(1) as f64).ln();
    let smallest = log(runs.iter().map(|&(size, _)| size).min()?);
    let largest = log(runs.iter().map(|&(size, _)| size).max()?);
    if largest - smallest < LEAST_SPREAD.ln() {
        return None;
    }
    let mean = |term: &dyn Fn(f64, f64) -> f64| {
        runs.iter().map(|&(size, time)| term(log(size), log(time))).sum::<f64>() / runs.len() as f64
    };
    let (mean_size, mean_time) = (mean(&|size, _| size), mean(&|_, time| time));
    let covariance = mean(&|size, time| (size - mean_size) * (time - mean_time));
    let size_variance = mean(&|size, _| (size - mean_size).powi(2));
    let time_variance = mean(&|_, time| (time - mean_time).powi(2));

    let fitted = |size: f64| (mean_time + (size - mean_size) * covariance / size_variance).exp();
    let grows = fitted(largest) >= (fitted(smallest) * LEAST_GROWTH).max(fitted(smallest) + LEAST_RISE as f64);
    Some(grows && covariance >= LEAST_CORRELATION * (size_variance * time_variance).sqrt())
}

#[cfg(test)]
mod tests {
    use turnaround_core::time::MILLISECOND;

    use super::*;

    fn verdict(sizes: &[u64], milliseconds: &[u64]) -> Option<bool> {
        let runs: Vec<_> = sizes.iter().zip(milliseconds).map(|(&size, time)| (size, time * MILLISECOND)).collect();
        follows_size(&runs)
    }

    #[test]
    fn tells_growth_from_flat_falling_and_erratic_times() {
        let sizes = [1, 10, 100, 1000, 10_000, 100_000];
        assert_eq!(verdict(&sizes, &[1, 1, 1, 2, 11, 101]), Some(true));
        assert_eq!(verdict(&sizes, &[50, 51, 49, 52, 50, 53]), Some(false));
        assert_eq!(verdict(&sizes, &[90, 70, 50, 30, 10, 5]), Some(false));
        assert_eq!(verdict(&sizes, &[1, 900, 2, 700, 1, 800]), Some(false));
        assert_eq!(verdict(&[100, 100, 110], &[5, 5, 5]), None);
    }
}
