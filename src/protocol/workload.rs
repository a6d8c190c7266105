//! Jobs with the arrivals under which they are replayed.

use std::borrow::Cow;

use turnaround_core::engine::{BurstLists, Job, Jobs, Outcome, Tasks};
use turnaround_core::error::Result;

use crate::trace::Trace;
use crate::workload::{poisson_stream, stretch, tasks};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Arrivals {
    Recorded,
    /// To this load.
    Stretched(f64),
    AllAtOnce,
    /// Sets of this many, each ready at time 0 and replayed alone.
    Sets(usize),
    /// A stream at this load, drawn from the jobs.
    Poisson(f64),
}

impl Arrivals {
    pub fn choose(recorded: bool, load: Option<f64>, together: Option<usize>) -> Self {
        match (together, load) {
            (Some(size), _) => Self::Sets(size),
            (None, Some(load)) if recorded => Self::Stretched(load),
            (None, Some(load)) => Self::Poisson(load),
            (None, None) if recorded => Self::Recorded,
            (None, None) => Self::AllAtOnce,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Recorded => "recorded",
            Self::Stretched(_) => "stretched",
            Self::AllAtOnce => "all at once",
            Self::Sets(_) => "sets",
            Self::Poisson(_) => "poisson",
        }
    }

    /// A stream repeats its jobs and sets are replayed alone, so a predictor may learn from neither.
    pub fn allow_learning(self) -> bool {
        !matches!(self, Self::Sets(_) | Self::Poisson(_))
    }
}

pub struct Workload<'a> {
    pub jobs: Cow<'a, [Job]>,
    pub arrivals: Arrivals,
    lists: &'a BurstLists,
    pub tasks: Option<Tasks>,
}

impl<'a> Workload<'a> {
    pub fn new(jobs: Cow<'a, [Job]>, arrivals: Arrivals, cpus: usize, seed: u64) -> Result<Self> {
        let mut jobs = jobs;
        match arrivals {
            Arrivals::Recorded => {}
            Arrivals::AllAtOnce if jobs.iter().all(|job| job.arrival == jobs[0].arrival) => {}
            Arrivals::Stretched(load) => stretch(jobs.to_mut(), load, cpus)?,
            Arrivals::AllAtOnce | Arrivals::Sets(_) => jobs.to_mut().iter_mut().for_each(|job| job.arrival = 0),
            Arrivals::Poisson(load) => jobs = poisson_stream(&jobs, load, cpus, seed)?.into(),
        }
        Ok(Self { jobs, arrivals, lists: BurstLists::NONE, tasks: None })
    }

    /// Its jobs sleep as the trace says.
    pub fn with_sleeps(self, trace: &'a Trace, as_tasks: bool) -> Result<Self> {
        let tasks = as_tasks.then(|| tasks(trace, &self.jobs)).transpose()?;
        Ok(Self { lists: &trace.burst_lists, tasks, ..self })
    }

    pub fn latest(&self, most: usize) -> Workload<'_> {
        let start = self.jobs.len().saturating_sub(most);
        let tasks = self.tasks.as_ref().map(|tasks| tasks.from(start));
        Workload { jobs: self.jobs[start..].into(), tasks, ..*self }
    }

    /// The jobs that are replayed together: each set, or all.
    pub fn sets(&self) -> impl Iterator<Item = Jobs<'_>> {
        let sets = self.jobs.chunks(if let Arrivals::Sets(size) = self.arrivals { size } else { usize::MAX });
        sets.map(|all| Jobs { all, lists: self.lists, tasks: self.tasks.as_ref() })
    }

    pub fn replay(&self, replay: impl Fn(Jobs) -> Result<Outcome>) -> Result<Outcome> {
        let mut outcomes = self.sets().map(replay);
        let mut all = outcomes.next().transpose()?.unwrap_or_default();
        outcomes.try_for_each(|next| next.map(|next| all.append(next)))?;
        Ok(all)
    }
}
