//! Protection against forecasts that have stopped being useful.

use super::distribution::{Distribution, Quantiles};
use super::simd::widest;
use super::survival::{Grid, Survival};
use crate::time::{Nanos, seconds};

/// Blends each forecast with the pooled distribution (that of all training jobs), by how well
/// forecasts have explained the jobs that finished. When they stop doing so, the policy is an MLFQ again.
#[derive(Clone)]
pub struct Guard {
    grid: Grid,
    pooled: Survival,
    trust: f32,
    /// By how much forecasts have lately beaten the pooled distribution, in log-likelihood.
    pub advantage: f32,
    /// For the ablation: each forecast is cut down to one number.
    pub medians_only: bool,
}

impl Guard {
    const MOST_TRUST: f32 = 0.99;
    /// Above zero, or trust could never return.
    const LEAST_TRUST: f32 = 0.01;
    /// Trust follows about the last hundred jobs.
    const RATE: f32 = 0.01;
    /// Forecasts that only equal the pooled distribution still differ from job to job, and that noise costs turnaround.
    /// So over this range of advantage they count from nothing to fully.
    const WORTHWHILE: [f32; 2] = [0.03, 0.15];
    pub const PRESUMED_ADVANTAGE: f32 = 0.5;
    const ADVANTAGE_RATE: f32 = 0.002;

    pub fn new(run_times: &Quantiles) -> Self {
        let grid = run_times.grid();
        Self {
            pooled: run_times.pooled_survival(&grid),
            grid,
            trust: Self::MOST_TRUST,
            advantage: Self::PRESUMED_ADVANTAGE,
            medians_only: false,
        }
    }

    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// For a job that has no forecast.
    pub fn without_forecast(&self) -> GuardedSurvival {
        GuardedSurvival { survival: self.pooled.clone(), trust: 1.0 }
    }

    pub fn apply(&self, forecast: &impl Distribution) -> GuardedSurvival {
        match self.medians_only {
            true => self.blended(&Quantiles::around(forecast.log_quantile(0.5))),
            false => self.blended(forecast),
        }
    }

    fn blended(&self, forecast: &impl Distribution) -> GuardedSurvival {
        let [least, full] = Self::WORTHWHILE;
        let trust = (self.trust * ((self.advantage - least) / (full - least)).min(1.0)).max(Self::LEAST_TRUST);
        let survival = widest(
            #[inline(always)]
            || forecast.survival(&self.grid).blend(trust, &self.pooled),
        );
        GuardedSurvival { survival, trust }
    }

    /// One step of online expectation-maximisation on the weight of the blend. Returns the forecast's advantage.
    pub fn judge(&mut self, guarded: &GuardedSurvival, run: Nanos) -> f32 {
        let chance = |survival: &Survival| survival.chance_around(&self.grid, seconds(run) as f32);
        let pooled = chance(&self.pooled);
        let forecast = ((chance(&guarded.survival) - (1.0 - guarded.trust) * pooled) / guarded.trust).max(0.0);
        let credit = self.trust * forecast / (self.trust * forecast + (1.0 - self.trust) * pooled).max(1e-12);
        self.trust = (self.trust + Self::RATE * (credit - self.trust)).clamp(Self::LEAST_TRUST, Self::MOST_TRUST);
        // The floor keeps a few surprises from outweighing many good forecasts; the blend already covers those.
        let advantage = (0.1 + 0.9 * (forecast + 1e-9) / (pooled + 1e-9)).ln().min(3.0);
        self.advantage += Self::ADVANTAGE_RATE * (advantage - self.advantage);
        advantage
    }
}

#[derive(Clone)]
pub struct GuardedSurvival {
    pub survival: Survival,
    /// The forecast's weight in it.
    trust: f32,
}
