//! Training an Elman network: the choice of its size, and the paper's three stopping rules.

use rayon::prelude::*;
use turnaround_core::forecast::Elman;
use turnaround_core::forecast::sets::Training;

use super::marquardt;
use crate::train::sequence::{Sequence, mean_squared_error, untrained};

#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Optimiser {
    /// Levenberg-Marquardt
    #[value(alias = "levenberg-marquardt")]
    Lm,
    Adam,
}

#[derive(Debug, Clone)]
pub struct ElmanOptions {
    pub optimiser: Optimiser,
    /// The one with the least validation error is kept.
    pub hidden_sizes: Vec<usize>,
    /// Training stops when the mean squared error is below this,
    pub goal: f64,
    /// or when an epoch changes it by less than this share,
    pub least_change: f64,
    /// or after this many epochs.
    pub epochs: usize,
    pub seed: u64,
}

impl ElmanOptions {
    pub fn new(optimiser: Optimiser, seed: u64) -> Self {
        let epochs = if optimiser == Optimiser::Lm { 30 } else { 1000 };
        Self { optimiser, hidden_sizes: vec![27], goal: 1e-4, least_change: 1e-5, epochs, seed }
    }
}

fn fit_one(training: &[Sequence], validation: &[Sequence], hidden: usize, options: &ElmanOptions) -> (Elman, Training) {
    let mut network = untrained(training, hidden, options.seed);
    let mut epoch: Box<dyn FnMut(&mut Elman)> = match options.optimiser {
        Optimiser::Lm => Box::new(marquardt::epochs(training)),
        #[cfg(feature = "train")]
        Optimiser::Adam => Box::new(crate::train::gradients::adam_epochs(&network.clone(), training)),
        #[cfg(not(feature = "train"))]
        Optimiser::Adam => unreachable!("the GRU is trained first, which this build refuses"),
    };
    let (mut errors, mut checks) =
        (vec![mean_squared_error(&network, training)], vec![mean_squared_error(&network, validation)]);
    let (mut best, mut best_epoch) = (network.clone(), 0);
    let stopped_by = loop {
        match errors[..] {
            [.., error] if error < options.goal => break "the error threshold",
            [.., before, error] if (before - error).abs() < options.least_change * before => {
                break "the change threshold";
            }
            _ if errors.len() > options.epochs => break "the epoch limit",
            _ => epoch(&mut network),
        }
        errors.push(mean_squared_error(&network, training));
        checks.push(mean_squared_error(&network, validation));
        if checks[checks.len() - 1] < checks[best_epoch] {
            (best, best_epoch) = (network.clone(), checks.len() - 1);
        }
    };
    let record = Training {
        optimiser: if options.optimiser == Optimiser::Lm { "Levenberg-Marquardt" } else { "Adam" }.to_owned(),
        sets: training.len(),
        stopped_by: stopped_by.to_owned(),
        hidden_sizes: vec![(hidden, checks[best_epoch])],
        training_errors: errors,
        validation_errors: checks,
        best_epoch,
    };
    (best, record)
}

/// Neither part may be empty.
pub fn fit(training: &[Sequence], validation: &[Sequence], options: &ElmanOptions) -> (Elman, Training) {
    let mut fits: Vec<_> =
        options.hidden_sizes.par_iter().map(|&hidden| fit_one(training, validation, hidden, options)).collect();
    let hidden_sizes = fits.iter().map(|(_, record)| record.hidden_sizes[0]).collect();
    fits.sort_by(|a, b| a.1.hidden_sizes[0].1.total_cmp(&b.1.hidden_sizes[0].1));
    let (network, record) = fits.swap_remove(0);
    (network, Training { hidden_sizes, ..record })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::train::sequence::echoes;

    #[test]
    fn the_jacobian_equals_finite_differences() {
        let sequences = echoes(4, 1);
        let mut network = untrained(&sequences, 5, 2);
        network.weights *= 6.0;
        let (jacobian, _) = marquardt::linearise(&network, &sequences);
        for weight in 0..network.weights.len() {
            let misses = |nudge: f64| {
                let mut nudged = network.clone();
                nudged.weights[weight] += nudge;
                marquardt::linearise(&nudged, &sequences).1
            };
            let slopes = (misses(-1e-6) - misses(1e-6)) / 2e-6;
            assert!((slopes - jacobian.column(weight)).iter().all(|miss| miss.abs() < 1e-8), "weight {weight}");
        }
    }

    #[test]
    #[cfg(feature = "train")]
    fn both_optimisers_learn_to_remember_and_each_rule_stops_them() {
        let (training, validation) = (echoes(60, 1), echoes(20, 2));
        let options =
            |optimiser| ElmanOptions { hidden_sizes: vec![1, 6], goal: 2e-3, ..ElmanOptions::new(optimiser, 1) };
        for optimiser in [Optimiser::Lm, Optimiser::Adam] {
            let (network, record) = fit(&training, &validation, &options(optimiser));
            assert_eq!((network.hidden, &*record.stopped_by), (6, "the error threshold"), "{optimiser:?}");
            assert!(mean_squared_error(&network, &echoes(50, 3)) < 0.01);
        }
        let stop = |options: ElmanOptions| fit(&training, &validation, &ElmanOptions { goal: 0.0, ..options }).1;
        let limited = stop(ElmanOptions { epochs: 2, ..options(Optimiser::Lm) });
        assert_eq!((&*limited.stopped_by, limited.training_errors.len()), ("the epoch limit", 3));
        assert_eq!(
            stop(ElmanOptions { least_change: 0.9, ..options(Optimiser::Lm) }).stopped_by,
            "the change threshold"
        );
    }
}
