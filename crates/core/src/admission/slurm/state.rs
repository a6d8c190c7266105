//! All that the controller knows, and what a start or an end changes.

use super::advice::Advice;
use super::fair_share::{FairShare, Usage};
use super::limits::Holdings;
use super::occupancy::{Occupancy, Running};
use super::placement::Placement;
use super::queue::{Queue, Queued, Walk};
use super::resources::{Share, total};
use super::rules::{Class, Lane, Rules};
use super::shape::Shape;
use crate::time::Nanos;

/// A job as Slurm sees it.
#[derive(Debug, Clone, Copy)]
pub struct Submission {
    pub class: Class,
    /// Counts submissions. The tasks of an array share one.
    pub serial: u32,
    pub eligible: Nanos,
}

#[derive(Clone, Copy)]
pub struct Record {
    pub submission: Submission,
    /// `NEVER` until it starts.
    pub start: Nanos,
    pub advice: Advice,
}

pub struct State<'a> {
    pub rules: &'a Rules,
    /// By job.
    pub jobs: Vec<Record>,
    pub queue: Queue<'a>,
    pub occupancy: Occupancy,
    pub holdings: Holdings,
    pub placement: Placement,
    pub usage: Usage,
    pub fair_share: FairShare,
    /// The jobs that have started in this pass. They leave the queue when it is over.
    pub started: Vec<usize>,
    walk: Walk,
    /// When priorities were last worked out.
    prioritised: Option<Nanos>,
}

impl<'a> State<'a> {
    pub fn new(rules: &'a Rules, usage: Usage) -> Self {
        Self {
            rules,
            jobs: Vec::new(),
            queue: Queue::new(rules),
            occupancy: Occupancy::new(&rules.site.nodes),
            holdings: Holdings::new(rules.groups),
            placement: Placement::default(),
            usage,
            fair_share: FairShare::new(&rules.site.accounts),
            started: Vec::new(),
            walk: Walk::default(),
            prioritised: None,
        }
    }

    pub fn class(&self, job: usize) -> &Class {
        &self.jobs[job].submission.class
    }

    /// What backfilling takes a waiting job's length to be. Once it runs, its limit counts.
    pub fn planned_length(&self, job: usize) -> Nanos {
        self.jobs[job].advice.soft_limit.unwrap_or(self.class(job).limit)
    }

    pub fn lane_and_shape(&self, job: usize) -> (&'a Lane, &'a Shape) {
        let class = self.class(job);
        (&self.rules.lanes[class.lane], &self.rules.shapes[class.shape])
    }

    /// Begins a walk through the queue, by the priorities of `now`.
    pub fn begin_walk(&mut self, now: Nanos) {
        let priority = &self.rules.site.priority;
        let update = now - now % priority.period;
        if priority.is_multifactor && self.prioritised.replace(update) != Some(update) {
            self.queue.age(update);
            if priority.fair_share > 0.0 {
                self.usage.advance(update);
                self.fair_share.update(&self.usage, priority);
            }
        }
        self.queue.begin(&mut self.walk, &self.fair_share.factors);
    }

    pub fn next_in_walk(&mut self) -> Option<Queued> {
        self.queue.next(&mut self.walk, &self.fair_share.factors)
    }

    pub fn skip_lane(&mut self) {
        self.walk.skip_lane();
    }

    pub fn skip_array(&mut self) {
        self.queue.skip_array(&mut self.walk);
    }

    /// As opposed to waiting for a limit, or for the end of an outage.
    pub fn waits_for_nodes(&self, job: usize) -> bool {
        let ((lane, shape), up, nodes) = (self.lane_and_shape(job), &self.occupancy.up, &self.rules.site.nodes);
        let room = |node: usize| u64::from(shape.room(&nodes[node], nodes[node].capacity));
        self.holdings.allow(&lane.limits, self.class(job).holds)
            && (up.is_full() || shape.allowed.intersection(up).map(room).sum::<u64>() >= shape.units())
    }

    /// Whether a job that must wait may hold nodes back for itself.
    pub fn may_reserve(&self, queued: &Queued, now: Nanos) -> bool {
        let passes = &self.rules.site.passes;
        queued.priority >= passes.min_priority_to_reserve
            && now - self.jobs[queued.job].submission.eligible >= passes.min_age_to_reserve
    }

    pub fn start(&mut self, job: usize, shares: Vec<Share>, now: Nanos) {
        self.jobs[job].start = now;
        self.hold(job, shares, now);
        self.started.push(job);
    }

    pub fn hold(&mut self, job: usize, shares: Vec<Share>, now: Nanos) {
        self.account_for(job, &shares, true, now);
        self.occupancy.hold((self.expected_end(job), job), Running { shares, limit: self.class(job).limit });
    }

    fn expected_end(&self, job: usize) -> Nanos {
        self.jobs[job].start.saturating_add(self.class(job).limit)
    }

    pub fn finish(&mut self, job: usize, now: Nanos) {
        let shares = self.occupancy.release((self.expected_end(job), job));
        self.account_for(job, &shares, false, now);
    }

    fn account_for(&mut self, job: usize, shares: &[Share], starts: bool, now: Nanos) {
        let (lane, _) = self.lane_and_shape(job);
        self.holdings.change(&lane.limits, shares, starts);
        if self.rules.site.priority.fair_share > 0.0 {
            let billing = self.rules.billing(self.class(job), total(shares.iter().map(|share| share.held)));
            self.usage.change(lane.association, billing, starts, now);
        }
    }
}
