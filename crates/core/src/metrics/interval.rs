//! 95% intervals for the ratio of two policies' means. Jobs in one busy period are not independent, so neither
//! method treats single jobs as a sample.

use ndarray::Array1;

pub const BLOCKS: usize = 10;
pub const HALVES: usize = 20;

/// Student's t at 97.5% for a sample of this size, by the Cornish–Fisher series: within 0.2% from five on.
fn t_value(sample: usize) -> f64 {
    let freedom = sample as f64 - 1.0;
    [1.589_5, 2.555_8, 2.822_5, 2.372_3, 1.96].into_iter().fold(0.0, |sum, term| sum / freedom + term)
}

/// The mean of independent values, and its interval.
pub fn of_mean(values: impl IntoIterator<Item = f64>) -> (f64, [f64; 2]) {
    let values = Array1::from_iter(values);
    let mean = values.sum() / values.len() as f64;
    let margin = if values.len() < 2 {
        f64::INFINITY
    } else {
        t_value(values.len()) * values.std(1.0) / (values.len() as f64).sqrt()
    };
    (mean, [mean - margin, mean + margin])
}

fn around(ratio: f64, log_margin: f64) -> [f64; 2] {
    [ratio * (-log_margin).exp(), ratio * log_margin.exp()]
}

/// The interval of 1 − ratio, from that of the ratio.
pub fn as_reduction([low, high]: [f64; 2]) -> [f64; 2] {
    [1.0 - high, 1.0 - low]
}

fn block_sums(values: &[f64]) -> Option<Array1<f64>> {
    let jobs = Some(values.len()).filter(|&jobs| jobs >= BLOCKS)?;
    let sum = |block: usize| values[jobs * block / BLOCKS..jobs * (block + 1) / BLOCKS].iter().sum();
    Some(Array1::from_shape_fn(BLOCKS, sum))
}

/// Of the mean of positive figures, by a jackknife on its logarithm.
pub fn of_mean_in_blocks(values: &[f64]) -> Option<[f64; 2]> {
    from_blocks(values, &vec![1.0; values.len()])
}

/// A jackknife over blocks of consecutive jobs, from each job's figure under both policies.
pub fn from_blocks(ours: &[f64], theirs: &[f64]) -> Option<[f64; 2]> {
    let (ours, theirs) = (block_sums(ours)?, block_sums(theirs)?);
    let without_each = ((ours.sum() - &ours) / (theirs.sum() - &theirs)).ln();
    Some(around(ours.sum() / theirs.sum(), t_value(BLOCKS) * without_each.std(0.0) * ((BLOCKS - 1) as f64).sqrt()))
}

/// From the same ratio on random halves of the jobs. Halves drawn without replacement vary about the whole as much as
/// the whole varies about the truth.
pub fn from_halves(ratio: f64, halves: [f64; HALVES]) -> [f64; 2] {
    around(ratio, t_value(HALVES) * Array1::from_iter(halves).ln().std(1.0))
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::random::Random;

    #[test]
    fn t_values_are_those_of_the_table() {
        for (sample, tabled) in [(5, 2.776), (10, 2.262), (20, 2.093), (121, 1.980)] {
            assert!((t_value(sample) / tabled - 1.0).abs() < 2e-3, "{sample}");
        }
    }

    #[test]
    fn blocks_cover_the_truth_when_neighbours_move_together() {
        let mut random = Random::seed_from_u64(5);
        let mut covers = || {
            let mut busy_periods =
                |most: u64| (0..60).flat_map(|_| [random.random_range(0..=most) as f64; 25]).collect::<Vec<_>>();
            let [low, high] = from_blocks(&busy_periods(700), &busy_periods(1000)).unwrap();
            (low..high).contains(&0.7)
        };
        let covered = (0..1000).filter(|_| covers()).count();
        assert!((925..975).contains(&covered), "{covered}");
    }
}
