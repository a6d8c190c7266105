//! The classic predictors: an average of a program's latest runs, or of a job's latest bursts.

use rustc_hash::FxHashMap;

use super::bursts::{Bursts, Horizon};
use crate::job::{Arrival, Declared, Slot, put};
use crate::time::Nanos;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Average {
    LastTwo,
    /// The latest run has this weight.
    Exponential(f64),
}

/// Numbers the programs of `declared` from 0; its users where programs have no names.
pub fn program_numbers(declared: &[Declared]) -> Vec<usize> {
    let mut numbers = FxHashMap::default();
    let mut number = |key| {
        let next = numbers.len();
        *numbers.entry(key).or_insert(next)
    };
    declared
        .iter()
        .map(|job| number(if job.program.is_empty() { (false, &job.user) } else { (true, &job.program) }))
        .collect()
}

/// Whose runs are averaged together.
#[derive(Clone)]
enum Series {
    /// The number of the series of each declaration.
    ByDeclared(Vec<usize>),
    ByRow,
}

#[derive(Clone)]
pub struct Recent {
    average: Average,
    /// For a series in which nothing has finished.
    fallback: Nanos,
    series: Series,
    /// The last run and the estimate.
    latest: Vec<Option<(Nanos, Nanos)>>,
    jobs: Vec<Arrival>,
    learns: bool,
}

impl Recent {
    /// One average for each of the [`program_numbers`].
    pub fn new(average: Average, declared: &[Declared], fallback: Nanos) -> Self {
        Self::of_series(average, Series::ByDeclared(program_numbers(declared)), declared.len(), fallback)
    }

    /// One average for each declaration, as each task of Linux has its own.
    pub fn by_declaration(average: Average, declarations: usize, fallback: Nanos) -> Self {
        Self::of_series(average, Series::ByDeclared((0..declarations).collect()), declarations, fallback)
    }

    /// One average for the bursts of each job.
    pub fn by_job(average: Average, rows: usize, first_guess: Nanos) -> Self {
        Self::of_series(average, Series::ByRow, rows, first_guess).starting_at(first_guess)
    }

    fn of_series(average: Average, series: Series, count: usize, fallback: Nanos) -> Self {
        Self { average, fallback, series, latest: vec![None; count], jobs: Vec::new(), learns: true }
    }

    /// The guess counts as the first run of every series.
    pub fn starting_at(mut self, first_guess: Nanos) -> Self {
        self.latest.fill(Some((first_guess, first_guess)));
        Self { fallback: first_guess, ..self }
    }

    /// Stops learning from the jobs of a replay.
    pub fn frozen(self) -> Self {
        Self { learns: false, ..self }
    }

    fn series_of(&self, job: Arrival) -> usize {
        match &self.series {
            Series::ByDeclared(numbers) => numbers[job.declared as usize],
            Series::ByRow => job.row as usize,
        }
    }

    pub fn of(&self, job: Arrival) -> Nanos {
        self.latest[self.series_of(job)].map_or(self.fallback, |(_, estimate)| estimate)
    }

    pub fn record(&mut self, job: Arrival, run: Nanos) {
        let series = self.series_of(job);
        let (last, before) = self.latest[series].unwrap_or((run, run));
        let estimate = match self.average {
            Average::LastTwo => last.midpoint(run),
            Average::Exponential(weight) => (weight * run as f64 + (1.0 - weight) * before as f64).round() as Nanos,
        };
        self.latest[series] = Some((run, estimate));
    }
}

impl Bursts for Recent {
    type Sees = Arrival;

    const HORIZON: Horizon = Horizon::Burst;

    fn estimate(&mut self, slot: Slot, job: Arrival) -> Nanos {
        put(&mut self.jobs, slot, job);
        self.of(job)
    }

    fn finished(&mut self, slot: Slot, run: Nanos) {
        if self.learns {
            self.record(self.jobs[slot], run);
        }
    }
}
