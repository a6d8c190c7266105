//! Levenberg-Marquardt: Gauss-Newton steps, damped until one lowers the error.

use faer::linalg::solvers::Solve;
use faer::{Col, Mat, Side};
use ndarray::Array1;

use super::{Lesson, mean_squared_error};
use crate::forecast::Elman;

const DAMPING_FACTOR: f64 = 3.0;
const DAMPING: std::ops::Range<f64> = 1e-9..1e10;

/// The Jacobian, a row for each answer, and by how much each answer falls short.
pub fn linearise(network: &Elman, lessons: &[Lesson]) -> (Mat<f64>, Col<f64>) {
    let (mut rows, mut misses) = (Vec::new(), Vec::new());
    for lesson in lessons {
        let steps = network.run(&lesson.inputs);
        for (step, target) in (lesson.first_answer()..).zip(&lesson.targets) {
            rows.push(network.gradient(&steps[..=step]));
            misses.push(target - steps[step].output);
        }
    }
    (Mat::from_fn(rows.len(), network.weights.len(), |row, weight| rows[row][weight]), misses.into_iter().collect())
}

/// For a damping μ, the x that minimises |Jx − r|² + μ|x|². It factors the smaller of JJᵀ and JᵀJ.
fn solver<'a>(jacobian: &'a Mat<f64>, misses: &'a Col<f64>) -> impl Fn(f64) -> Option<Array1<f64>> + 'a {
    let is_wide = jacobian.nrows() < jacobian.ncols();
    let square = if is_wide { jacobian * jacobian.transpose() } else { jacobian.transpose() * jacobian };
    move |damping| {
        let mut damped = square.clone();
        (0..damped.nrows()).for_each(|index| damped[(index, index)] += damping);
        let factors = damped.llt(Side::Lower).ok()?;
        let step = if is_wide {
            jacobian.transpose() * factors.solve(misses)
        } else {
            factors.solve(jacobian.transpose() * misses)
        };
        Some(step.iter().copied().collect())
    }
}

/// The weights of a linear fit. `None` if the rows are not finite.
pub fn least_squares(rows: &[Vec<f64>], targets: &[f64]) -> Option<Array1<f64>> {
    let matrix = Mat::from_fn(rows.len(), rows.first()?.len(), |row, column| rows[row][column]);
    // The slight damping settles columns that repeat one another.
    solver(&matrix, &targets.iter().copied().collect())(1e-6)
}

/// Each call is one epoch. It leaves the weights alone if no step lowers the error.
pub fn epochs(lessons: &[Lesson]) -> impl FnMut(&mut Elman) {
    // Starting high takes the smooth directions first, so that early epochs generalise.
    let mut damping = lessons.len() as f64;
    move |network| {
        let (jacobian, misses) = linearise(network, lessons);
        let (step, error) = (solver(&jacobian, &misses), misses.squared_norm_l2() / misses.nrows() as f64);
        while damping < DAMPING.end {
            let trial = step(damping).map(|step| Elman { weights: &network.weights + step, ..network.clone() });
            if let Some(better) = trial.filter(|trial| mean_squared_error(trial, lessons) < error) {
                (*network, damping) = (better, (damping / DAMPING_FACTOR).max(DAMPING.start));
                return;
            }
            damping *= DAMPING_FACTOR;
        }
    }
}
