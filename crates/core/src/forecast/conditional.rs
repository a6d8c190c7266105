//! A forecast for a job that has already run for a time.

use super::distribution::{COMPONENTS, Distribution, Mixture, log_seconds};
use crate::time::Nanos;

/// The distribution of the whole run time, given that it is longer than some elapsed time.
#[derive(Debug, Clone, Copy)]
pub struct Conditional {
    mixture: Mixture,
    log_elapsed: f32,
    log_chance_of_elapsed: f64,
}

impl Conditional {
    pub fn new(mixture: Mixture, elapsed: Nanos) -> Self {
        let log_elapsed = log_seconds(elapsed);
        Self { mixture, log_elapsed, log_chance_of_elapsed: log_outlasts(&mixture, log_elapsed) }
    }
}

/// In logarithms, because a job can outlive a sharp forecast by far, where the chance itself is too small to divide by.
fn log_outlasts(mixture: &Mixture, log_time: f32) -> f64 {
    let parts: [f64; COMPONENTS] = std::array::from_fn(|part| {
        let deviation = f64::from((log_time - mixture.centres[part]) / mixture.scales[part]);
        f64::from(mixture.weights[part]).ln() - deviation.max(0.0) - (-deviation.abs()).exp().ln_1p()
    });
    let largest = parts.into_iter().fold(f64::MIN, f64::max);
    largest + parts.into_iter().map(|part| (part - largest).exp()).sum::<f64>().ln()
}

impl Distribution for Conditional {
    fn outlasts(&self, log_time: f32) -> f32 {
        (log_outlasts(&self.mixture, log_time.max(self.log_elapsed)) - self.log_chance_of_elapsed).exp() as f32
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::time::{SECOND, seconds};

    #[test]
    fn a_log_logistic_has_its_known_conditional_median_however_far_it_is_outlived() {
        // It outlasts t seconds with the chance 1 ÷ (1 + t^k), which halves from e to (2·e^k + 1)^(1/k).
        for (power, elapsed) in [(2.0, 1), (2.0, 30), (50.0, 1000)] {
            let mixture = Mixture { weights: [0.125; _], centres: [0.0; _], scales: [1.0 / power as f32; _] };
            let given = Conditional::new(mixture, elapsed * SECOND);
            let expected = (2.0 * (elapsed as f64).powf(power) + 1.0).powf(1.0 / power);
            assert!((seconds(given.quantile(0.5)) / expected - 1.0).abs() < 1e-4, "{power} {elapsed}");
            assert_eq!(given.outlasts(log_seconds(elapsed * SECOND / 2)), 1.0);
        }
    }
}
