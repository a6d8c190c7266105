use ndarray::Array1;

/// The straight line that fits points best, by least squares.
#[derive(Debug, Clone, Copy)]
pub struct Line {
    pub slope: f64,
    intercept: f64,
    /// Pearson's; 0 where all points are equally high.
    pub correlation: f64,
}

impl Line {
    /// `None` unless the points differ in x.
    pub fn through(points: &[[f64; 2]]) -> Option<Self> {
        if points.iter().all(|point| point[0] == points[0][0]) {
            return None;
        }
        let [(mean_x, x), (mean_y, y)] = [0, 1].map(|axis| {
            let values = Array1::from_iter(points.iter().map(|point| point[axis]));
            let mean = values.sum() / values.len() as f64;
            (mean, values - mean)
        });
        let slope = x.dot(&y) / x.dot(&x);
        let correlation = x.dot(&y) / (x.dot(&x) * y.dot(&y)).sqrt().max(1e-12);
        Some(Self { slope, intercept: mean_y - slope * mean_x, correlation })
    }

    pub fn at(&self, x: f64) -> f64 {
        self.intercept + self.slope * x
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_the_line_of_least_squares() {
        // About their means the points are (−1, −2), (0, 1) and (1, 1).
        let line = Line::through(&[[1.0, 0.0], [2.0, 3.0], [3.0, 3.0]]).unwrap();
        assert_eq!((line.slope, line.at(2.0)), (1.5, 2.0));
        assert!((line.correlation - 3.0 / 12f64.sqrt()).abs() < 1e-12);
        assert!(Line::through(&[[1.0, 0.0], [1.0, 3.0]]).is_none() && Line::through(&[]).is_none());
    }
}
