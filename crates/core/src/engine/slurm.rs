//! The emulator of a Slurm cluster.
//!
//! At one instant, in this order: outages begin and end, jobs end or are cancelled, jobs are submitted, the
//! adviser makes its round, and the controller makes the passes that are due.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::admission::slurm::advice::Advice;
use crate::admission::slurm::resources::NodeSet;
use crate::admission::slurm::{Adviser, Controller, Rules, Submission, Usage};
use crate::job::Arrival;
use crate::time::{NEVER, Nanos};

#[derive(Debug, Clone, Copy)]
pub struct SlurmJob {
    pub submission: Submission,
    /// A job that never ran has 0, and so leaves as soon as it could start.
    pub run: Nanos,
    /// If it still waits then, it leaves.
    pub cancelled: Nanos,
    pub soft_limit: Option<Nanos>,
    /// For an adviser that forecasts it.
    pub known: Option<Arrival>,
}

impl SlurmJob {
    pub fn new(submission: Submission, run: Nanos) -> Self {
        Self { submission, run, cancelled: NEVER, soft_limit: None, known: None }
    }
}

/// No job starts on its nodes meanwhile. The controller does not know of it beforehand.
#[derive(Debug, Clone)]
pub struct Outage {
    pub from: Nanos,
    pub to: Nanos,
    pub nodes: NodeSet,
}

pub struct SlurmEmulator<'a> {
    pub controller: Controller<'a>,
    pub adviser: Option<Adviser<'a>>,
    rules: &'a Rules,
    /// By job, in the order of resuming and submitting; `NEVER` until it starts.
    pub starts: Vec<Nanos>,
    runs: Vec<Nanos>,
    /// The time, the job, and whether that is its end or its cancellation.
    departures: BinaryHeap<Reverse<(Nanos, usize, bool)>>,
    /// The latest first: the time, whether the nodes go down, and the nodes.
    changes: Vec<(Nanos, bool, &'a NodeSet)>,
    now: Nanos,
}

impl<'a> SlurmEmulator<'a> {
    /// An empty machine on which nobody has run anything.
    pub fn new(rules: &'a Rules, outages: &'a [Outage]) -> Self {
        Self::at(0, rules, outages, Usage::new(&rules.site.accounts, &rules.site.priority))
    }

    /// An empty machine at a later time.
    pub fn at(now: Nanos, rules: &'a Rules, outages: &'a [Outage], usage: Usage) -> Self {
        let to_come = outages.iter().filter(|outage| outage.to > outage.from.max(now));
        let edges =
            |outage: &'a Outage| [(outage.from.max(now), true, &outage.nodes), (outage.to, false, &outage.nodes)];
        let mut changes = Vec::from_iter(to_come.flat_map(edges));
        changes.sort_by_key(|&(time, ..)| Reverse(time));
        let (starts, runs, departures) = Default::default();
        Self { controller: Controller::new(rules, usage), adviser: None, rules, starts, runs, departures, changes, now }
    }

    /// Adds a job that has run since `start`, on `nodes` if those are known.
    pub fn resume(&mut self, job: &SlurmJob, start: Nanos, nodes: Option<&NodeSet>) {
        self.controller.resume(job.submission, start, nodes, self.now);
        self.departures.push(Reverse((start.saturating_add(job.run).max(self.now), self.starts.len(), true)));
        self.starts.push(start);
        self.runs.push(job.run);
    }

    /// Goes on until all `jobs` have come and no job waits, or until `is_done` says so after an instant. The jobs are
    /// in the order in which they become eligible, and some may have done so already.
    pub fn run(&mut self, jobs: impl IntoIterator<Item = SlurmJob>, mut is_done: impl FnMut(&Self, Nanos) -> bool) {
        let (mut jobs, mut started) = (jobs.into_iter().peekable(), Vec::new());
        while jobs.peek().is_some() || self.controller.waiting() > 0 {
            let events = [
                jobs.peek().map(|job| job.submission.eligible),
                self.departures.peek().map(|departure| departure.0.0),
                self.changes.last().map(|change| change.0),
                self.adviser.as_ref().map(Adviser::next_round),
            ];
            let now = events.into_iter().flatten().fold(self.controller.next_pass(), Nanos::min).max(self.now);
            if now == NEVER {
                return;
            }
            self.now = now;
            while let Some((_, is_down, nodes)) = self.changes.pop_if(|change| change.0 <= now) {
                self.controller.set_down(nodes, is_down, now);
            }
            while let Some(&Reverse((_, job, has_run))) = self.departures.peek().filter(|next| next.0.0 <= now) {
                self.departures.pop();
                if has_run {
                    self.controller.finish(job, now)
                } else {
                    self.controller.cancel(job, now)
                }
                match &mut self.adviser {
                    Some(adviser) if has_run => adviser.finish(job, self.runs[job], now),
                    Some(adviser) => adviser.stop_waiting(job, now),
                    None => {}
                }
            }
            while let Some(job) = jobs.next_if(|job| job.submission.eligible <= now) {
                self.controller.submit(job.submission, now);
                self.controller.advise(self.starts.len(), Advice { site_factor: 0, soft_limit: job.soft_limit }, now);
                if let Some(adviser) = &mut self.adviser {
                    let cpus = self.rules.shapes[job.submission.class.shape].cpus;
                    adviser.submit(self.starts.len(), job.submission, cpus, job.known, now);
                }
                self.departures.extend((job.cancelled != NEVER).then_some(Reverse((
                    job.cancelled,
                    self.starts.len(),
                    false,
                ))));
                self.starts.push(NEVER);
                self.runs.push(job.run);
            }
            self.adviser.iter_mut().for_each(|adviser| adviser.round(&mut self.controller, now));
            if self.controller.next_pass() <= now {
                self.controller.pass(now, &mut started);
            }
            for job in started.drain(..) {
                self.starts[job] = now;
                self.adviser.iter_mut().for_each(|adviser| adviser.stop_waiting(job, now));
                self.departures.push(Reverse((now.saturating_add(self.runs[job]), job, true)));
            }
            if is_done(self, now) {
                return;
            }
        }
    }
}
