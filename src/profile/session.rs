//! A whole profiling: build every program, make the planned runs, save the rows.

use std::collections::BTreeMap;
use std::path::{self, Path};

use indicatif::{ProgressBar, ProgressStyle};
use turnaround_core::error::{Context, Result, fail};
use turnaround_core::job::Declared;
use turnaround_core::time::Nanos;

use super::binaries::Binaries;
use super::growth::{self, Growth};
use super::invocation;
use super::measure::Runner;
use super::plan::{self, Run};
use super::pro_log::{self, Row};
use super::program::Program;
use crate::printable::printable;

/// Failures of one program that are told as they happen; the rest are counted.
const FAILURES_TOLD: usize = 5;

pub struct Settings<'a> {
    pub output: &'a Path,
    pub append: bool,
    pub seed: u64,
    pub time_limit: Nanos,
}

pub struct Outcome {
    pub programs: Vec<Findings>,
    pub planned: usize,
    pub interrupted: bool,
}

/// What became of one program's runs.
#[derive(Default)]
pub struct Findings {
    pub name: String,
    /// CPU times of the recorded runs.
    pub times: Vec<Nanos>,
    /// How many of them blocked.
    pub blocking: usize,
    pub failures: Vec<Failure>,
    /// `None` when its sizes are too few or too close to tell.
    pub follows_size: Option<bool>,
    /// By input type.
    pub growth: Vec<(String, Growth)>,
}

pub struct Failure {
    pub input_type: String,
    pub size: u64,
    pub reason: String,
}

/// Leaves the output untouched when no run succeeds.
pub fn run(programs: &[Program], settings: &Settings, warn: impl Fn(String)) -> Result<Outcome> {
    let runner = Runner::new(settings.time_limit)?;
    let last_job = pro_log::check(settings.output, settings.append)?;
    // An extended log gets new sizes, not the earlier ones again.
    let runs = plan::shuffled(programs, settings.seed ^ last_job.rotate_left(32))?;
    let scratch_folder = tempfile::tempdir().at("cannot make a temporary folder")?;
    let scratch = path::absolute(scratch_folder.path()).at("cannot make a temporary folder")?;

    let progress = progress_bar(runs.len());
    let mut binaries = Binaries::for_runs(programs, &runs, &scratch)?;
    // A mistake in any program shows before the first run. A large size may fail to build by itself.
    for (index, program) in programs.iter().enumerate() {
        progress.set_message(format!("building {}", printable(&program.name)));
        let smallest = (0..runs.len()).filter(|&run| runs[run].program == index).min_by_key(|&run| runs[run].size);
        let built = smallest.map(|run| binaries.get(run)).transpose();
        if runner.interrupted() {
            fail!("interrupted before the first run");
        }
        built?;
    }

    let named = |program: &Program| Findings { name: program.name.clone(), ..Findings::default() };
    let mut findings: Vec<Findings> = programs.iter().map(named).collect();
    let mut rows = Vec::new();
    for (place, &run) in runs.iter().enumerate().take_while(|_| !runner.interrupted()) {
        let program = &programs[run.program];
        let Run { input_type, size, .. } = run;
        let label = describe(&program.name, run);
        progress.set_message(printable(&label));
        let measured = binaries.get(place).map_err(|cause| cause.to_string()).and_then(|binary| {
            Ok((invocation::measure(&runner, program, &binary.path, run, &scratch)?, binary.sections))
        });
        binaries.release(place);
        match measured {
            Ok((usage, sections)) => {
                let (name, priority) = (program.name.clone(), program.priority.map(f64::from));
                let declared = Declared {
                    program: name,
                    input_type: input_type.to_owned(),
                    input_size: Some(size as f64),
                    sections,
                    priority,
                    ..Declared::default()
                };
                rows.push(Row {
                    declared,
                    cpu: usage.cpu,
                    wall: usage.wall,
                    peak_kib: Some(usage.peak_kib),
                    io: usage.io(),
                    ..Row::default()
                });
            }
            Err(_) if runner.interrupted() => break,
            Err(reason) => {
                let failures = &mut findings[run.program].failures;
                if failures.len() < FAILURES_TOLD {
                    progress.suspend(|| warn(format!("{label} is not recorded: {reason}")));
                }
                failures.push(Failure { input_type: input_type.to_owned(), size, reason });
            }
        }
        progress.inc(1);
    }
    progress.finish_and_clear();

    if !rows.is_empty() {
        pro_log::save(settings.output, settings.append, &rows)?;
    }
    for program in &mut findings {
        program.take_in(&rows);
        program.warnings().for_each(&warn);
    }
    Ok(Outcome { programs: findings, planned: runs.len(), interrupted: runner.interrupted() })
}

impl Findings {
    fn take_in(&mut self, rows: &[Row]) {
        let mut by_type: BTreeMap<&str, Vec<(u64, Nanos)>> = BTreeMap::new();
        for row in rows.iter().filter(|row| row.declared.program == self.name) {
            self.times.push(row.cpu);
            self.blocking += usize::from(row.io.is_some());
            by_type
                .entry(&*row.declared.input_type)
                .or_default()
                .push((row.declared.input_size.unwrap_or(0.0) as u64, row.cpu));
        }
        // One type may well be a best case that takes no time at any size.
        self.follows_size = by_type.values().filter_map(|runs| growth::follows_size(runs)).max();
        self.growth = by_type.iter().map(|(&input_type, runs)| (input_type.to_owned(), Growth::of(runs))).collect();
    }

    fn warnings(&self) -> impl Iterator<Item = String> {
        let untold = self.failures.len().saturating_sub(FAILURES_TOLD);
        let failed = (untold > 0).then(|| format!("{}: {untold} more failed runs are not recorded", self.name));
        let flat = (self.follows_size == Some(false)).then(|| {
            let advice = match 2 * self.blocking > self.times.len() {
                true => "only CPU time counts, and this program waits",
                false => "check that it reads the size and prints a result, or try larger sizes",
            };
            format!("{}: its time does not follow its input size; {advice}", self.name)
        });
        failed.into_iter().chain(flat)
    }
}

fn describe(name: &str, run: Run) -> String {
    match run.input_type {
        "" => format!("{name} at size {}", run.size),
        input_type => format!("{name} ({input_type}) at size {}", run.size),
    }
}

/// Drawn only on a terminal, and only between runs, so that it takes no CPU from them.
fn progress_bar(runs: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} runs, {elapsed}  {wide_msg}");
    ProgressBar::new(runs as u64).with_style(style.expect("the template is valid"))
}
