//! Before a real run: the commands as jobs, and a policy fitted to the history.

use indicatif::ProgressBar;
use turnaround_core::engine::Job;
use turnaround_core::error::{Error, Result};
use turnaround_core::forecast::{Guard, Model};
use turnaround_core::job::Declared;
use turnaround_core::policy::DefaultQuanta;
use turnaround_core::time::{MILLISECOND, MINUTE, Nanos};

use super::runner::Task;
use crate::protocol::cpu::fitted::FittedPolicy;
use crate::protocol::cpu::scoring::CpuSpec;
use crate::protocol::experiment::{Experiment, Setup};
use crate::protocol::predictor::Supplied;
use crate::protocol::split::Split;
use crate::trace::commands::Command;
use crate::trace::{Trace, commands};
use crate::train::{Choice, LEAST_JOBS, TrainOptions};
use crate::workload::mean_run;
use crate::{catalog, train};

const TOP_QUANTUM: Nanos = 50 * MILLISECOND;
const NO_HISTORY: &str = "there is no --history";
const LEVELS: usize = 8;
/// Fitting the weights takes about a second, which a batch of less work than this would not win back.
const WORTH_TRAINING: Nanos = 3 * MINUTE;

/// The history's runs, followed by the commands, whose run times are unknown.
pub struct CommandList {
    pub trace: Trace,
    pub earlier: usize,
}

impl CommandList {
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

    fn is_worth_training(&self) -> bool {
        mean_run(&self.trace.jobs[..self.earlier]) * self.jobs().len() as f64 > WORTH_TRAINING as f64
    }

    pub fn learn(&self, seed: u64, predictor: Choice, progress: &ProgressBar) -> Result<Model> {
        let predictor =
            if predictor == Choice::Best && !self.is_worth_training() { Choice::Histogram } else { predictor };
        let history = &self.trace.jobs[..self.earlier];
        let mut model = train::train(&self.trace, history, TrainOptions::new(seed, predictor), progress)?;
        // Validation is on inputs that are new, whereas batches repeat themselves.
        model.description.advantage = model.description.advantage.max(Guard::PRESUMED_ADVANTAGE);
        Ok(model)
    }

    pub fn experiment<'a>(&'a self, setup: Setup, model: Option<&'a Model>) -> Result<Experiment<'a>> {
        let why_whole = (!self.can_teach()).then(|| NO_HISTORY.to_owned());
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
        Err(Error::Refused(why)) if why.contains(NO_HISTORY) => {
            Ok((catalog::cpu::parse("mlfq")?.fit_to(experiment)?, true))
        }
        fitted => Ok((fitted.map_err(|cause| spec.named(cause))?, false)),
    }
}
