//! `run`: a policy fitted to the history, the real run, and the same run times in the emulator.

use indicatif::ProgressBar;
use turnaround_core::engine::{Job, Keep, Outcome, batch};
use turnaround_core::error::{Error, Result};
use turnaround_core::forecast::{Guard, Model};
use turnaround_core::job::Declared;
use turnaround_core::metrics::Summary;
use turnaround_core::policy::DefaultQuanta;
use turnaround_core::time::{MILLISECOND, MINUTE, Nanos};

use super::runner::{Ending, Limits, Measured, RunRecord, Task};
use crate::profile::Io;
use crate::protocol::cpu::fitted::FittedPolicy;
use crate::protocol::cpu::scoring::CpuSpec;
use crate::protocol::experiment::{Experiment, Setup};
use crate::protocol::predictor::Supplied;
use crate::protocol::split::Split;
use crate::trace::commands::Command;
use crate::trace::{Trace, commands};
use crate::train::{CAN_FIT_WEIGHTS, LEAST_JOBS, TrainOptions};
use crate::workload::mean_run;
use crate::{catalog, train};

const TOP_QUANTUM: Nanos = 50 * MILLISECOND;
const LEVELS: usize = 8;
/// Fitting the weights takes about a second, which a batch of less work than this would not win back.
const WORTH_TRAINING: Nanos = 3 * MINUTE;

/// The history's runs, followed by the commands, whose run times are unknown.
pub struct Batch {
    pub trace: Trace,
    pub earlier: usize,
}

impl Batch {
    pub fn new(source: &str, commands: &[Command], history: Option<Trace>) -> Self {
        let mut trace = Trace { source: source.to_owned(), ..history.unwrap_or_default() };
        let earlier = trace.jobs.len();
        for (command, declared) in commands.iter().zip(commands::declare(commands)) {
            let mut job = Job::plain(trace.jobs.len() as u32, 0, TOP_QUANTUM);
            job.known.declared = trace.declared.len() as u32;
            trace.jobs.push(job);
            trace.declared.push(declared);
            trace.names.push(&command.name);
        }
        Self { trace, earlier }
    }

    pub fn jobs(&self) -> &[Job] {
        &self.trace.jobs[self.earlier..]
    }

    pub fn declared(&self, task: usize) -> &Declared {
        self.trace.declared_by(&self.jobs()[task])
    }

    pub fn can_teach(&self) -> bool {
        self.earlier >= LEAST_JOBS
    }

    pub fn is_worth_training(&self) -> bool {
        mean_run(&self.trace.jobs[..self.earlier]) * self.jobs().len() as f64 > WORTH_TRAINING as f64
    }

    pub fn learn(&self, seed: u64, progress: &ProgressBar) -> Result<Model> {
        let history = &self.trace.jobs[..self.earlier];
        let fits_weights = CAN_FIT_WEIGHTS && self.is_worth_training();
        let mut model =
            train::train(&self.trace, history, TrainOptions { fits_weights, ..TrainOptions::new(seed) }, progress)?;
        // Validation is on inputs that are new, whereas batches repeat themselves.
        model.description.advantage = model.description.advantage.max(Guard::PRESUMED_ADVANTAGE);
        Ok(model)
    }

    pub fn experiment<'a>(&'a self, setup: Setup, model: Option<&'a Model>) -> Result<Experiment<'a>> {
        let why_whole = (!self.can_teach()).then(|| "there is no --history".to_owned());
        let training = &self.trace.jobs[..if self.can_teach() { self.earlier } else { 0 }];
        let split = Split { training: training.into(), scored: self.jobs().into(), why_whole };
        let mut experiment = Experiment::with_split(&self.trace, split, setup, model.map(Supplied::Model))?;
        experiment.default_quanta = DefaultQuanta::Ladder { top: TOP_QUANTUM, levels: LEVELS };
        Ok(experiment)
    }

    pub fn tasks<'a>(&self, commands: &'a [Command]) -> Vec<Task<'a>> {
        commands
            .iter()
            .zip(self.jobs())
            .map(|(command, job)| Task { command: &command.text, arrival: command.arrival, known: job.known })
            .collect()
    }
}

/// The policy, and whether it is the plain MLFQ that stands in while there is nothing to learn from.
pub fn fit_policy<'a>(spec: &CpuSpec, experiment: &'a Experiment<'a>) -> Result<(FittedPolicy<'a>, bool)> {
    match spec.fit_to(experiment) {
        Ok(fitted) if fitted.oracle => Err(Error::Usage(format!(
            "{} is an oracle, and a real job's run time is not known before it ends",
            spec.label
        ))),
        Err(Error::Refused(_)) if experiment.split.training.is_empty() => {
            Ok((catalog::cpu::parse("mlfq")?.fit_to(experiment)?, true))
        }
        fitted => Ok((fitted?, false)),
    }
}

pub fn io(measured: &Measured) -> Option<Io> {
    Io::spread(measured.cpu, measured.blocked, measured.blocks)
}

pub struct Findings {
    /// As measured: with their arrivals, CPU times and I/O.
    pub jobs: Vec<Job>,
    pub measured: Vec<Measured>,
    pub outcome: Outcome,
    pub summary: Summary,
    pub emulated: Summary,
    pub emulated_fcfs: Summary,
    pub limits: Limits,
    pub held_back: usize,
    pub own_cpu: Nanos,
}

impl Findings {
    /// `None` if the run was cut short.
    pub fn of(
        record: RunRecord,
        tasks: &[Task],
        limits: Limits,
        fitted: &FittedPolicy,
        experiment: &Experiment,
    ) -> Result<Option<Self>> {
        let RunRecord { jobs, switches, held_back, own_cpu } = record;
        let Some(measured) = jobs.into_iter().collect::<Option<Vec<Measured>>>() else { return Ok(None) };
        let job = |(task, measured): (&Task, &Measured)| {
            let (io_every, io) = io(measured).map_or((0, 0), |io| (io.every, io.length));
            Job { arrival: task.arrival, run: measured.cpu, io_every, io, known: task.known }
        };
        let jobs: Vec<Job> = tasks.iter().zip(&measured).map(job).collect();
        let mut outcome =
            Outcome { switches, ..batch::outcome(&jobs, measured.iter().map(|job| [job.start, job.finish])) };
        outcome.total_service += measured.iter().map(|job| u128::from(job.blocked)).sum::<u128>();
        let emulate = |fitted: &FittedPolicy| {
            fitted.replay(&jobs, experiment.setup.machine, Keep::Turnarounds).map(|outcome| Summary::of(&outcome))
        };
        let (emulated, emulated_fcfs) = (emulate(fitted)?, emulate(&catalog::cpu::parse("fcfs")?.fit_to(experiment)?)?);
        let summary = Summary::of(&outcome);
        Ok(Some(Self { jobs, measured, outcome, summary, emulated, emulated_fcfs, limits, held_back, own_cpu }))
    }

    pub fn failures(&self) -> impl Iterator<Item = (usize, &Ending)> {
        self.measured.iter().map(|job| &job.ending).enumerate().filter(|(_, ending)| **ending != Ending::Exited(0))
    }
}
