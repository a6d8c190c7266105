//! The unfinished jobs of a replay: how far each has come, and what it adds to the outcome.

use super::job::Job;
use super::jobs::Jobs;
use super::outcome::Outcome;
use crate::job::{Slot, put};
use crate::time::{NEVER, Nanos};

/// An unfinished job.
pub struct Live {
    /// CPU time until it blocks or finishes.
    pub burst_left: Nanos,
    first_work: Nanos,
    arrival: Nanos,
    run: Nanos,
    /// Its place among the jobs of the replay.
    pub number: u32,
    /// What a CPU knows it by, which stays the same through a task.
    pub identity: u32,
    pub last_cpu: u32,
    /// Whether it sleeps at all. Only then has it a [`Progress`].
    pub sleeps: bool,
}

/// Of a job that sleeps.
#[derive(Clone, Copy)]
struct Progress {
    job: Job,
    /// CPU time that follows this burst.
    after_burst: Nanos,
    /// In the burst lists, if it is there: the place of its next I/O.
    next_io: Option<usize>,
    blocked: Nanos,
}

/// What follows a burst.
pub enum Sequel {
    /// An I/O of the same job, at a fixed period.
    Periodic(Nanos),
    /// An I/O of the same job, from its list.
    Listed(Nanos),
    /// A sleep, and then this job of the same task.
    Job(u32, Nanos),
    End,
}

pub struct Ledger<'a> {
    stored: Jobs<'a>,
    pub live: Vec<Live>,
    progress: Vec<Option<Progress>>,
    free_slots: Vec<Slot>,
    arrived: u32,
    pub outcome: Outcome,
}

impl<'a> Ledger<'a> {
    pub fn new(stored: Jobs<'a>, outcome: Outcome) -> Self {
        Self { stored, live: Vec::new(), progress: Vec::new(), free_slots: Vec::new(), arrived: 0, outcome }
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.free_slots.len() == self.live.len()
    }

    /// Gives a slot to the next job from the source.
    #[inline(always)]
    pub fn admit(&mut self, job: &Job, now: Nanos) -> Slot {
        let slot = self.free_slots.pop().unwrap_or(self.live.len());
        let (number, run) = (self.arrived, job.run);
        self.arrived += 1;
        let sleeps = job.io_every != 0 || self.stored.tasks.is_some();
        let live = Live {
            burst_left: run,
            first_work: NEVER,
            arrival: now,
            run,
            number,
            identity: number,
            last_cpu: 0,
            sleeps,
        };
        put(&mut self.live, slot, live);
        if sleeps {
            self.live[slot].number = self.stored.tasks.map_or(number, |tasks| tasks.firsts[number as usize]);
            self.begin(slot, *job);
        }
        slot
    }

    #[inline(never)]
    fn begin(&mut self, slot: Slot, job: Job) {
        let first_listed = self.stored.lists.places(&job).next();
        let periodic = if job.io_every == 0 { job.run } else { job.io_every.min(job.run) };
        let burst = first_listed.map_or(periodic, |place| self.stored.lists.time(place));
        self.live[slot].burst_left = burst;
        self.progress.resize(self.progress.len().max(slot + 1), None);
        let next_io = first_listed.map(|place| place + 1);
        self.progress[slot] = Some(Progress { job, after_burst: job.run - burst, next_io, blocked: 0 });
    }

    #[inline]
    fn progress(&mut self, slot: Slot) -> &mut Progress {
        self.progress[slot].as_mut().expect("the job sleeps")
    }

    /// Of a job that sleeps.
    #[inline]
    pub fn job(&mut self, slot: Slot) -> &Job {
        &self.progress(slot).job
    }

    /// For a job that sleeps, and has ended a burst. If the job goes on, its next burst is made ready.
    #[inline]
    pub fn sequel(&mut self, slot: Slot) -> Sequel {
        let (Jobs { lists, tasks, .. }, number) = (self.stored, self.live[slot].number);
        let progress = self.progress(slot);
        if progress.after_burst == 0 {
            let next = tasks.and_then(|tasks| tasks.next[number as usize]);
            return next.map_or(Sequel::End, |(next, sleep)| Sequel::Job(next, sleep));
        }
        let (sequel, burst) = match progress.next_io {
            Some(place) => (Sequel::Listed(lists.time(place)), lists.time(place + 1)),
            None => (Sequel::Periodic(progress.job.io), progress.job.io_every.min(progress.after_burst)),
        };
        progress.next_io = progress.next_io.map(|place| place + 2);
        progress.after_burst -= burst;
        self.live[slot].burst_left = burst;
        sequel
    }

    #[inline]
    pub fn add_blocked(&mut self, slot: Slot, time: Nanos) {
        self.progress(slot).blocked += time;
        self.outcome.total_service += u128::from(time);
    }

    /// The job `number` takes over its task's slot.
    pub fn follow(&mut self, slot: Slot, number: u32, arrival: Nanos) {
        let (job, live) = (self.stored.all[number as usize], &mut self.live[slot]);
        (live.number, live.arrival, live.run, live.first_work) = (number, arrival, job.run, NEVER);
        self.begin(slot, job);
    }

    /// Whether a job of a task has yet to begin.
    #[inline]
    pub fn is_new(&self, slot: Slot) -> bool {
        self.live[slot].first_work == NEVER
    }

    /// Returns the work that a job has done since `from`, which is none while its switch lasts.
    #[inline(always)]
    pub fn charge(&mut self, slot: Slot, from: Nanos, now: Nanos) -> Nanos {
        let (job, used) = (&mut self.live[slot], now.saturating_sub(from));
        let first_work = job.first_work.min(if used > 0 { from } else { NEVER });
        (job.burst_left, job.first_work) = (job.burst_left - used, first_work);
        used
    }

    #[inline(always)]
    pub fn record(&mut self, slot: Slot, now: Nanos) {
        let job = &self.live[slot];
        let response = job.first_work - job.arrival;
        self.outcome.makespan = now;
        if self.outcome.add(job.number as usize, job.run, now - job.arrival, response) {
            self.record_details(slot, response);
        }
    }

    #[inline(never)]
    fn record_details(&mut self, slot: Slot, response: Nanos) {
        let blocked = if self.live[slot].sleeps { self.progress(slot).blocked } else { 0 };
        let job = &self.live[slot];
        self.outcome.add_details(job.number as usize, job.arrival, response, job.run + blocked);
    }

    #[inline(always)]
    pub fn release(&mut self, slot: Slot) {
        self.free_slots.push(slot);
    }
}
