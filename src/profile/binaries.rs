//! The binaries of a profiling. Each is built once, and removed after its last run.

use std::collections::HashMap;
use std::path::Path;

use turnaround_core::error::Result;

use super::build::{self, Built};
use super::plan::Run;
use super::program::{Code, Program};

/// A program's place in the list, and its compiler's flags.
type Variant = (usize, Vec<String>);

struct Binary {
    number: usize,
    runs_left: usize,
    built: Option<Result<Built>>,
}

pub struct Binaries<'a> {
    programs: &'a [Program],
    scratch: &'a Path,
    by_variant: HashMap<Variant, Binary>,
}

impl<'a> Binaries<'a> {
    pub fn for_runs(programs: &'a [Program], runs: &[Run], scratch: &'a Path) -> Result<Self> {
        let mut binaries = Self { programs, scratch, by_variant: HashMap::new() };
        for (number, &run) in runs.iter().enumerate() {
            let variant = binaries.variant(run)?;
            binaries.by_variant.entry(variant).or_insert(Binary { number, runs_left: 0, built: None }).runs_left += 1;
        }
        Ok(binaries)
    }

    fn variant(&self, run: Run) -> Result<Variant> {
        Ok((run.program, build::flags(&self.programs[run.program], run)?))
    }

    pub fn get(&mut self, run: Run) -> Result<Built> {
        let variant = self.variant(run)?;
        let binary = self.by_variant.get_mut(&variant).expect("the run was planned");
        let target = self.scratch.join(format!("program-{}", binary.number));
        binary.built.get_or_insert_with(|| build::build(&self.programs[run.program], &variant.1, &target)).clone()
    }

    /// The run is over.
    pub fn release(&mut self, run: Run) -> Result<()> {
        let variant = self.variant(run)?;
        let binary = self.by_variant.get_mut(&variant).expect("the run was planned");
        binary.runs_left -= 1;
        if let (0, Code::Sources { .. }, Some(Ok(built))) =
            (binary.runs_left, &self.programs[run.program].code, &binary.built)
        {
            _ = std::fs::remove_file(&built.path);
        }
        Ok(())
    }
}
