//! The back-off histogram: recent run times under six keys, where each key leans on the broader one before it.

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::bins::{Binned, Bins, ByEdge, EDGES, UNINFORMED};
use super::simd::{sum, widest};
use crate::job::Declared;

/// All jobs; the request, or else the width; the user; the user and request; the user and program; the kind.
pub const HISTOGRAMS: usize = 6;
/// The request also cuts these first ones short, since they hold jobs that asked for more.
const BROAD: usize = 3;
/// What is left of a histogram's counts when a job is added.
const DECAY: [f32; HISTOGRAMS] = [0.9995, 0.995, 0.95, 0.9, 0.9, 0.9];
/// The broader forecast counts as this many jobs.
const PRIOR_JOBS: f32 = 4.0;
/// The share of a job that goes to each bin beside its own.
const SPILL: f32 = 0.15;
/// The share of the chance beyond the request that stays there.
const OVERRUN: f32 = 0.05;
/// Counts fade no further, because arithmetic near zero is slow.
const LEAST_COUNT: f32 = 1e-15;

/// For each edge, the faded number of jobs that outlasted it; so for edge 0, that of all.
#[derive(Debug, Clone, Copy, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Counts(ByEdge);

/// Where a job's histograms are.
pub type Places = [u32; HISTOGRAMS];

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Histograms {
    places: FxHashMap<u64, u32>,
    pub keys: Vec<u64>,
    pub counts: Vec<Counts>,
}

impl Histograms {
    pub fn restore(keys: Vec<u64>, counts: Vec<Counts>) -> Option<Self> {
        let is_sound =
            keys.len() == counts.len() && counts.iter().flat_map(|counts| counts.0).all(|count| count >= 0.0);
        is_sound.then(|| Self { places: keys.iter().copied().zip(0..).collect(), keys, counts })
    }

    /// Starts those that the job is the first of. Models store the keys, so they must never change.
    pub fn places_of(&mut self, declared: &Declared, user: u64, kind: u64) -> Places {
        let request = match declared.requested_time() {
            Some(requested) => [1, requested],
            None => [0, declared.width.unwrap_or(0).into()],
        };
        let request = request.map(u64::to_le_bytes);
        let [request, users_request] = [0, user].map(|seed| xxh3_64_with_seed(request.as_flattened(), seed));
        let users_program = xxh3_64_with_seed(declared.program.as_bytes(), !user);
        [0, request, user, users_request, users_program, kind].map(|key| {
            *self.places.entry(key).or_insert_with(|| {
                self.keys.push(key);
                self.counts.push(Counts([0.0; EDGES]));
                self.keys.len() as u32 - 1
            })
        })
    }

    pub fn record(&mut self, places: &Places, bins: Bins, log_run: f32) {
        widest(
            #[inline(always)]
            || {
                let bin = bins.edge_before(log_run) as i32;
                let mut outlasted = [0.0; EDGES];
                for (edge, share) in (0..).zip(&mut outlasted) {
                    let spilled = if edge == bin + 1 { SPILL } else { 0.0 };
                    let own = if edge == bin { 1.0 - SPILL } else { spilled };
                    *share = if edge < bin.max(1) { 1.0 } else { own };
                }
                for (&place, decay) in places.iter().zip(DECAY) {
                    for (count, share) in self.counts[place as usize].0.iter_mut().zip(&outlasted) {
                        *count = decay * *count + (share + LEAST_COUNT);
                    }
                }
            },
        );
    }

    /// `log_requested` is NaN for a job without a request.
    #[inline(always)]
    pub fn back_off(&self, places: &Places, bins: Bins, log_requested: f32) -> BackOff<'_> {
        let last_within_request = if log_requested.is_nan() { EDGES } else { bins.edge_before(log_requested) };
        BackOff { bins, counts: places.map(|place| &self.counts[place as usize].0), last_within_request }
    }
}

/// The histograms of one job.
pub struct BackOff<'a> {
    pub bins: Bins,
    counts: [&'a ByEdge; HISTOGRAMS],
    last_within_request: usize,
}

impl BackOff<'_> {
    /// How far each is believed, against the broader ones together.
    #[inline(always)]
    pub fn confidences(&self) -> [f32; HISTOGRAMS] {
        self.counts.map(|counts| counts[0] / (counts[0] + PRIOR_JOBS))
    }

    /// The share of each in the forecast. The first takes all that the others leave.
    #[inline(always)]
    pub fn weights(&self) -> [f32; HISTOGRAMS] {
        let (mut weights, mut left) = (self.confidences(), 1.0);
        for weight in weights[1..].iter_mut().rev() {
            (*weight, left) = (*weight * left, (1.0 - *weight) * left);
        }
        weights[0] = left;
        weights
    }

    /// NaN for an empty one.
    #[inline(always)]
    pub fn mean_log_time(&self, level: usize) -> f32 {
        let counts = self.counts[level];
        self.bins.log_time(sum(counts) / counts[0] - 0.5)
    }

    /// An empty histogram must have no weight. The first is never empty: it leans on the uninformed distribution.
    #[inline(always)]
    pub fn blend(&self, weights: [f32; HISTOGRAMS]) -> Binned {
        let per_job = weights[0] / (self.counts[0][0] + PRIOR_JOBS);
        let mut outlasts = [0.0; EDGES];
        for edge in 0..EDGES {
            outlasts[edge] = per_job * (self.counts[0][edge] + PRIOR_JOBS * UNINFORMED[edge]);
        }
        for (level, counts) in self.counts.into_iter().enumerate().skip(1) {
            if level == BROAD {
                for (edge, chance) in (0..).zip(&mut outlasts) {
                    *chance *= if edge > self.last_within_request as i32 { OVERRUN } else { 1.0 };
                }
            }
            let per_job = weights[level] / counts[0].max(1.0);
            for (chance, count) in outlasts.iter_mut().zip(counts) {
                *chance += per_job * count;
            }
        }
        Binned { bins: self.bins, outlasts }
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::random::Random;
    use crate::time::SECOND;

    /// The method as it is defined, on the chance of each bin.
    fn by_definition(past: &[(Places, usize)], places: &Places, request_bin: usize) -> Vec<f64> {
        let mut chances = vec![1.0 / 68.0; EDGES];
        chances[EDGES - 1] = 5.0 / 68.0;
        for level in 0..HISTOGRAMS {
            let mut counts = [0.0; EDGES];
            for &(_, bin) in past.iter().filter(|job| job.0[level] == places[level]) {
                counts.iter_mut().for_each(|count| *count *= [0.9995, 0.995, 0.95, 0.9, 0.9, 0.9][level]);
                for (beside, share) in [(bin.saturating_sub(1), 0.15), (bin, 0.7), ((bin + 1).min(EDGES - 1), 0.15)] {
                    counts[beside] += share;
                }
            }
            let total: f64 = counts.iter().sum();
            chances
                .iter_mut()
                .zip(counts)
                .for_each(|(chance, count)| *chance = (count + 4.0 * *chance) / (total + 4.0));
            if level == 2 {
                chances[request_bin] += 0.95 * chances[request_bin + 1..].iter().sum::<f64>();
                chances[request_bin + 1..].iter_mut().for_each(|chance| *chance *= 0.05);
            }
        }
        chances
    }

    #[test]
    fn the_forecast_is_that_of_backing_off_bin_by_bin() {
        let (bins, mut random) = (Bins::between(0.0, 6.2), Random::seed_from_u64(1));
        let (mut histograms, mut past) = (Histograms::default(), Vec::new());
        for _ in 0..300 {
            let (user, program, requested) =
                (random.random_range(1..5), random.random_range(0..3), random.random_range(1..4) * 100);
            let declared =
                Declared { program: program.to_string(), requested: Some(requested * SECOND), ..Declared::default() };
            let places = histograms.places_of(&declared, user, 10 * user + program + requested);
            let log_requested = (requested as f32).ln();
            let back_off = histograms.back_off(&places, bins, log_requested);
            let found = back_off.blend(back_off.weights()).outlasts;
            let expected = by_definition(&past, &places, (log_requested * 10.0) as usize + 1);
            for edge in 0..EDGES {
                assert!((f64::from(found[edge]) - expected[edge..].iter().sum::<f64>()).abs() < 1e-5, "edge {edge}");
            }
            let bin = random.random_range(0..EDGES);
            histograms.record(&places, bins, (bin as f32 - 0.5) / 10.0);
            past.push((places, bin));
        }
    }
}
