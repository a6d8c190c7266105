//! How a program's run time has followed its input size.

const MOST_POINTS: usize = 96;
const NEIGHBOURS: usize = 8;
/// Repeats of a size are averaged over about this many runs, so that old ones fade.
const MOST_REPEATS: f32 = 8.0;

#[derive(Debug, Clone, Copy, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Point {
    log_size: f32,
    log_run: f32,
    runs: f32,
}

/// Points with distinct sizes, in order of size.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Curve(pub Vec<Point>);

#[derive(Debug, Clone, Copy)]
pub struct Reading {
    pub log_run: f32,
    pub slope: f32,
    /// The scatter of the points about the line.
    pub scatter: f32,
    /// How far the line was followed from the nearest point, in log run time.
    pub reach: f32,
    pub points: usize,
    /// How far the log size lies above the largest point, or (negative) below the least.
    pub overshoot: f32,
    /// Above the largest point: what the log run time adds to the line if the slope goes on changing as it has.
    pub bend: f32,
}

impl Reading {
    /// The scale of its likely error.
    pub fn doubt(&self) -> f32 {
        0.02 + 0.5 * self.scatter + 0.05 * self.reach + self.reach / self.points.pow(2) as f32
    }
}

impl Curve {
    pub fn add(&mut self, log_size: f32, log_run: f32) {
        let points = &mut self.0;
        let new = Point { log_size, log_run, runs: 1.0 };
        match points.binary_search_by(|point| point.log_size.total_cmp(&log_size)) {
            Ok(same) => points[same] = points[same].merged(new),
            Err(place) => points.insert(place, new),
        }
        if points.len() > MOST_POINTS {
            let gap = |upper: &usize| points[*upper].log_size - points[upper - 1].log_size;
            let closest = (1..points.len()).min_by(|a, b| gap(a).total_cmp(&gap(b))).unwrap_or(1);
            let upper = points.remove(closest);
            points[closest - 1] = points[closest - 1].merged(upper);
        }
    }

    /// The least input size and the largest.
    pub fn sizes(&self) -> Option<[f64; 2]> {
        Some([self.0.first()?, self.0.last()?].map(|point| f64::from(point.log_size).exp_m1()))
    }

    /// See [`Reading::overshoot`].
    pub fn overshoot(&self, log_size: f32) -> f32 {
        let ends = self.0.first().zip(self.0.last());
        ends.map_or(0.0, |(least, most)| log_size - log_size.max(least.log_size).min(most.log_size))
    }

    /// The slope between the last points, against that between the points before them, followed as an exponential
    /// would go on. Each stretch is at least a third longer in size, so that noise makes no slope.
    fn bend(&self, overshoot: f32) -> Option<f32> {
        let before = |upper: &Point| self.0.iter().rev().find(|point| point.log_size < upper.log_size - 0.29);
        let last = self.0.last().filter(|_| overshoot > 0.0)?;
        let middle = before(last)?;
        let first = before(middle)?;
        let slope = |from: &Point, to: &Point| (to.log_run - from.log_run) / (to.log_size - from.log_size);
        let (early, late) = (slope(first, middle).max(0.1), slope(middle, last).max(0.1));
        // The slope of an exponential grows as the size does.
        let growth = ((late / early).ln() / ((last.log_size - first.log_size) / 2.0)).clamp(0.01, 1.0);
        let at_end = late * (growth * (last.log_size - middle.log_size) / 2.0).exp();
        Some(at_end * (growth * overshoot).exp_m1() / growth - late * overshoot)
    }

    /// A weighted line through the nearest points, on log scales. It is local because start-up time flattens the
    /// small end, and caches bend the large one.
    pub fn read(&self, log_size: f32) -> Option<Reading> {
        let above = self.0.partition_point(|point| point.log_size < log_size);
        let near = &self.0[above.saturating_sub(NEIGHBOURS)..self.0.len().min(above + NEIGHBOURS)];
        if near.is_empty() {
            return None;
        }
        let mut distances = [f32::INFINITY; 2 * NEIGHBOURS];
        for (distance, point) in distances.iter_mut().zip(near) {
            *distance = (point.log_size - log_size).abs();
        }
        distances.sort_unstable_by(f32::total_cmp);
        let nth = |rank: usize| distances[rank.min(near.len() - 1)];
        let bandwidth = nth(1).max(nth(3).min(0.4)).max(1e-4);
        let weight =
            |point: &Point| point.runs.sqrt() / (1.0 + ((point.log_size - log_size) / bandwidth).powi(2)).powi(2);
        let total: f32 = near.iter().map(weight).sum();
        let mean =
            |value: &dyn Fn(&Point) -> f32| near.iter().map(|point| weight(point) * value(point)).sum::<f32>() / total;

        let (x, y) = (mean(&|point| point.log_size), mean(&|point| point.log_run));
        // Where the points cannot tell a slope, time is taken to be proportional to size.
        const PULL_TO_LINEAR: f32 = 2e-5;
        let covariance = mean(&|point| (point.log_size - x) * (point.log_run - y)) + PULL_TO_LINEAR;
        let slope = (covariance / (mean(&|point| (point.log_size - x).powi(2)) + PULL_TO_LINEAR)).clamp(-2.0, 60.0);
        let line = |log_size: f32| y + (slope * (log_size - x)).clamp(-12.0, 12.0);
        let overshoot = self.overshoot(log_size);
        Some(Reading {
            slope,
            overshoot,
            bend: self.bend(overshoot).unwrap_or(0.0),
            log_run: line(log_size),
            scatter: mean(&|point| (point.log_run - line(point.log_size)).powi(2)).sqrt(),
            reach: nth(0) * slope.abs().max(1.0),
            points: self.0.len(),
        })
    }
}

impl Point {
    fn merged(self, other: Self) -> Self {
        let share = other.runs / (self.runs + other.runs);
        Self {
            log_size: self.log_size + share * (other.log_size - self.log_size),
            log_run: self.log_run + share * (other.log_run - self.log_run),
            runs: (self.runs + other.runs).min(MOST_REPEATS),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_power_law_is_followed_between_and_beyond_its_points() {
        let mut curve = Curve::default();
        for step in 0..500 {
            let log_size = (step * 37 % 500) as f32 / 100.0;
            curve.add(log_size, 2.0 * log_size - 7.0);
        }
        assert_eq!(curve.0.len(), MOST_POINTS);
        for log_size in [2.345, 7.0] {
            assert!((curve.read(log_size).unwrap().log_run - (2.0 * log_size - 7.0)).abs() < 0.02);
        }
    }
}
