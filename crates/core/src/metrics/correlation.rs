use ndarray::Array1;

/// Spearman's, with ties given their mean rank. `None` when either side is constant.
pub fn rank_correlation(pairs: &[[f64; 2]]) -> Option<f64> {
    let [x, y] = [0, 1].map(|side| {
        let mut sorted: Vec<f64> = pairs.iter().map(|pair| pair[side]).collect();
        sorted.sort_by(f64::total_cmp);
        let centred_rank = |value: f64| {
            let (below, up_to) =
                (sorted.partition_point(|&other| other < value), sorted.partition_point(|&other| other <= value));
            (below + up_to) as f64 - pairs.len() as f64
        };
        Array1::from_iter(pairs.iter().map(|pair| centred_rank(pair[side])))
    });
    Some(x.dot(&y) / (x.dot(&x) * y.dot(&y)).sqrt()).filter(|correlation| correlation.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_follows_ranks_and_not_values() {
        // The ranks differ by 0, 1, 1 and 0, so it is 1 − 6 · 2 ÷ 60.
        let found = rank_correlation(&[[1.0, 1.0], [2.0, 900.0], [3.0, 4.0], [9.0, 901.0]]).unwrap();
        assert!((found - 0.8).abs() < 1e-12);
        assert_eq!(rank_correlation(&[[1.0, 1.0], [1.0, 2.0]]), None);
    }
}
