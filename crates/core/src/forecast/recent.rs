//! The classic predictors: an average of a program's latest runs.

use rustc_hash::FxHashMap;

use super::bursts::Bursts;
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

/// One average for each of the [`program_numbers`].
#[derive(Clone)]
pub struct Recent {
    average: Average,
    /// For a program that has never finished.
    fallback: Nanos,
    program_by_declared: Vec<usize>,
    /// The last run and the estimate.
    programs: Vec<Option<(Nanos, Nanos)>>,
    jobs: Vec<Arrival>,
    learns: bool,
}

impl Recent {
    pub fn new(average: Average, declared: &[Declared], fallback: Nanos) -> Self {
        let (program_by_declared, programs) = (program_numbers(declared), vec![None; declared.len()]);
        Self { average, fallback, program_by_declared, programs, jobs: Vec::new(), learns: true }
    }

    /// Stops learning from the jobs of a replay.
    pub fn frozen(self) -> Self {
        Self { learns: false, ..self }
    }

    pub fn of(&self, job: Arrival) -> Nanos {
        self.programs[self.program_by_declared[job.declared as usize]].map_or(self.fallback, |(_, estimate)| estimate)
    }

    pub fn record(&mut self, job: Arrival, run: Nanos) {
        let program = &mut self.programs[self.program_by_declared[job.declared as usize]];
        let (last, before) = program.unwrap_or((run, run));
        let estimate = match self.average {
            Average::LastTwo => last.midpoint(run),
            Average::Exponential(weight) => (weight * run as f64 + (1.0 - weight) * before as f64).round() as Nanos,
        };
        *program = Some((run, estimate));
    }
}

impl Bursts for Recent {
    type Sees = Arrival;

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
