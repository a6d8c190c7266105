//! A forecast, wherever it came from.

use std::sync::Arc;

use super::distribution::{Distribution, Quantiles};
use super::mixture::Mixture;
use super::survival::{Grid, Survival};

/// A model's, or a user's own.
#[derive(Debug, Clone)]
pub enum Forecast {
    Mixture(Arc<Mixture>),
    Quantiles(Quantiles),
}

impl From<Mixture> for Forecast {
    fn from(mixture: Mixture) -> Self {
        Self::Mixture(Arc::new(mixture))
    }
}

impl Distribution for Forecast {
    fn interval(&self, calibrated: [f32; 2]) -> [f32; 2] {
        match self {
            Self::Mixture(mixture) => mixture.interval(calibrated),
            Self::Quantiles(_) => calibrated,
        }
    }

    fn outlasts(&self, log_time: f32) -> f32 {
        match self {
            Self::Mixture(mixture) => mixture.outlasts(log_time),
            Self::Quantiles(quantiles) => quantiles.outlasts(log_time),
        }
    }

    fn log_outlasts(&self, log_time: f32) -> f64 {
        match self {
            Self::Mixture(mixture) => mixture.log_outlasts(log_time),
            Self::Quantiles(quantiles) => quantiles.log_outlasts(log_time),
        }
    }

    fn log_quantile(&self, share: f32) -> f32 {
        match self {
            Self::Mixture(mixture) => mixture.log_quantile(share),
            Self::Quantiles(quantiles) => quantiles.log_quantile(share),
        }
    }

    #[inline(always)]
    fn survival(&self, grid: &Grid) -> Survival {
        match self {
            Self::Mixture(mixture) => mixture.survival(grid),
            Self::Quantiles(quantiles) => quantiles.survival(grid),
        }
    }
}
