//! How a program's time grows with its input size, and over which sizes that holds.

use turnaround_core::metrics::{Line, quantile};
use turnaround_core::time::{MICROSECOND, MILLISECOND, Nanos};

/// Sizes closer together than this factor say nothing either way.
const LEAST_SPREAD: f64 = 1.5;
const LEAST_GROWTH: f64 = 1.2;
/// Starting a process varies by about this much.
const LEAST_RISE: Nanos = 500 * MICROSECOND;
const LEAST_CORRELATION: f64 = 0.5;

/// Starting a process takes about a millisecond, which would flatten a law. Shorter runs count only where few are longer.
const LEAST_TIMES: [Nanos; 2] = [10 * MILLISECOND, 2 * MILLISECOND];
const ENOUGH_SIZES: usize = 6;
/// A law must hold to within this at both ends of its range, in log time, or else within the noise.
const MOST_BIAS: f64 = 0.07;
/// Between two runs on a shared machine, in log time.
const USUAL_NOISE: f64 = 0.1;
/// An exponential must miss by less than this share of what a power does, since over a short range they look alike.
const EXPONENTIAL_MISS: f64 = 0.7;
/// How many lower ends of the range are tried.
const MOST_STARTS: usize = 50;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Law {
    /// The time is proportional to the size to this power.
    Power(f64),
    /// The time doubles whenever the size rises by this much.
    Exponential(f64),
}

/// A law, and the sizes between which it held.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Steady {
    pub law: Law,
    pub sizes: [u64; 2],
    /// The share by which four runs in five miss it at most. `None` where too few runs could miss.
    pub miss: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Growth {
    TooFewSizes,
    /// Too few runs outlast the start of a process.
    TooShort,
    /// The time does not follow the size.
    Flat,
    /// It grows by no one law, and over its largest sizes as about this power.
    Unsteady(f64),
    Steady(Steady),
}

fn log(value: u64) -> f64 {
    (value.max(1) as f64).ln()
}

/// Fits a line to log time against log size, for runs of one input type. `None` when they cannot tell.
pub fn follows_size(runs: &[(u64, Nanos)]) -> Option<bool> {
    let sizes = || runs.iter().map(|&(size, _)| size);
    let (smallest, largest) = (log(sizes().min()?), log(sizes().max()?));
    let line = Line::through(&Vec::from_iter(runs.iter().map(|&(size, time)| [log(size), log(time)])))?;
    let [low, high] = [smallest, largest].map(|size| line.at(size).exp());
    let grows = high >= (low * LEAST_GROWTH).max(low + LEAST_RISE as f64) && line.correlation >= LEAST_CORRELATION;
    (largest - smallest >= LEAST_SPREAD.ln()).then_some(grows)
}

impl Growth {
    /// For runs of one input type: the law that holds over the widest range that ends at the largest size.
    pub fn of(runs: &[(u64, Nanos)]) -> Self {
        let mut runs = runs.to_vec();
        runs.sort_unstable();
        // The median of each size's repeats.
        let medians = Vec::from_iter(runs.chunk_by(|a, b| a.0 == b.0).map(|repeats| repeats[(repeats.len() - 1) / 2]));
        let [ample, long] = LEAST_TIMES
            .map(|least| &medians[medians.iter().rposition(|run| run.1 < least).map_or(0, |short| short + 1)..]);
        let long = if ample.len() >= ENOUGH_SIZES { ample } else { long };
        let has_doubled = long.first().zip(long.last()).is_some_and(|(first, last)| last.1 >= 2 * first.1);
        let follows = follows_size(&runs).or(has_doubled.then_some(true));
        match follows {
            None => return Self::TooFewSizes,
            _ if long.len() < 2 => return Self::TooShort,
            Some(false) => return Self::Flat,
            // Any two points lie on a line.
            Some(true) if long.len() < 3 => return if medians.len() < 3 { Self::TooFewSizes } else { Self::TooShort },
            Some(true) => {}
        }
        // A law is believed of four sizes or more, and of a quarter of all, unless there are no more.
        let least = (long.len() / 4).max(4).min(long.len());
        let mut starts = (0..=long.len() - least).step_by(long.len().div_ceil(MOST_STARTS));
        let steady = starts.find_map(|start| Steady::over(&long[start..], &runs)).map(Self::Steady);
        let lately = [&long[long.len() - least..], long].into_iter().find_map(|runs| Fit::new(runs, log));
        steady.or(lately.map(|fit| Self::Unsteady(fit.line.slope))).unwrap_or(Self::Flat)
    }
}

/// Log time against some measure of size.
struct Fit {
    line: Line,
    scale: fn(u64) -> f64,
    residuals: Vec<f64>,
}

impl Fit {
    fn new(runs: &[(u64, Nanos)], scale: fn(u64) -> f64) -> Option<Self> {
        let points = Vec::from_iter(runs.iter().map(|&(size, time)| [scale(size), log(time)]));
        let line = Line::through(&points).filter(|line| line.slope > 0.0)?;
        Some(Self { line, scale, residuals: points.iter().map(|&[x, y]| y - line.at(x)).collect() })
    }

    fn mean_miss(&self) -> f64 {
        self.residuals.iter().map(|residual| residual.abs()).sum::<f64>() / self.residuals.len() as f64
    }

    /// A curve leaves its ends on one side of a line. Noise shows in the differences between neighbours.
    fn is_straight(&self) -> bool {
        let count = self.residuals.len();
        let mut steps = Vec::from_iter(self.residuals.windows(2).map(|pair| (pair[1] - pair[0]).abs()));
        steps.sort_unstable_by(f64::total_cmp);
        // Among a few sizes, a bend would pass for noise.
        let (noise, end) = (if count >= 8 { steps[steps.len() / 2] } else { USUAL_NOISE }, count.div_ceil(6));
        let allowed = MOST_BIAS.max(1.5 * noise / (end as f64).sqrt());
        let ends = [&self.residuals[..end], &self.residuals[count - end..]];
        ends.iter().all(|residuals| (residuals.iter().sum::<f64>() / end as f64).abs() <= allowed)
    }
}

impl Steady {
    fn over(medians: &[(u64, Nanos)], runs: &[(u64, Nanos)]) -> Option<Self> {
        let power = Fit::new(medians, log)?;
        // Where the time has not grown tenfold, a fixed cost and a linear one can look like an exponential.
        let has_soared = medians.len() > 3 && medians[medians.len() - 1].1 >= 10 * medians[0].1;
        let exponential = Fit::new(medians, |size| size as f64).filter(|exponential| {
            has_soared && power.line.slope > 2.0 && exponential.mean_miss() < EXPONENTIAL_MISS * power.mean_miss()
        });
        let (law, fit) = match exponential {
            Some(fit) => (Law::Exponential(std::f64::consts::LN_2 / fit.line.slope), fit),
            None => (Law::Power(power.line.slope), power),
        };
        let sizes = [medians[0].0, medians[medians.len() - 1].0];
        let miss_ppm = |&(size, time): &(u64, Nanos)| {
            ((time as f64 / fit.line.at((fit.scale)(size)).exp() - 1.0).abs() * 1e6) as u64
        };
        let mut misses = Vec::from_iter(runs.iter().filter(|run| run.0 >= sizes[0]).map(miss_ppm));
        let miss = (misses.len() > 3).then(|| quantile(&mut misses, 80) as f64 / 1e6);
        fit.is_straight().then_some(Self { law, sizes, miss })
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use turnaround_core::random::Random;

    use super::*;

    fn verdict(sizes: &[u64], milliseconds: &[u64]) -> Option<bool> {
        let runs: Vec<_> = sizes.iter().zip(milliseconds).map(|(&size, time)| (size, time * MILLISECOND)).collect();
        follows_size(&runs)
    }

    #[test]
    fn tells_growth_from_flat_falling_and_erratic_times() {
        let sizes = [1, 10, 100, 1000, 10_000, 100_000];
        assert_eq!(verdict(&sizes, &[1, 1, 1, 2, 11, 101]), Some(true));
        assert_eq!(verdict(&sizes, &[50, 51, 49, 52, 50, 53]), Some(false));
        assert_eq!(verdict(&sizes, &[90, 70, 50, 30, 10, 5]), Some(false));
        assert_eq!(verdict(&sizes, &[1, 900, 2, 700, 1, 800]), Some(false));
        assert_eq!(verdict(&[100, 100, 110], &[5, 5, 5]), None);
    }

    /// Forty sizes from `low` to `high`, whose milliseconds are off by up to 5%.
    fn growth(low: f64, high: f64, seed: u64, milliseconds: impl Fn(f64) -> f64) -> Growth {
        let mut random = Random::seed_from_u64(seed);
        let sizes = (0..40).map(|step| (low * (high / low).powf(f64::from(step) / 39.0)).round());
        let runs = sizes.map(|size| (size as u64, (milliseconds(size) * random.random_range(0.95e6..1.05e6)) as Nanos));
        Growth::of(&Vec::from_iter(runs))
    }

    #[test]
    fn the_law_is_found_where_neither_start_up_nor_a_change_of_regime_hides_it() {
        for seed in 0..50 {
            let steady = |growth| if let Growth::Steady(steady) = growth { steady } else { panic!("{growth:?}") };
            // The work equals the start-up at size 1000.
            let square = steady(growth(10.0, 1e5, seed, |size| 20.0 + 2e-5 * size * size));
            assert!(matches!(square.law, Law::Power(1.85..2.05)) && square.miss.unwrap() < 0.12, "{square:?}");
            assert!((1000..6000).contains(&square.sizes[0]) && square.sizes[1] == 100_000, "{square:?}");
            let bent = steady(growth(1e3, 1e6, seed, |size| size / 100.0 * (size / 5e4).max(1.0)));
            assert!(matches!(bent.law, Law::Power(1.85..2.1)) && bent.sizes[0] > 25_000, "{bent:?}");
            let doubling = steady(growth(20.0, 60.0, seed, |size| (size / 4.0 - 3.0).exp2()));
            assert!(matches!(doubling.law, Law::Exponential(3.8..4.2)), "{doubling:?}");
            assert_eq!(growth(10.0, 1e5, seed, |_| 40.0), Growth::Flat);
            assert_eq!(growth(10.0, 1e5, seed, |size| 0.5 + size / 1e5), Growth::TooShort);
        }
        assert_eq!(Growth::of(&[(5, 9_000_000), (5, 9_100_000)]), Growth::TooFewSizes);
    }
}
