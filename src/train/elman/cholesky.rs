//! Solving with a symmetric, positive definite matrix. Only lower triangles are computed or read.

use ndarray::linalg::general_mat_mul;
use ndarray::{Array1, Array2, ArrayView2, Axis, s};

/// Columns that are factored together. Nearly all the work is then ndarray's fast matrix product.
const BLOCK: usize = 32;

/// The lower triangle of AAᵀ.
pub fn gram(matrix: ArrayView2<f64>) -> Array2<f64> {
    let size = matrix.nrows();
    let mut product = Array2::zeros((size, size));
    for start in (0..size).step_by(3 * BLOCK) {
        let end = size.min(start + 3 * BLOCK);
        let (rows, earlier) = (matrix.slice(s![start..end, ..]), matrix.slice(s![..end, ..]));
        general_mat_mul(1.0, &rows, &earlier.t(), 0.0, &mut product.slice_mut(s![start..end, ..end]));
    }
    product
}

/// The lower triangular L of a matrix LLᵀ.
pub struct Cholesky(Array2<f64>);

impl Cholesky {
    /// `None` if the matrix is not positive definite.
    pub fn factor(mut matrix: Array2<f64>) -> Option<Self> {
        let size = matrix.nrows();
        for start in (0..size).step_by(BLOCK) {
            let width = BLOCK.min(size - start);
            let (factored, mut panel) = matrix.slice_mut(s![start.., ..start + width]).split_at(Axis(1), start);
            general_mat_mul(-1.0, &factored, &factored.slice(s![..width, ..]).t(), 1.0, &mut panel);
            let mut diagonal_block = [[0.0; BLOCK]; BLOCK];
            for (index, mut row) in panel.rows_mut().into_iter().enumerate() {
                let row = row.as_slice_mut()?;
                for (column, above) in diagonal_block[..index.min(width)].iter().enumerate() {
                    row[column] = (row[column] - dot(&row[..column], above)) / above[column];
                }
                if index < width {
                    let square = row[index] - dot(&row[..index], row);
                    row[index] = (square > 0.0).then(|| square.sqrt())?;
                    diagonal_block[index][..width].copy_from_slice(row);
                }
            }
        }
        Some(Self(matrix))
    }

    /// The x for which LLᵀx = b.
    pub fn solve(&self, b: Array1<f64>) -> Array1<f64> {
        let (lower, mut x) = (&self.0, b);
        for row in 0..x.len() {
            x[row] = (x[row] - lower.slice(s![row, ..row]).dot(&x.slice(s![..row]))) / lower[(row, row)];
        }
        for row in (0..x.len()).rev() {
            let known = x[row] / lower[(row, row)];
            x[row] = known;
            x.slice_mut(s![..row]).scaled_add(-known, &lower.slice(s![row, ..row]));
        }
        x
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use turnaround_core::random::Random;

    use super::*;

    #[test]
    fn the_solution_satisfies_the_system_at_sizes_around_a_block() {
        let mut random = Random::seed_from_u64(1);
        for size in [1, 2, BLOCK - 1, BLOCK, BLOCK + 1, 3 * BLOCK + 5] {
            let rows = Array2::from_shape_simple_fn((size, 2 * size), || random.random_range(-1.0..1.0));
            let x = Array1::from_shape_simple_fn(size, || random.random_range(-1.0..1.0));
            let found = Cholesky::factor(gram(rows.view())).unwrap().solve(rows.dot(&rows.t()).dot(&x));
            assert!((found - x).iter().all(|miss: &f64| miss.abs() < 1e-9), "size {size}");
        }
    }

    #[test]
    fn a_matrix_that_is_not_positive_definite_has_no_factor() {
        for corner in [1.0, f64::NAN] {
            assert!(Cholesky::factor(ndarray::array![[1.0, 2.0], [2.0, corner]]).is_none());
        }
    }
}
