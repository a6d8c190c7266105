//! Levenberg-Marquardt: Gauss-Newton steps, damped until one lowers the error.

use ndarray::{Array1, Array2};
use turnaround_core::forecast::Elman;

use super::cholesky::{Cholesky, gram};
use crate::train::sequence::{Sequence, mean_squared_error};

const DAMPING_FACTOR: f64 = 3.0;
const DAMPING: std::ops::Range<f64> = 1e-9..1e10;

/// The Jacobian, a row for each answer, and by how much each answer falls short.
pub fn linearise(network: &Elman, sequences: &[Sequence]) -> (Array2<f64>, Array1<f64>) {
    let (mut gradients, mut misses) = (Vec::new(), Vec::new());
    for sequence in sequences {
        let steps = network.run(&sequence.inputs);
        for (step, target) in (sequence.first_answer()..).zip(&sequence.targets) {
            gradients.extend(network.gradient(&steps[..=step]));
            misses.push(target - steps[step].output);
        }
    }
    let shape = (misses.len(), network.weights.len());
    (Array2::from_shape_vec(shape, gradients).expect("a gradient has a number for each weight"), misses.into())
}

/// For a damping μ, the x that minimises |Jx − r|² + μ|x|². It factors the smaller of JJᵀ and JᵀJ.
fn solver<'a>(jacobian: &'a Array2<f64>, misses: &'a Array1<f64>) -> impl Fn(f64) -> Option<Array1<f64>> + 'a {
    let is_wide = jacobian.nrows() < jacobian.ncols();
    let square = gram(if is_wide { jacobian.view() } else { jacobian.t() });
    let transposed_times = |vector: &Array1<f64>| {
        let mut product = Array1::zeros(jacobian.ncols());
        jacobian.rows().into_iter().zip(vector).for_each(|(row, &factor)| product.scaled_add(factor, &row));
        product
    };
    move |damping| {
        let mut damped = square.clone();
        damped.diag_mut().mapv_inplace(|value| value + damping);
        let factor = Cholesky::factor(damped)?;
        Some(match is_wide {
            true => transposed_times(&factor.solve(misses.clone())),
            false => factor.solve(transposed_times(misses)),
        })
    }
}

/// The weights of a linear fit. `None` if the rows are not finite.
pub fn least_squares(rows: &[Vec<f64>], targets: &[f64]) -> Option<Array1<f64>> {
    let matrix = Array2::from_shape_vec((rows.len(), rows.first()?.len()), rows.concat()).ok()?;
    // The slight damping settles columns that repeat one another.
    solver(&matrix, &targets.to_vec().into())(1e-6)
}

/// Each call is one epoch. It leaves the weights alone if no step lowers the error.
pub fn epochs(sequences: &[Sequence]) -> impl FnMut(&mut Elman) {
    // Starting high takes the smooth directions first, so that early epochs generalise.
    let mut damping = sequences.len() as f64;
    move |network| {
        let (jacobian, misses) = linearise(network, sequences);
        let (step, error) = (solver(&jacobian, &misses), misses.dot(&misses) / misses.len() as f64);
        while damping < DAMPING.end {
            let trial = step(damping).map(|step| Elman { weights: &network.weights + step, ..network.clone() });
            if let Some(better) = trial.filter(|trial| mean_squared_error(trial, sequences) < error) {
                (*network, damping) = (better, (damping / DAMPING_FACTOR).max(DAMPING.start));
                return;
            }
            damping *= DAMPING_FACTOR;
        }
    }
}
