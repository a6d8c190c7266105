//! A forecast for a job that has already run for a time.

use super::distribution::{Distribution, log_seconds};
use crate::time::Nanos;

/// The distribution of the whole run time, given that it is longer than some elapsed time.
#[derive(Debug, Clone, Copy)]
pub struct Conditional<'a, D> {
    whole: &'a D,
    log_elapsed: f32,
    log_chance_of_elapsed: f64,
}

impl<'a, D: Distribution> Conditional<'a, D> {
    pub fn new(whole: &'a D, elapsed: Nanos) -> Self {
        let log_elapsed = log_seconds(elapsed);
        Self { whole, log_elapsed, log_chance_of_elapsed: whole.log_outlasts(log_elapsed) }
    }
}

impl<D: Distribution> Distribution for Conditional<'_, D> {
    fn outlasts(&self, log_time: f32) -> f32 {
        self.log_outlasts(log_time).exp() as f32
    }

    fn log_outlasts(&self, log_time: f32) -> f64 {
        self.whole.log_outlasts(log_time.max(self.log_elapsed)) - self.log_chance_of_elapsed
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::forecast::{Logistics, Mixture};
    use crate::time::{SECOND, seconds};

    #[test]
    fn a_log_logistic_has_its_known_conditional_median_however_far_it_is_outlived() {
        // It outlasts t seconds with the chance 1 ÷ (1 + t^k), which halves from e to (2·e^k + 1)^(1/k).
        for (power, elapsed) in [(2.0, 1), (2.0, 30), (50.0, 1000)] {
            let mixture = Mixture::from(Logistics::of(&[(1.0, 0.0, 1.0 / power as f32)]));
            let given = Conditional::new(&mixture, elapsed * SECOND);
            let expected = (2.0 * (elapsed as f64).powf(power) + 1.0).powf(1.0 / power);
            assert!((seconds(given.quantile(0.5)) / expected - 1.0).abs() < 1e-4, "{power} {elapsed}");
            assert_eq!(given.outlasts(log_seconds(elapsed * SECOND / 2)), 1.0);
        }
    }
}
