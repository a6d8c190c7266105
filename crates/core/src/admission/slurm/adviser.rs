//! The adviser in a replay. As the live one does, it sees the queue only once in each round.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use rustc_hash::FxHashMap;

use super::advice::{Advice, Policy, Trust};
use super::controller::Controller;
use super::state::Submission;
use crate::forecast::{Bursts, Distribution, Feed, Forecast};
use crate::job::{Arrival, Slot};
use crate::time::{NEVER, Nanos, SECOND};

/// The usual time from one round to the next.
pub const ROUND: Nanos = 30 * SECOND;
/// When a job ends, this many waiting jobs like it are forecast again.
const RENEWED: usize = 64;

struct Unfinished {
    submission: Submission,
    cpus: u32,
    /// With its slot in the feed, and what it declared.
    forecast: Option<(Forecast, Slot, u32)>,
    /// When its age next changes its advice.
    next_step: Nanos,
}

pub struct Adviser<'a> {
    policy: Policy,
    feed: Option<Feed<'a>>,
    trust: Trust,
    /// When it is switched on. Jobs that wait then get the greatest factor, so that no gain comes from starving them.
    from: Nanos,
    jobs: FxHashMap<usize, Unfinished>,
    /// Those that have a forecast, by what they declare.
    waiting: BTreeSet<(u32, usize)>,
    /// All that wait, which is in the order of their age.
    oldest: BTreeSet<usize>,
    is_overdue: bool,
    /// When to look at a job.
    due: BinaryHeap<Reverse<(Nanos, usize)>>,
    free_slots: Vec<Slot>,
    slots: usize,
}

impl<'a> Adviser<'a> {
    pub fn new(policy: Policy, feed: Option<Feed<'a>>, from: Nanos) -> Self {
        let (trust, jobs, waiting, oldest, is_overdue, due, free_slots) = Default::default();
        Self { policy, feed, trust, from, jobs, waiting, oldest, is_overdue, due, free_slots, slots: 0 }
    }

    fn look_at(&mut self, job: usize, time: Nanos) {
        self.due.push(Reverse((time.max(self.from).checked_next_multiple_of(ROUND).unwrap_or(NEVER), job)));
    }

    pub fn submit(&mut self, job: usize, submission: Submission, cpus: u32, known: Option<Arrival>, now: Nanos) {
        let forecast = self.feed.as_mut().zip(known).map(|(feed, known)| {
            let slot = self.free_slots.pop().unwrap_or_else(|| {
                self.slots += 1;
                self.slots - 1
            });
            self.waiting.insert((known.declared, job));
            (feed.arrive(slot, known), slot, known.declared)
        });
        self.jobs.insert(job, Unfinished { submission, cpus, forecast, next_step: 0 });
        self.oldest.insert(job);
        // It cannot see a job in the instant of its submission.
        self.look_at(job, now + 1);
    }

    /// It starts, or is cancelled.
    pub fn stop_waiting(&mut self, job: usize, now: Nanos) {
        if self.oldest.remove(&job) && self.is_overdue {
            self.look_at(job, now + 1);
        }
        if let Some(Unfinished { forecast: Some((.., declared)), .. }) = self.jobs.get(&job) {
            self.waiting.remove(&(*declared, job));
        }
    }

    pub fn finish(&mut self, job: usize, run: Nanos, now: Nanos) {
        let Some((job, feed)) = self.jobs.remove(&job).zip(self.feed.as_mut()) else { return };
        let Some((forecast, slot, declared)) = job.forecast else { return };
        self.trust.record(forecast.quantile(0.5), job.submission.class.limit, run);
        feed.finished(slot, run);
        self.free_slots.push(slot);
        let alike = self.waiting.range((declared, 0)..(declared, usize::MAX)).take(RENEWED);
        for job in Vec::from_iter(alike.map(|&(_, job)| job)) {
            self.look_at(job, now + 1);
        }
    }

    pub fn next_round(&self) -> Nanos {
        self.due.peek().map_or(NEVER, |due| due.0.0)
    }

    pub fn round(&mut self, controller: &mut Controller, now: Nanos) {
        if self.next_round() > now {
            return;
        }
        let mut overdue = self
            .oldest
            .iter()
            .take_while(|job| now - self.jobs[job].submission.eligible >= self.policy.overdue_after());
        let is_overdue = overdue.any(|&job| controller.waits_for_nodes(job));
        if std::mem::replace(&mut self.is_overdue, is_overdue) != is_overdue {
            self.due.extend(self.oldest.iter().map(|&job| Reverse((now, job))));
        }
        // Slurm keeps the waiting tasks of an array in one record, so they get one advice.
        let mut last: Option<((u32, Nanos), Advice)> = None;
        while let Some(&Reverse((_, index))) = self.due.peek().filter(|due| due.0.0 <= now) {
            self.due.pop();
            let Some(job) = self.jobs.get_mut(&index).filter(|_| controller.is_waiting(index)) else { continue };
            if let Some(((forecast, slot, _), feed)) = job.forecast.as_mut().zip(self.feed.as_ref()) {
                feed.again(*slot).into_iter().for_each(|again| *forecast = again);
            }
            let Submission { class, serial, eligible } = job.submission;
            let (rule, lengths) =
                self.policy.judge(job.forecast.as_ref().map(|known| &known.0), class.limit, &self.trust, is_overdue);
            let advice = match last {
                _ if eligible < self.from => Advice { site_factor: rule.points, soft_limit: None },
                Some((array, advice)) if array == (serial, eligible) => advice,
                _ => rule.advise(lengths, job.cpus, now - eligible),
            };
            last = Some(((serial, eligible), advice));
            controller.advise(index, advice, now);
            if job.next_step <= now {
                job.next_step = rule.next_step(now - eligible).map_or(NEVER, |wait| eligible.saturating_add(wait));
                let next_step = job.next_step;
                self.look_at(index, next_step);
            }
        }
    }
}
