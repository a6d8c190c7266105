//! A forecast that needs no training: a job will use a share of its limit that recent jobs like it have used.

use std::collections::VecDeque;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use turnaround_core::forecast::{Forecast, Quantiles, log_seconds};
use turnaround_core::job::Declared;
use turnaround_core::time::{DAY, Nanos};

/// From the most alike to all jobs: how many are remembered, and by how much each counts less than the next.
const GROUPS: [(usize, f32); 4] = [(12, 0.75), (12, 0.8), (16, 0.85), (48, 1.0)];
/// What is left to the next group is as much as this many jobs.
const DOUBT: f32 = 0.7;
/// For a site of which no job is known.
const USUAL_SHARES: [f32; 7] = [0.005, 0.05, 0.15, 0.3, 0.6, 0.9, 1.0];

/// By group, the logarithms of the shares, the latest first.
#[derive(Default)]
pub struct UsedShares(FxHashMap<u64, VecDeque<f32>>);

fn groups(job: &Declared) -> [u64; 4] {
    let hasher = FxBuildHasher;
    let of_kind = hasher.hash_one((&job.user, &job.program, job.requested, job.width));
    [of_kind, hasher.hash_one((&job.user, job.requested)), hasher.hash_one(&job.user), 0]
}

fn log_limit(job: &Declared) -> f32 {
    log_seconds(job.requested_time().unwrap_or(DAY))
}

impl UsedShares {
    pub fn record(&mut self, job: &Declared, run: Nanos) {
        for (group, (most, _)) in groups(job).into_iter().zip(GROUPS) {
            let shares = self.0.entry(group).or_default();
            shares.truncate(most - 1);
            shares.push_front(log_seconds(run) - log_limit(job));
        }
    }

    pub fn forecast(&self, job: &Declared) -> Forecast {
        let (mut weighted, mut left) = (Vec::new(), 1.0);
        for (shares, (_, fading)) in
            groups(job).iter().zip(GROUPS).filter_map(|(group, rule)| Some((self.0.get(group)?, rule)))
        {
            let weights = || std::iter::successors(Some(1.0), |weight| Some(weight * fading)).take(shares.len());
            let scale = left / (weights().sum::<f32>() + DOUBT);
            weighted.extend(shares.iter().zip(weights()).map(|(&share, weight)| (share, weight * scale)));
            left = DOUBT * scale;
        }
        weighted.extend(USUAL_SHARES.map(|share| (share.ln(), left / USUAL_SHARES.len() as f32)));
        weighted.sort_unstable_by(|one, other| one.0.total_cmp(&other.0));
        // A little of equal weights keeps the steps apart, and the ends short of 0 and 1.
        let (even, mut below) = (0.01 / weighted.len() as f32, 0.0);
        Forecast::Quantiles(Quantiles::through(weighted.iter().map(|&(share, weight)| {
            below += 0.99 * weight + even;
            (below - (0.99 * weight + even) / 2.0, log_limit(job) + share)
        })))
    }
}
