//! The distribution that a model forecasts: logistic components, a part in bins, and exact repeats.

use super::bins::{Binned, ByEdge, EDGES};
use super::distribution::{Distribution, NOMINAL_INTERVAL, log_sigmoid};
use super::repeats::Repeats;
use super::simd::{LANES, exp, sigmoid};
use super::survival::{Grid, Survival};

pub const COMPONENTS: usize = 8;

/// Logistic distributions of log time: sharp for a program that repeats itself, and with an open tail.
#[derive(Debug, Clone, Copy, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Logistics {
    pub weights: [f32; COMPONENTS],
    pub centres: [f32; COMPONENTS],
    pub scales: [f32; COMPONENTS],
}

impl Logistics {
    /// Logits, then centres, then log scales.
    pub const PARAMETERS: usize = 3 * COMPONENTS;
    /// Keeps exact repeats from earning an endless likelihood.
    pub const LEAST_SCALE: f32 = 0.02;
    pub const MOST_LOG_SCALE: f32 = 1.0;

    /// From the weight, centre and scale of each; the rest have no weight.
    pub fn of(components: &[(f32, f32, f32)]) -> Self {
        let mut all = Self { weights: [0.0; _], centres: [0.0; _], scales: [1.0; _] };
        for (part, &component) in components.iter().enumerate() {
            (all.weights[part], all.centres[part], all.scales[part]) = component;
        }
        all
    }

    pub fn density(&self, log_time: f32) -> f32 {
        let density = |part: usize| {
            let tail = sigmoid(-((log_time - self.centres[part]) / self.scales[part]).abs());
            self.weights[part] * tail * (1.0 - tail) / self.scales[part]
        };
        (0..COMPONENTS).map(density).sum()
    }
}

/// The weights of all parts add up to 1.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Mixture {
    pub logistics: Logistics,
    pub binned: Option<Binned>,
    pub repeats: Option<Repeats>,
    /// It is for a size beyond those that were seen.
    pub is_extrapolated: bool,
}

impl From<Logistics> for Mixture {
    fn from(logistics: Logistics) -> Self {
        Self { logistics, binned: None, repeats: None, is_extrapolated: false }
    }
}

impl Mixture {
    /// Of all but the logistic components.
    #[inline(always)]
    fn rest_outlasts(&self, log_time: f32) -> f32 {
        self.binned.as_ref().map_or(0.0, |binned| binned.read(log_time).0)
            + self.repeats.as_ref().map_or(0.0, |repeats| repeats.outlasts(log_time))
    }

    #[inline(always)]
    fn bins_on(&self, grid: &Grid) -> ByEdge {
        match &self.binned {
            Some(binned) if binned.bins == grid.bins() => binned.outlasts,
            Some(binned) => grid.log_edges.map(|edge| binned.read(edge).0),
            None => [0.0; EDGES],
        }
    }
}

impl Distribution for Mixture {
    #[inline(always)]
    fn outlasts(&self, log_time: f32) -> f32 {
        let Logistics { weights, centres, scales } = &self.logistics;
        let mut parts = [0.0; COMPONENTS];
        for part in 0..COMPONENTS {
            parts[part] = weights[part] * sigmoid((centres[part] - log_time) / scales[part]);
        }
        parts.iter().sum::<f32>() + self.rest_outlasts(log_time)
    }

    /// The validation jobs say nothing of how far an extrapolation can be trusted.
    fn interval(&self, calibrated: [f32; 2]) -> [f32; 2] {
        if self.is_extrapolated { NOMINAL_INTERVAL } else { calibrated }
    }

    fn log_outlasts(&self, log_time: f32) -> f64 {
        let Logistics { weights, centres, scales } = &self.logistics;
        let parts: [f64; COMPONENTS + 1] = std::array::from_fn(|part| match part {
            COMPONENTS => f64::from(self.rest_outlasts(log_time)).ln(),
            _ => f64::from(weights[part]).ln() + log_sigmoid((centres[part] - log_time) / scales[part]),
        });
        let largest = parts.into_iter().fold(f64::MIN, f64::max);
        largest + parts.into_iter().map(|part| (part - largest).exp()).sum::<f64>().ln()
    }

    #[inline(always)]
    fn survival(&self, grid: &Grid) -> Survival {
        /// This many scales from its centre, a component is all but over.
        const REACH: f32 = 12.0;
        let Logistics { weights, centres, scales } = &self.logistics;
        let mut outlasts = self.bins_on(grid);
        if let Some(repeats) = &self.repeats {
            repeats.add_to(&mut outlasts, &grid.log_edges);
        }
        for part in (0..COMPONENTS).filter(|&part| weights[part] > 0.0) {
            let (weight, centre, steepness) = (weights[part], centres[part], 1.0 / scales[part]);
            let reach = REACH * scales[part];
            for (sums, edges) in
                outlasts.as_chunks_mut::<LANES>().0.iter_mut().zip(grid.log_edges.as_chunks::<LANES>().0)
            {
                if edges[LANES - 1] < centre - reach {
                    sums.iter_mut().for_each(|sum| *sum += weight);
                } else if edges[0] < centre + reach {
                    for (sum, edge) in sums.iter_mut().zip(edges) {
                        *sum += weight / (1.0 + exp((edge - centre) * steepness));
                    }
                }
            }
        }
        Survival::new(grid, outlasts)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::forecast::bins::{Bins, UNINFORMED};

    #[test]
    fn a_logistic_has_its_known_quantiles_and_density() {
        let mixture = Mixture::from(Logistics::of(&[(1.0, 2.0, 0.5)]));
        assert!((mixture.log_quantile(0.9) - (2.0 + 0.5 * 9f32.ln())).abs() < 1e-3);
        assert!((mixture.logistics.density(2.0) - 0.5).abs() < 1e-4);
    }

    #[test]
    fn the_table_for_scheduling_is_the_distribution_on_any_grid() {
        let binned = Binned { bins: Bins::between(0.0, 9.0), outlasts: UNINFORMED.map(|chance| 0.4 * chance) };
        let repeats = Repeats { weights: [0.0125; _], log_times: std::array::from_fn(|part| [3.1, 5.0][part % 2]) };
        let logistics = Logistics::of(&[(0.2, 4.4, 0.02), (0.2, 2.0, 0.6)]);
        let mixture = Mixture { binned: Some(binned), repeats: Some(repeats), ..logistics.into() };
        for grid in [Grid::between(0.0, 9.0), Grid::between(-3.0, 14.0)] {
            let survival = mixture.survival(&grid);
            for (edge, &log_time) in grid.log_edges.iter().enumerate().skip(1) {
                assert!((survival.at_edge(edge) - mixture.outlasts(log_time)).abs() < 1e-5, "edge {edge}");
                assert!((mixture.log_outlasts(log_time).exp() as f32 / mixture.outlasts(log_time) - 1.0).abs() < 1e-4);
            }
        }
    }
}
