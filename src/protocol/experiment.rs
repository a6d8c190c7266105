//! One trace, split and made ready for replays. Whatever is fitted here sees the training jobs alone.

use std::borrow::Cow;
use std::sync::OnceLock;

use indicatif::ProgressBar;
use turnaround_core::engine::{Job, Machine};
use turnaround_core::error::{Error, Result};
use turnaround_core::forecast::{Feed, Model, Quantiles};
use turnaround_core::policy::{DefaultQuanta, Surroundings};
use turnaround_core::time::Nanos;

use super::doubt::{Conditions, Size};
use super::goal::{Goal, least_makespan};
use super::predictor::{Predictor, Supplied};
use super::split::{LEAST_JOBS, Split};
use super::tune::{Tuned, tune};
use super::workload::{Arrivals, Workload};
use crate::trace::{External, Trace};
use crate::train;
use crate::train::{Choice, TrainOptions};
use crate::workload::{mean_run, offered_load};

#[derive(Debug, Clone, Copy)]
pub struct Setup {
    pub machine: Machine,
    pub goal: Goal,
    pub load: Option<f64>,
    pub together: Option<usize>,
    /// Whether the bursts of a Linux trace follow one another.
    pub tasks: bool,
    pub holdout: f64,
    pub seed: u64,
    pub predictor: Choice,
}

impl Setup {
    /// One CPU, and arrivals as they are.
    pub fn new(holdout: f64, seed: u64) -> Self {
        Self {
            machine: Machine::default(),
            goal: Goal::Turnaround,
            load: None,
            together: None,
            tasks: false,
            holdout,
            seed,
            predictor: Choice::Best,
        }
    }

    pub fn train_options(&self) -> TrainOptions {
        TrainOptions::new(self.seed, self.predictor)
    }
}

pub struct Experiment<'a> {
    pub trace: &'a Trace,
    pub setup: Setup,
    pub split: Split<'a>,
    pub scored: Workload<'a>,
    /// Used in place of training a model.
    pub supplied: Option<Supplied<'a>>,
    pub train_options: TrainOptions,
    /// Of the training jobs, or of the trace when there are none.
    pub mean_run: f64,
    pub default_quanta: DefaultQuanta,
    /// Shows the training, if there is any.
    pub progress: ProgressBar,
    trained: OnceLock<Result<Model>>,
    predictor: OnceLock<Predictor>,
    histogram: OnceLock<Result<Predictor>>,
    tuned: OnceLock<Result<Tuned>>,
}

impl<'a> Experiment<'a> {
    pub fn new(trace: &'a Trace, setup: Setup, supplied: Option<Supplied<'a>>) -> Result<Self> {
        Self::with_split(trace, Split::new(trace, setup.holdout), setup, supplied)
    }

    pub fn with_split(
        trace: &'a Trace,
        split: Split<'a>,
        setup: Setup,
        supplied: Option<Supplied<'a>>,
    ) -> Result<Self> {
        let keeps_arrivals = trace.has_arrivals() && setup.goal != Goal::Makespan;
        let arrivals = Arrivals::choose(keeps_arrivals, setup.load, setup.together);
        let scored = Workload::new(split.scored.clone(), arrivals, setup.machine.cpus, setup.seed)?;
        let scored = scored.with_sleeps(trace, setup.tasks)?;
        let mean_run = mean_run(split.for_fitting().0);
        let (trained, predictor, histogram, tuned) = Default::default();
        Ok(Self {
            trace,
            setup,
            split,
            scored,
            supplied,
            train_options: setup.train_options(),
            mean_run,
            default_quanta: DefaultQuanta::ScaledTo(mean_run),
            progress: ProgressBar::hidden(),
            trained,
            predictor,
            histogram,
            tuned,
        })
    }

    /// `remedy` says how else a policy could get what it needs.
    pub fn training(&self, remedy: &str) -> Result<&[Job]> {
        match &self.split.why_whole {
            Some(why) => Err(Error::Refused(format!("it needs training jobs, but {why}; {remedy}"))),
            None => Ok(&self.split.training),
        }
    }

    /// The distribution of the training jobs, or else that of what was supplied.
    pub fn run_times(&self) -> Result<Quantiles> {
        match self.supplied {
            Some(supplied) if self.split.training.is_empty() => Ok(supplied.run_times()),
            _ => Ok(train::run_times(self.training(NEEDS_MODEL)?)),
        }
    }

    pub fn offered_load(&self) -> Option<f64> {
        offered_load(&self.scored.jobs, self.setup.machine.cpus)
    }

    /// Where the goal is the makespan, its lower bound. Sets follow one another.
    pub fn least_makespan(&self) -> Option<Nanos> {
        let of_sets = self.scored.sets().map(|set| least_makespan(set.all, self.setup.machine.cpus));
        (self.setup.goal == Goal::Makespan).then(|| of_sets.fold(0, Nanos::saturating_add))
    }

    pub fn conditions(&self) -> Conditions<'_> {
        let Machine { cpus, switch_cost, .. } = self.setup.machine;
        // A few jobs have no load to speak of, and tasks that wait for themselves cannot pile up.
        let load = self.offered_load().filter(|&load| !self.is_small() && (!self.setup.tasks || load < 1.0));
        Conditions { workload: &self.scored, load, switch_cost, machine: Size::Cpus(cpus) }
    }

    /// Whether the scored jobs are so few that each gets a row in the results.
    pub fn is_small(&self) -> bool {
        self.scored.jobs.len() < LEAST_JOBS && self.split.training.is_empty()
    }

    /// Other jobs of the trace, with arrivals of the same kind as the scored ones.
    pub fn workload<'b>(&'b self, jobs: Cow<'b, [Job]>, seed: u64) -> Result<Workload<'b>> {
        Workload::new(jobs, self.scored.arrivals, self.setup.machine.cpus, seed)?
            .with_sleeps(self.trace, self.setup.tasks)
    }

    pub fn surroundings(&self) -> Surroundings<'a> {
        let Setup { machine, seed, .. } = self.setup;
        Surroundings { quanta: self.default_quanta, declared: &self.trace.declared, cpus: machine.cpus, seed }
    }

    pub fn srpt_is_optimal(&self) -> bool {
        let machine = self.setup.machine;
        machine.cpus == 1 && machine.switch_cost == 0 && !self.setup.tasks && !self.scored.jobs.iter().any(Job::blocks)
    }

    pub fn tune_on(&self, jobs: &[Job]) -> Result<Tuned> {
        // Another seed, so that a drawn stream shares no arrivals with the scored one.
        tune(&self.workload(jobs.into(), !self.setup.seed)?, self.setup.machine)
    }

    pub fn tuned(&self) -> Result<&Tuned> {
        let search = || self.tune_on(self.training("save a table with `tune`, and give mlfq:table=FILE")?);
        self.tuned.get_or_init(search).as_ref().map_err(Error::clone)
    }

    /// The model that this experiment has had to train, if any.
    pub fn trained_model(&self) -> Option<&Model> {
        self.trained.get()?.as_ref().ok()
    }

    pub fn external(&self) -> Option<&'a External> {
        let Supplied::External(external) = self.supplied? else { return None };
        Some(external)
    }

    /// What was supplied, or else a model that is trained now.
    pub fn supply(&self) -> Result<Supplied<'_>> {
        if let Some(supplied) = self.supplied {
            return Ok(supplied);
        }
        let train = || train::train(self.trace, self.training(NEEDS_MODEL)?, self.train_options, &self.progress);
        self.trained.get_or_init(train).as_ref().map(Supplied::Model).map_err(Error::clone)
    }

    pub fn predictor(&self) -> Result<&Predictor> {
        let (supplied, run_times) = (self.supply()?, self.run_times()?);
        Ok(self.predictor.get_or_init(|| Predictor::new(supplied, run_times, self.trace, &self.split.training)))
    }

    /// The one that policies take, or else the histogram. That learns from the training jobs where there are any, since a
    /// model from elsewhere would give it bins that do not fit them.
    pub fn predictor_or_histogram(&self, on_histogram: bool) -> Result<&Predictor> {
        if !on_histogram || self.supplied.is_none() && self.train_options.predictor == Choice::Histogram {
            return self.predictor();
        }
        let learn = || {
            let training = self.training(if self.supplied.is_some() { NEEDS_HOLDOUT } else { NEEDS_MODEL });
            let model = match self.supplied {
                Some(Supplied::Model(model))
                    if training.is_err()
                        && let Some(simple) = model.without_network() =>
                {
                    simple
                }
                _ => {
                    let options = TrainOptions { predictor: Choice::Histogram, ..self.train_options };
                    train::train(self.trace, training?, options, &ProgressBar::hidden())?
                }
            };
            Ok(Predictor::new(Supplied::Model(&model), self.run_times()?, self.trace, &[]))
        };
        self.histogram.get_or_init(learn).as_ref().map_err(Error::clone)
    }

    /// Forecasts for the scored jobs. Clone it for each replay.
    pub fn feed(&self) -> Result<Feed<'_>> {
        self.feed_of(false)
    }

    pub fn feed_of(&self, on_histogram: bool) -> Result<Feed<'_>> {
        let learns = self.scored.arrivals.allow_learning();
        Ok(self.predictor_or_histogram(on_histogram)?.feed(self.trace, &self.split.scored, learns))
    }

    /// What was supplied, or has been trained.
    pub fn in_use(&self) -> Option<Supplied<'_>> {
        self.supplied.or(self.trained_model().map(Supplied::Model))
    }
}

pub const NEEDS_HOLDOUT: &str = "use --holdout 0.3 on 50 jobs or more";
const NEEDS_MODEL: &str = "give --model or --forecasts, or use --holdout 0.3 on 50 jobs or more";
