//! Even bins of log time, and a distribution over them.

use serde::{Deserialize, Serialize};

pub const EDGES: usize = 64;

/// One number for each edge.
pub type ByEdge = [f32; EDGES];

/// Edge 0 is no time at all, edge 1 lies at the log time `low`, and each later edge is `step` beyond the one before.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Bins {
    low: f32,
    step: f32,
}

impl Bins {
    /// Between two log times.
    pub fn between(low: f32, high: f32) -> Self {
        Self { low, step: (high - low) / (EDGES - 2) as f32 }
    }

    pub fn are_sound(self) -> bool {
        self.low.abs() < 100.0 && (1e-4..10.0).contains(&self.step)
    }

    /// Also of a place between two edges.
    #[inline(always)]
    pub fn log_time(self, edge: f32) -> f32 {
        self.low + self.step * (edge - 1.0)
    }

    #[inline(always)]
    pub fn place(self, log_time: f32) -> f32 {
        (log_time - self.low) / self.step + 1.0
    }

    /// The last edge that is not after `log_time`.
    #[inline(always)]
    pub fn edge_before(self, log_time: f32) -> usize {
        (self.place(log_time) as usize).min(EDGES - 1)
    }
}

/// Equal odds for every decade, and a little beyond the last edge.
pub const UNINFORMED: ByEdge = {
    let (mut outlasts, mut edge) = ([0.0; EDGES], 0);
    while edge < EDGES {
        outlasts[edge] = 1.0 - edge as f32 / (EDGES + 4) as f32;
        edge += 1;
    }
    outlasts
};

/// A distribution, or a part of one. It is even in log time within a bin, and fades away before and after the bins.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Binned {
    pub bins: Bins,
    /// The chance of outlasting each edge; at edge 0, the weight of this part.
    pub outlasts: ByEdge,
}

impl Binned {
    /// The chance of outlasting `log_time`, and the density there.
    #[inline(always)]
    pub fn read(&self, log_time: f32) -> (f32, f32) {
        let (bins, edge) = (self.bins, self.bins.edge_before(log_time));
        let (before, after) = (self.outlasts[edge], self.outlasts.get(edge + 1).copied().unwrap_or(0.0));
        let chance = (before - after).max(0.0);
        if edge == 0 {
            let shorter = chance * (log_time - bins.low).exp();
            (before - shorter, shorter)
        } else if edge == EDGES - 1 {
            let longer = chance * (bins.log_time(edge as f32) - log_time).exp();
            (longer, longer)
        } else {
            (after + chance * ((edge + 1) as f32 - bins.place(log_time)), chance / bins.step)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_density_adds_up_to_the_chances_before_within_and_after_the_bins() {
        let binned = Binned { bins: Bins::between(0.0, 6.2), outlasts: UNINFORMED };
        let mut left = 1.0;
        for step in -20_000..20_000 {
            left -= f64::from(binned.read((step as f32 + 0.5) / 1000.0).1) / 1000.0;
            assert!((left - f64::from(binned.read((step + 1) as f32 / 1000.0).0)).abs() < 1e-4, "{step}");
        }
        assert!((binned.read(3.3).0 - 0.5).abs() < 1e-5, "edge 34 of 68");
    }
}
