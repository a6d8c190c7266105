//! Before a real run: the commands as jobs, and a policy fitted to the history.

use indicatif::ProgressBar;
use turnaround_core::engine::Job;
use turnaround_core::error::{Error, Result};
use turnaround_core::forecast::{Bursts, Guard, Model};
use turnaround_core::job::Declared;
use turnaround_core::policy::DefaultQuanta;
use turnaround_core::time::{MILLISECOND, MINUTE, Nanos};

use super::inputs;
use super::runner::Task;
use super::time_left::TimeLeft;
use crate::profile::Past;
use crate::protocol::cpu::fitted::FittedPolicy;
use crate::protocol::cpu::scoring::CpuSpec;
use crate::protocol::experiment::{Experiment, Setup};
use crate::protocol::predictor::Supplied;
use crate::protocol::split::Split;
use crate::trace::Trace;
use crate::trace::commands::Command;
use crate::train::{Choice, LEAST_JOBS, TrainOptions};
use crate::workload::mean_run;
use crate::{catalog, train};

const TOP_QUANTUM: Nanos = 50 * MILLISECOND;
const NO_HISTORY: &str = "there is no --history";
const LEVELS: usize = 8;
/// Fitting the weights takes about a second, which a batch of less work than this would not win back.
const WORTH_TRAINING: Nanos = 3 * MINUTE;

/// The history's runs, followed by the commands, whose run times are unknown.
pub struct CommandList<'a> {
    pub trace: Trace,
    earlier: usize,
    pub commands: &'a [Command],
    /// For each command's row in the history.
    pub file_bytes: Vec<String>,
    last_walls: Vec<Option<Nanos>>,
}

impl<'c> CommandList<'c> {
    /// Where a job `runs_to_end`, the time to learn is its wall time.
    pub fn new(source: &str, commands: &'c [Command], mut past: Past, runs_to_end: bool) -> Self {
        for (job, details) in past.trace.jobs.iter_mut().zip(&past.details).filter(|_| runs_to_end) {
            *job = Job { run: details.wall.unwrap_or(job.service()), ..job.holding_cpu() };
        }
        let described = inputs::declare(commands, &mut past);
        let mut trace = Trace { source: source.to_owned(), ..past.trace };
        let (earlier, mut file_bytes, mut last_walls) = (trace.jobs.len(), Vec::new(), Vec::new());
        for (command, described) in commands.iter().zip(described) {
            let mut job = Job::plain(trace.jobs.len() as u32, 0, TOP_QUANTUM);
            job.known.declared = trace.declared.len() as u32;
            trace.jobs.push(job);
            trace.declared.push(described.declared);
            trace.names.push(&command.name);
            file_bytes.push(described.file_bytes);
            last_walls.push(described.last_wall);
        }
        Self { trace, earlier, commands, file_bytes, last_walls }
    }

    pub fn jobs(&self) -> &[Job] {
        &self.trace.jobs[self.earlier..]
    }

    pub fn declared(&self, task: usize) -> &Declared {
        self.trace.declared_by(&self.jobs()[task])
    }

    /// The commands that have not run before, and so need more than their own past.
    fn new_commands(&self) -> usize {
        self.jobs().iter().filter(|job| self.trace.declared_by(job).own_past.is_none()).count()
    }

    pub fn can_teach(&self) -> bool {
        self.earlier >= LEAST_JOBS || self.new_commands() < self.jobs().len()
    }

    fn is_worth_training(&self) -> bool {
        mean_run(&self.trace.jobs[..self.earlier]) * self.new_commands() as f64 > WORTH_TRAINING as f64
    }

    pub fn learn(&self, seed: u64, predictor: Choice, progress: &ProgressBar) -> Result<Model> {
        let is_simple = self.earlier < LEAST_JOBS || predictor == Choice::Best && !self.is_worth_training();
        let options = TrainOptions::new(seed, if is_simple { Choice::Histogram } else { predictor });
        // A command's own past counts however short the history is, and it is read through a model.
        let history = self.trace.jobs[..self.earlier].iter().cycle().take(self.earlier.max(LEAST_JOBS));
        let mut model = train::train(&self.trace, &Vec::from_iter(history.copied()), options, progress)?;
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

    pub fn tasks(&self) -> Vec<Task<'c>> {
        let task = |(command, job): (&'c Command, &Job)| Task {
            command: &command.text,
            arrival: command.arrival,
            known: job.known,
        };
        self.commands.iter().zip(self.jobs()).map(task).collect()
    }

    /// From each command's own past, or else from the model, or else from the histogram.
    pub fn time_left(&self, experiment: &Experiment) -> TimeLeft {
        let mut feed =
            (self.new_commands() > 0).then(|| experiment.feed_of(experiment.supplied.is_none()).ok()).flatten();
        let forecast = |((task, last_wall), command): ((&Job, &Option<Nanos>), &Command)| {
            (command.arrival, last_wall.or_else(|| Some(feed.as_mut()?.estimate(0, task.known))))
        };
        TimeLeft::new(
            experiment.setup.machine.cpus,
            self.jobs().iter().zip(&self.last_walls).zip(self.commands).map(forecast),
        )
    }
}

/// The policy, and whether it is the `stand_in`, for when there is nothing to learn from.
pub fn fit_policy<'a>(
    spec: &CpuSpec,
    stand_in: &str,
    experiment: &'a Experiment<'a>,
) -> Result<(FittedPolicy<'a>, bool)> {
    match spec.fit_to(experiment) {
        Ok(fitted) if fitted.oracle => Err(Error::Usage(format!(
            "{} is an oracle, and a real job's run time is not known before it ends",
            spec.label
        ))),
        Err(Error::Refused(why)) if why.contains(NO_HISTORY) => {
            Ok((catalog::cpu::parse(stand_in)?.fit_to(experiment)?, true))
        }
        fitted => Ok((fitted.map_err(|cause| spec.named(cause))?, false)),
    }
}
