use std::sync::Arc;

use super::bands::{Bands, STEPS};
use super::heap::{Entry, Heap};
use super::interface::{Criterion, Place, Policy, Preemption, Stop, Turn};
use super::queues::{MOST_QUEUES, Queues};
use crate::error::Result;
use crate::forecast::{Horizon, SurvivalSource};
use crate::job::{Arrival, Slot, put};
use crate::options::{Options, one_of, yes_or_no};
use crate::time::{NEVER, Nanos, parse_or_off};

const MOST_RENEWALS: usize = 8;

pub struct GittinsOptions {
    pub max_wait: Option<Nanos>,
    /// For the ablation: false gives the queues a geometric ladder of quanta.
    pub fit_quanta: bool,
    /// For the ablation: false cuts each forecast down to its median.
    pub distribution: bool,
    /// It takes the histogram's forecasts, whatever other policies take.
    pub on_histogram: bool,
}

impl GittinsOptions {
    /// All but `max_wait` apply only where there are `forecasts`.
    pub fn parse(options: &Options, forecasts: bool) -> Result<Self> {
        options.allow_only(if forecasts {
            &["max_wait", "fit_quanta", "distribution", "predictor"]
        } else {
            &["max_wait"]
        })?;
        Ok(Self {
            max_wait: options.get("max_wait", parse_or_off)?.flatten(),
            fit_quanta: options.get("fit_quanta", yes_or_no)?.unwrap_or(true),
            distribution: options.get("distribution", yes_or_no)?.unwrap_or(true),
            on_histogram: options.get("predictor", |text| one_of(&[("histogram", ())], text))?.is_some(),
        })
    }
}

/// An MLFQ in which a job's queue follows its Gittins rank, up or down: `gittins` and `neural-mlfq`, by its source.
pub struct GittinsMlfq<O> {
    source: O,
    bands: Arc<Bands>,
    jobs: Vec<JobState>,
    /// One for each step of each band.
    queues: Queues<{ STEPS * MOST_QUEUES / 64 }>,
    running: usize,
    max_wait: Option<Nanos>,
    /// When each job could first be overdue. It may since have run, or finished.
    deadlines: Heap,
    /// These go before every queue, the earliest arrival first.
    overdue: Heap,
    arrivals: u64,
}

struct JobState {
    service: Nanos,
    step: usize,
    turn: Nanos,
    state: State,
    ticket: u64,
    /// The time that it may still wait, as of `since`.
    wait_left: Nanos,
    since: Nanos,
    has_deadline: bool,
}

#[derive(PartialEq)]
enum State {
    Queued,
    /// Running, blocked, finished, or among the overdue.
    Away,
}

impl<O: SurvivalSource> GittinsMlfq<O> {
    /// A job that has waited `max_wait` in all is overdue from then on.
    pub fn new(source: O, bands: Arc<Bands>, max_wait: Option<Nanos>) -> Self {
        let (deadlines, overdue) = Default::default();
        Self {
            source,
            bands,
            jobs: Vec::new(),
            queues: Queues::default(),
            running: 0,
            max_wait,
            deadlines,
            overdue,
            arrivals: 0,
        }
    }

    /// Ranks a job afresh, and says whether it dropped.
    fn rank(&mut self, slot: Slot) -> bool {
        let job = &mut self.jobs[slot];
        let before = job.step;
        (job.step, job.turn) = self.bands.place(self.source.of(slot), job.service);
        job.step > before
    }

    fn enqueue(&mut self, slot: Slot, at_head: bool, now: Nanos) {
        let job = &mut self.jobs[slot];
        if job.wait_left == 0 {
            return self.overdue.push(Entry::new(job.ticket, 0, slot));
        }
        (job.state, job.since) = (State::Queued, now);
        if self.max_wait.is_some() && !std::mem::replace(&mut job.has_deadline, true) {
            self.deadlines.push(Entry::new(now.saturating_add(job.wait_left), 0, slot));
        }
        if at_head { self.queues.push_front(job.step, slot) } else { self.queues.push_back(job.step, slot) }
    }

    fn leave_queue(&mut self, slot: Slot, now: Nanos) {
        let job = &mut self.jobs[slot];
        job.state = State::Away;
        job.wait_left = job.wait_left.saturating_sub(now - job.since);
    }

    /// While no other job runs, only an arrival or a wake-up changes the queues, and either ends the turn. So the turns
    /// that a job would get in a row need no events between them.
    fn slice(&self, slot: Slot) -> Nanos {
        let job = &self.jobs[slot];
        match self.queues.top() {
            _ if self.running > 1 => job.turn,
            Some(rival) => {
                let last_step = job.step.max(rival.saturating_sub(1));
                job.turn.max(self.bands.turns_within(self.source.of(slot), job.service, last_step))
            }
            None => NEVER,
        }
    }

    fn renew(&mut self, slot: Slot) -> bool {
        self.source.renew(slot, self.bands.rank_of(self.jobs[slot].step))
    }

    /// Moves a waiting job if its forecast has changed.
    fn reconsider(&mut self, slot: Slot) {
        let before = self.jobs[slot].step;
        if self.jobs[slot].state == State::Queued && self.renew(slot) {
            self.rank(slot);
            if self.jobs[slot].step != before {
                self.queues.remove(before, slot);
                self.queues.push_back(self.jobs[slot].step, slot);
            }
        }
    }
}

impl<O: SurvivalSource> Policy for GittinsMlfq<O> {
    type Sees = Arrival;

    fn preemption(&self) -> Preemption {
        Preemption::LastOfMany
    }

    fn standing(&self, slot: Slot, _from: Nanos, pick: u64) -> (u64, u64) {
        let job = &self.jobs[slot];
        if job.wait_left == 0 { (0, job.ticket) } else { (1 + job.step as u64, pick) }
    }

    fn horizon(&self) -> Horizon {
        Horizon::Job
    }

    fn ready_jobs(&self, _now: Nanos) -> Vec<(Slot, Criterion)> {
        let overdue = self.overdue.sorted().into_iter().map(|entry| (entry.slot(), Criterion::Overdue));
        overdue.chain(self.queues.iter().map(|(step, slot)| (slot, Criterion::Queue(step / STEPS)))).collect()
    }

    fn arrive(&mut self, slot: Slot, job: Arrival, now: Nanos) {
        // Drops the deadlines that passed while the machine was empty.
        self.on_timer(now);
        self.source.arrive(slot, job);
        // A deadline left by the slot's last job is no later than this job's, so it serves.
        let has_deadline = self.jobs.get(slot).is_some_and(|last| last.has_deadline);
        let (ticket, wait_left) = (self.arrivals, self.max_wait.unwrap_or(NEVER));
        let state =
            JobState { service: 0, step: 0, turn: 0, state: State::Away, ticket, wait_left, since: now, has_deadline };
        put(&mut self.jobs, slot, state);
        self.arrivals += 1;
        self.queues.make_room(slot);
        self.rank(slot);
        self.enqueue(slot, false, now);
    }

    /// A job that has not dropped keeps its place: sharing among equals only delays them all.
    fn wake(&mut self, slot: Slot, now: Nanos) {
        let dropped = self.rank(slot);
        self.source.pause(slot, self.jobs[slot].service);
        self.enqueue(slot, !dropped, now);
    }

    fn stop(&mut self, slot: Slot, why: Stop, used: Nanos, now: Nanos) {
        self.jobs[slot].service += used;
        self.running = self.running.saturating_sub(1);
        match why {
            Stop::Preempted | Stop::Expired => self.wake(slot, now),
            Stop::Blocked => {}
            Stop::Finished => {
                if let Some(sibling) = self.source.finish(slot, self.jobs[slot].service) {
                    self.reconsider(sibling);
                }
            }
        }
    }

    fn pick(&mut self, now: Nanos) -> Option<Turn> {
        if let Some(overdue) = self.overdue.pop() {
            self.running += 1;
            return Some(Turn { slot: overdue.slot(), slice: NEVER });
        }
        // A forecast is renewed just before a stale one would cost anything. The limit bounds a pick's cost.
        let mut renewals = 0..MOST_RENEWALS;
        loop {
            let (_, slot) = self.queues.pop()?;
            let has_rival = self.running > 0 || self.queues.top().is_some();
            if has_rival && renewals.next().is_some() && self.renew(slot) && self.rank(slot) {
                self.queues.push_back(self.jobs[slot].step, slot);
                continue;
            }
            self.leave_queue(slot, now);
            self.running += 1;
            return Some(Turn { slot, slice: self.slice(slot) });
        }
    }

    fn timer(&self) -> Nanos {
        self.deadlines.peek().map_or(NEVER, Entry::key)
    }

    fn on_timer(&mut self, now: Nanos) {
        while let Some(slot) = self.deadlines.peek().filter(|due| due.key() <= now).map(Entry::slot) {
            self.deadlines.pop();
            let job = &mut self.jobs[slot];
            let deadline = job.since.saturating_add(job.wait_left);
            job.has_deadline = job.state == State::Queued && deadline > now;
            if job.has_deadline {
                self.deadlines.push(Entry::new(deadline, 0, slot));
            } else if job.state == State::Queued {
                self.queues.remove(job.step, slot);
                self.leave_queue(slot, now);
                self.enqueue(slot, false, now);
            }
        }
    }

    fn quanta(&self) -> Option<Vec<Nanos>> {
        Some(self.bands.quanta().to_vec())
    }

    fn describe(&self, slot: Slot) -> Option<Place> {
        Some(Place { queue: self.jobs[slot].step / STEPS, ..Place::default() })
    }
}
