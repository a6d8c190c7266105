//! Seeded jobs from distributions, made as they are needed.

use rand::{RngExt, SeedableRng};
use rand_distr::{Distribution, Exp1, StandardNormal};
use turnaround_core::engine::Job;
use turnaround_core::error::{Result, fail, misuse};
use turnaround_core::job::Arrival;
use turnaround_core::options::{Options, positive_number};
use turnaround_core::random::Random;
use turnaround_core::time;
use turnaround_core::time::{NEVER, Nanos, SECOND};

use super::load::mean_run;

/// Two exponential distributions, of which the first is chosen with some chance.
#[derive(Clone, Copy)]
pub struct TwoPhases {
    chance: f64,
    means: [f64; 2],
}

impl TwoPhases {
    fn one(mean: f64) -> Self {
        Self { chance: 1.0, means: [mean; 2] }
    }

    #[inline(always)]
    fn draw(self, random: &mut Random) -> f64 {
        let mean =
            if self.chance < 1.0 && random.random::<f64>() >= self.chance { self.means[1] } else { self.means[0] };
        mean * Distribution::<f64>::sample(&Exp1, random)
    }

    fn mean(self) -> f64 {
        self.chance * self.means[0] + (1.0 - self.chance) * self.means[1]
    }
}

/// Run times, in nanoseconds.
#[derive(Clone, Copy)]
pub enum Sizes<'a> {
    Exponential(TwoPhases),
    Lognormal { mean: f64, sigma: f64 },
    Pareto { least: f64, most: f64, alpha: f64 },
    DrawnFrom(&'a [Job]),
}

impl Sizes<'_> {
    pub fn parse(text: &str) -> Result<Self> {
        let options = Options::parse(text)?;
        let time = |key, default| options.get(key, time::parse_positive).map(|time| time.unwrap_or(default) as f64);
        let number = |key, default| options.get(key, positive_number).map(|number| number.unwrap_or(default));
        let mean = time("mean", SECOND)?;
        match options.name.as_str() {
            "exp" | "exponential" => options.allow_only(&["mean"]).map(|()| Self::Exponential(TwoPhases::one(mean))),
            "hyperexp" | "hyperexponential" => {
                options.allow_only(&["mean", "cv"])?;
                let cv @ 1.0..=1000.0 = number("cv", 3.0)? else { return Err(options.mistake("cv is 1 to 1000")) };
                let chance = (1.0 + ((cv * cv - 1.0) / (cv * cv + 1.0)).sqrt()) / 2.0;
                let means = [chance, 1.0 - chance].map(|chance| mean / 2.0 / chance);
                Ok(Self::Exponential(TwoPhases { chance, means }))
            }
            "lognormal" => {
                options.allow_only(&["mean", "sigma"])?;
                let sigma @ ..=5.0 = number("sigma", 1.0)? else { return Err(options.mistake("sigma is at most 5")) };
                Ok(Self::Lognormal { mean, sigma })
            }
            "pareto" => {
                options.allow_only(&["min", "max", "alpha"])?;
                let least = time("min", SECOND / 100)?;
                let most = time("max", (least * 1e4) as Nanos)?;
                if most <= least {
                    return Err(options.mistake("max must be above min"));
                }
                Ok(Self::Pareto { least, most, alpha: number("alpha", 1.1)?.clamp(1e-6, 1e6) })
            }
            other => misuse!("there are no sizes `{other}`; give exp, hyperexp, lognormal or pareto"),
        }
    }

    fn mean(self) -> f64 {
        match self {
            Self::Exponential(phases) => phases.mean(),
            Self::Lognormal { mean, .. } => mean,
            Self::Pareto { least, most, alpha } => {
                // ∫ x^(power − 1) from 1 to most ÷ least.
                let log_span = (most / least).ln();
                let integral = |power: f64| if power == 0.0 { log_span } else { (power * log_span).exp_m1() / power };
                least * integral(1.0 - alpha) / integral(-alpha)
            }
            Self::DrawnFrom(pool) => mean_run(pool),
        }
    }
}

/// Gaps between arrivals, with a mean of 1.
pub fn parse_gaps(text: &str) -> Result<TwoPhases> {
    let options = Options::parse(text)?;
    match options.name.as_str() {
        "poisson" => options.allow_only(&[]).map(|()| TwoPhases::one(1.0)),
        "bursty" => {
            options.allow_only(&["jobs", "speedup"])?;
            let number = |key, default| match options.get(key, positive_number)?.unwrap_or(default) {
                number @ 1.0..=1e9 => Ok(number),
                _ => Err(options.mistake(format!("{key} is 1 to 1e9"))),
            };
            let (jobs, within) = (number("jobs", 10.0)?, 1.0 / number("speedup", 20.0)?);
            Ok(TwoPhases { chance: 1.0 - 1.0 / jobs, means: [within, jobs - (jobs - 1.0) * within] })
        }
        other => misuse!("there are no arrivals `{other}`; give poisson or bursty"),
    }
}

#[derive(Clone)]
pub struct Synthetic<'a> {
    sizes: Sizes<'a>,
    gaps: TwoPhases,
    rows: std::ops::Range<u32>,
    clock: Nanos,
    random: Random,
}

impl<'a> Synthetic<'a> {
    /// `work_rate` is the load times the CPUs.
    pub fn new(jobs: u32, sizes: Sizes<'a>, gaps: TwoPhases, work_rate: f64, seed: u64) -> Result<Self> {
        let gaps = TwoPhases { means: gaps.means.map(|mean| mean * sizes.mean() / work_rate), ..gaps };
        if gaps.mean() * f64::from(jobs) >= NEVER as f64 {
            fail!("these jobs would arrive over more than 584 years, the limit of the clock");
        }
        Ok(Self { sizes, gaps, rows: 0..jobs, clock: 0, random: Random::seed_from_u64(seed) })
    }

    pub fn jobs_left(&self) -> usize {
        self.rows.len()
    }

    /// Other jobs from the same distributions.
    pub fn another_draw(&self, most: usize) -> Vec<Job> {
        let mut jobs = Vec::new();
        Self { random: Random::seed_from_u64(self.random.clone().random()), ..self.clone() }.draw(most, &mut jobs);
        jobs
    }

    /// Appends the next jobs. One that is drawn from a trace keeps its row there.
    pub fn draw(&mut self, most: usize, jobs: &mut Vec<Job>) {
        let plain = |row, run: f64| Job::plain(row, 0, whole(run).max(1));
        match self.sizes {
            Sizes::Exponential(TwoPhases { chance: 1.0, means: [mean, _] }) => {
                self.append(most, jobs, |random, row| plain(row, TwoPhases::one(mean).draw(random)))
            }
            Sizes::Exponential(phases) => self.append(most, jobs, |random, row| plain(row, phases.draw(random))),
            Sizes::Lognormal { mean, sigma } => self.append(most, jobs, |random, row| {
                plain(row, mean * (sigma * (random.sample::<f64, _>(StandardNormal) - sigma / 2.0)).exp())
            }),
            Sizes::Pareto { least, most: longest, alpha } => {
                let within = 1.0 - (least / longest).powf(alpha);
                self.append(most, jobs, |random, row| {
                    plain(row, least * (1.0 - within * random.random::<f64>()).powf(-1.0 / alpha))
                })
            }
            Sizes::DrawnFrom(pool) => self.append(most, jobs, |random, _| pool[random.random_range(0..pool.len())]),
        }
    }

    /// A loop of its own for each distribution, with the state copied out and back, stays in registers.
    #[inline(never)]
    fn append(&mut self, most: usize, jobs: &mut Vec<Job>, draw: impl Fn(&mut Random, u32) -> Job) {
        let (mut random, mut clock, gaps) = (self.random.clone(), self.clock, self.gaps);
        let end = self.rows.start + self.rows.len().min(most) as u32;
        let rows = std::mem::replace(&mut self.rows.start, end)..end;
        jobs.reserve(rows.len());
        for row in rows {
            let job = draw(&mut random, row);
            jobs.push(Job { arrival: clock, known: Arrival { submitted: clock, ..job.known }, ..job });
            clock = clock.saturating_add(whole(gaps.draw(&mut random)));
        }
        (self.random, self.clock) = (random, clock);
    }
}

/// Rounds. Adding 2⁵² leaves the whole number in the low bits, in a fraction of the time of a saturating cast.
#[inline(always)]
fn whole(nanos: f64) -> Nanos {
    const ROUNDER: f64 = (1u64 << 52) as f64;
    if nanos < ROUNDER { (nanos + ROUNDER).to_bits() - ROUNDER.to_bits() } else { nanos as Nanos }
}
