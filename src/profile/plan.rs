//! Which runs to make, and in what order.

use std::iter;

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use turnaround_core::error::{Result, fail};

use super::program::Program;
use super::sizes::{self, Sizes};

const MOST_RUNS: u128 = 1_000_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Run<'a> {
    /// Its place in the list of programs.
    pub program: usize,
    pub input_type: &'a str,
    pub size: u64,
}

/// Shuffled, so that a machine that slows down over time does not look like a slow program or size.
pub fn shuffled(programs: &[Program], seed: u64) -> Result<Vec<Run<'_>>> {
    let total: u128 = programs.iter().map(count).sum();
    if total > MOST_RUNS {
        fail!("that is {total} runs, and the limit is {MOST_RUNS}");
    }
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut runs = Vec::new();
    for (index, program) in programs.iter().enumerate() {
        let mut types: Vec<&str> = program.types.iter().map(String::as_str).collect();
        if types.is_empty() {
            types.push("");
        }
        let inputs: Vec<(u64, &str)> = match program.sizes {
            Sizes::List(ref sizes) => sizes.iter().flat_map(|&size| iter::repeat(size).zip(types.clone())).collect(),
            // The types take turns along the rising sizes, so each of them covers the range.
            Sizes::Range(low, high) => {
                sizes::draw(low, high, program.runs, &mut random).into_iter().zip(types.into_iter().cycle()).collect()
            }
        };
        for (size, input_type) in inputs {
            runs.extend(iter::repeat_n(Run { program: index, input_type, size }, program.repeat as usize));
        }
    }
    runs.shuffle(&mut random);
    Ok(runs)
}

fn count(program: &Program) -> u128 {
    let inputs = match &program.sizes {
        Sizes::List(sizes) => sizes.len() as u128 * program.types.len().max(1) as u128,
        Sizes::Range(..) => program.runs.into(),
    };
    inputs * u128::from(program.repeat)
}
