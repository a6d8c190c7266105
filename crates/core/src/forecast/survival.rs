//! A distribution tabulated for scheduling, and the Gittins rank that follows from it.

use super::bins::{Bins, EDGES, UNINFORMED};
use super::simd::{LANES, widest};

/// Ages in seconds: zero, then a geometric ladder around the run times that are expected.
#[derive(Debug, Clone)]
#[repr(C, align(64))]
pub struct Grid {
    edges: [f32; EDGES],
    pub(super) log_edges: [f32; EDGES],
    bins: Bins,
}

impl Grid {
    /// Between two log times.
    pub(super) fn between(low: f32, high: f32) -> Self {
        let bins = Bins::between(low, high);
        let log_edges = std::array::from_fn(|edge| bins.log_time(edge as f32));
        let mut edges = log_edges.map(f32::exp);
        edges[0] = 0.0;
        Self { bins, edges, log_edges }
    }

    #[inline(always)]
    pub fn bins(&self) -> Bins {
        self.bins
    }

    /// The first edge above zero, and the last.
    pub fn span(&self) -> (f32, f32) {
        (self.edges[1], self.edges[EDGES - 1])
    }

    pub fn ages(&self) -> &[f32] {
        &self.edges[..EDGES - 1]
    }

    /// The first edge above `age`; `EDGES` beyond the last.
    #[inline(always)]
    fn next_edge(&self, age: f32) -> usize {
        self.edges.iter().map(|&edge| u32::from(edge <= age)).sum::<u32>() as usize
    }
}

/// The chance of outlasting each edge of a [`Grid`], and a straight line between them.
#[derive(Debug, Clone)]
#[repr(align(64))]
pub struct Survival {
    outlasts: [f32; EDGES],
    /// The expected service up to each edge.
    work: [f32; EDGES],
}

/// The best stretch of service to give a job next, in seconds.
#[derive(Debug, Clone, Copy)]
pub struct Plan {
    /// Expected work for each completion over that stretch; the lowest should run.
    pub rank: f32,
    pub stretch: f32,
}

impl Survival {
    #[inline(always)]
    pub(super) fn new(grid: &Grid, mut outlasts: [f32; EDGES]) -> Self {
        outlasts[0] = 1.0;
        let mut work = [0.0; EDGES];
        for edge in 1..EDGES {
            work[edge] = (grid.edges[edge] - grid.edges[edge - 1]) * (outlasts[edge - 1] + outlasts[edge]) / 2.0;
        }
        // Running sums within four parts at once, and then across them, take a quarter of the time of one.
        let parts = work.as_chunks_mut::<LANES>().0;
        for lane in 1..LANES {
            parts.iter_mut().for_each(|part| part[lane] += part[lane - 1]);
        }
        for part in 1..parts.len() {
            let before = parts[part - 1][LANES - 1];
            parts[part].iter_mut().for_each(|work| *work += before);
        }
        Self { outlasts, work }
    }

    /// Its ranks grow with age, as in the classic MLFQ.
    pub(super) fn uninformed(grid: &Grid) -> Self {
        Self::new(grid, UNINFORMED)
    }

    /// This one with weight `share`, and `other` with the rest.
    #[inline(always)]
    pub fn blend(mut self, share: f32, other: &Self) -> Self {
        for edge in 0..EDGES {
            self.outlasts[edge] = share * self.outlasts[edge] + (1.0 - share) * other.outlasts[edge];
            self.work[edge] = share * self.work[edge] + (1.0 - share) * other.work[edge];
        }
        self
    }

    /// The chance of ending between the two edges around `age`.
    pub fn chance_around(&self, grid: &Grid, age: f32) -> f32 {
        let next = grid.next_edge(age);
        self.outlasts[next - 1] - self.outlasts.get(next).unwrap_or(&0.0)
    }

    pub fn at_edge(&self, edge: usize) -> f32 {
        self.outlasts[edge]
    }

    /// The Gittins rank at `age`: the least, over later ages, of the expected work ÷ the chance of finishing by then.
    /// `overhead` is work that each turn costs besides.
    pub fn plan(&self, grid: &Grid, age: f32, overhead: f32) -> Plan {
        widest(
            #[inline(always)]
            || self.search(grid, age, overhead),
        )
    }

    /// The service after which the rank passes `limit`, which it must not at `age`. It is the stretch that gains most
    /// if a completion is worth `limit` in work.
    pub fn stretch_within(&self, grid: &Grid, age: f32, limit: f32) -> f32 {
        widest(
            #[inline(always)]
            || {
                let mut costs = [0; EDGES];
                for (edge, cost) in costs.iter_mut().enumerate() {
                    let bits = (self.work[edge] + limit * self.outlasts[edge]).to_bits();
                    // The edge rides in the lowest bits, so that one pass finds it.
                    *cost = if grid.edges[edge] > age { bits & !(EDGES as u32 - 1) | edge as u32 } else { u32::MAX };
                }
                grid.edges[costs.iter().copied().fold(u32::MAX, u32::min) as usize % EDGES] - age
            },
        )
    }

    /// It weighs every edge at once, which is faster than stopping at the best.
    #[inline(always)]
    fn search(&self, grid: &Grid, age: f32, overhead: f32) -> Plan {
        let (edges, outlasts) = (&grid.edges, &self.outlasts);
        // Past the grid nothing is known but the age: expect as much again.
        let unknown = Plan { rank: 2.0 * edges[EDGES - 1].max(age), stretch: age.max(edges[1]) };
        let next = grid.next_edge(age);
        if next >= EDGES {
            return unknown;
        }
        let width = edges[next] - age;
        let soon = (outlasts[next - 1] - outlasts[next]) * width / (edges[next] - edges[next - 1]);
        let alive = outlasts[next] + soon;
        let first_work = overhead * alive + width * (alive + outlasts[next]) / 2.0;
        // Floats that are not negative are in the order of their bits, and a least whole number can be vectorised.
        let mut ranks = [0; EDGES];
        for edge in 0..EDGES {
            let work = first_work + (self.work[edge] - self.work[next]);
            let rank = (work / (soon + (outlasts[next] - outlasts[edge]))).to_bits();
            ranks[edge] = if edges[edge] > age { rank } else { u32::MAX };
        }
        let rank = f32::from_bits(ranks.iter().copied().fold(unknown.rank.to_bits(), u32::min));
        // Among near ties the longer stretch wins, since it saves turns.
        let tie = (rank * 1.001).to_bits();
        let mut ties = 0u64;
        for (edge, &rank) in ranks.iter().enumerate() {
            ties |= u64::from(rank <= tie) << edge;
        }
        ties.checked_ilog2().map_or(unknown, |last| Plan { rank, stretch: edges[last as usize] - age })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grid() -> Grid {
        Grid::between(-0.7, 100f32.ln() + 1.4)
    }

    fn tabulate(outlasts: impl Fn(f32) -> f32) -> Survival {
        Survival::new(&grid(), grid().edges.map(outlasts))
    }

    fn assert_near(found: f32, expected: f32) {
        assert!((found / expected - 1.0).abs() < 0.08, "{found} is not {expected}");
    }

    #[test]
    fn a_memoryless_job_ranks_at_its_mean_at_every_age() {
        let exponential = tabulate(|age| (-age / 20.0).exp());
        for age in [0.0, 3.0, 25.0] {
            assert_near(exponential.plan(&grid(), age, 0.0).rank, 20.0);
        }
    }

    #[test]
    fn a_job_with_two_outcomes_is_tried_up_to_the_first() {
        let two = tabulate(|age| {
            if age < 2.0 {
                1.0
            } else if age < 80.0 {
                0.75
            } else {
                0.0
            }
        });
        let fresh = two.plan(&grid(), 0.0, 0.0);
        assert_near(fresh.rank, 2.0 / 0.25);
        assert_near(fresh.stretch, 2.1);
        assert_near(two.plan(&grid(), 10.0, 0.0).rank, 70.0);
        // A dear switch makes the short try a bad bargain.
        assert!(two.plan(&grid(), 0.0, 30.0).stretch > 79.0);
    }
}
