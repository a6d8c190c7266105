//! Quantiles of a sample.

/// The nearest-rank quantile. It reorders `values`, which must not be empty.
pub fn quantile<T: Copy + PartialOrd>(values: &mut [T], percent: usize) -> T {
    let rank = (values.len() * percent).div_ceil(100).max(1) - 1;
    *values.select_nth_unstable_by(rank, |a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal)).1
}
