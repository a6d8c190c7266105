//! What an Elman network learns from, and its error on that.

use ndarray::Array1;
use rand::{RngExt, SeedableRng};
use turnaround_core::forecast::Elman;
use turnaround_core::random::Random;

/// A sequence of inputs, and what the last few steps should answer.
pub struct Sequence {
    pub inputs: Vec<Vec<f64>>,
    pub targets: Vec<f64>,
}

impl Sequence {
    pub fn first_answer(&self) -> usize {
        self.inputs.len() - self.targets.len()
    }
}

pub fn mean_squared_error(network: &Elman, sequences: &[Sequence]) -> f64 {
    let (mut sum, mut count) = (0.0, 0.0);
    for sequence in sequences {
        for (step, target) in network.run(&sequence.inputs)[sequence.first_answer()..].iter().zip(&sequence.targets) {
            (sum, count) = (sum + (step.output - target).powi(2), count + 1.0);
        }
    }
    sum / count
}

/// Small weights keep the network near a linear one, which a few hundred sets can teach.
pub fn untrained(sequences: &[Sequence], hidden: usize, seed: u64) -> Elman {
    let range = |input: usize| {
        let values =
            Array1::from_iter(sequences.iter().flat_map(|sequence| &sequence.inputs).map(|inputs| inputs[input]));
        [values.fold(f64::MAX, |a, &b| a.min(b)), values.mean().unwrap_or(0.0), values.fold(f64::MIN, |a, &b| a.max(b))]
    };
    let (inputs, mut random) = (sequences[0].inputs[0].len(), Random::seed_from_u64(seed));
    let weights =
        Array1::from_shape_simple_fn(Elman::weight_count(inputs, hidden), || random.random_range(-0.15..0.15));
    Elman { ranges: (0..inputs).map(range).collect(), hidden, weights }
}

/// Each answer needs the step before it, so only a network with a working context layer can learn it.
#[cfg(test)]
pub fn echoes(count: usize, seed: u64) -> Vec<Sequence> {
    let mut random = Random::seed_from_u64(seed);
    let sequence = |_| {
        let inputs: Vec<Vec<f64>> = (0..3).map(|_| (0..2).map(|_| random.random_range(-1.0..1.0)).collect()).collect();
        Sequence { targets: inputs.windows(2).map(|pair| pair[0][0] - 0.5 * pair[1][1]).collect(), inputs }
    };
    (0..count).map(sequence).collect()
}
