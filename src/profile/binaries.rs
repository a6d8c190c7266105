//! The binaries of a profiling. Each is built once, and removed after its last run.

use std::collections::HashMap;
use std::path::Path;

use turnaround_core::error::Result;

use super::build::{self, Built};
use super::plan::Run;
use super::program::{Code, Program};

struct Binary<'a> {
    program: &'a Program,
    flags: Vec<String>,
    runs_left: usize,
    built: Option<Result<Built>>,
}

/// A run is named by its place in the plan.
pub struct Binaries<'a> {
    scratch: &'a Path,
    all: Vec<Binary<'a>>,
    of_run: Vec<usize>,
}

impl<'a> Binaries<'a> {
    pub fn for_runs(programs: &'a [Program], runs: &[Run], scratch: &'a Path) -> Result<Self> {
        let (mut all, mut of_run, mut numbers) = (Vec::new(), Vec::new(), HashMap::new());
        for &run in runs {
            let program = &programs[run.program];
            let number = *numbers.entry((run.program, build::flags(program, run)?)).or_insert_with_key(|(_, flags)| {
                all.push(Binary { program, flags: flags.clone(), runs_left: 0, built: None });
                all.len() - 1
            });
            all[number].runs_left += 1;
            of_run.push(number);
        }
        Ok(Self { scratch, all, of_run })
    }

    pub fn get(&mut self, run: usize) -> Result<Built> {
        let number = self.of_run[run];
        let (Binary { program, flags, built, .. }, target) =
            (&mut self.all[number], self.scratch.join(format!("program-{number}")));
        built.get_or_insert_with(|| build::build(program, flags, &target)).clone()
    }

    /// The run is over.
    pub fn release(&mut self, run: usize) {
        let binary = &mut self.all[self.of_run[run]];
        binary.runs_left -= 1;
        if let (0, Code::Sources { .. }, Some(Ok(built))) = (binary.runs_left, &binary.program.code, &binary.built) {
            _ = std::fs::remove_file(&built.path);
        }
    }
}
