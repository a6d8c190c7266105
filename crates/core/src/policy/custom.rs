//! Policies from outside the crate.

use std::time::Duration;

use super::interface::{Policy, Preemption, Stop, Turn};
use crate::forecast;
use crate::forecast::{Bursts, Distribution, Feed, Horizon, log_seconds};
use crate::job::{Arrival, Slot, put};
use crate::time::{Nanos, from_duration};

/// A policy of your own, for `Compare::add`.
///
/// It is never shown a true run time. Running jobs are handed back before each arrival and each return from I/O, so
/// it may always preempt; a job that it picks again keeps its CPU at no cost.
pub trait Scheduler {
    /// `job` wants a CPU: it has arrived, returned from I/O, or been handed back. `now` is on the trace's clock.
    fn ready(&mut self, job: Job, now: Duration);

    /// Gives up a ready job to run, for at most the given CPU time; [`Duration::MAX`] sets no limit.
    ///
    /// It must give one whenever it holds one, or the replay panics.
    fn pick(&mut self, now: Duration) -> Option<(Job, Duration)>;
}

/// An unfinished job. It cannot be copied, so a [`Scheduler`] can only run what it has been given.
#[derive(Debug)]
#[non_exhaustive]
pub struct Job {
    slot: Slot,
    forecast: forecast::Forecast,
    number: u64,
    served: Duration,
}

impl Job {
    /// Counts arrivals from 0.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// The CPU time that it has had.
    pub fn served(&self) -> Duration {
        self.served
    }

    /// The whole run time that the job stays under with this chance, between 0 and 1, as forecast on its arrival.
    pub fn quantile(&self, chance: f64) -> Duration {
        Duration::from_nanos(self.forecast.quantile(chance.clamp(1e-6, 1.0 - 1e-6) as f32))
    }

    /// The forecast chance that its whole run time is longer than `time`.
    pub fn outlasts(&self, time: Duration) -> f64 {
        self.forecast.outlasts(log_seconds(from_duration(time))).into()
    }
}

pub struct CustomPolicy<'a> {
    scheduler: Box<dyn Scheduler>,
    feed: Feed<'a>,
    /// By slot: the jobs that are running or blocked.
    away: Vec<Option<Job>>,
    arrivals: u64,
    ready: usize,
}

impl<'a> CustomPolicy<'a> {
    pub fn new(scheduler: Box<dyn Scheduler>, feed: Feed<'a>) -> Self {
        Self { scheduler, feed, away: Vec::new(), arrivals: 0, ready: 0 }
    }
}

impl Policy for CustomPolicy<'_> {
    type Sees = Arrival;

    fn preemption(&self) -> Preemption {
        Preemption::All
    }

    fn horizon(&self) -> Horizon {
        Horizon::Job
    }

    fn arrive(&mut self, slot: Slot, job: Arrival, now: Nanos) {
        put(
            &mut self.away,
            slot,
            Some(Job { slot, forecast: self.feed.arrive(slot, job), number: self.arrivals, served: Duration::ZERO }),
        );
        self.arrivals += 1;
        self.wake(slot, now);
    }

    fn wake(&mut self, slot: Slot, now: Nanos) {
        self.ready += 1;
        self.away[slot].take().into_iter().for_each(|job| self.scheduler.ready(job, Duration::from_nanos(now)));
    }

    fn stop(&mut self, slot: Slot, why: Stop, used: Nanos, now: Nanos) {
        let Some(job) = &mut self.away[slot] else { return };
        job.served += Duration::from_nanos(used);
        match why {
            Stop::Preempted | Stop::Expired => self.wake(slot, now),
            Stop::Blocked => {}
            Stop::Finished => self.feed.finished(slot, from_duration(job.served)),
        }
    }

    fn pick(&mut self, now: Nanos) -> Option<Turn> {
        self.ready = self.ready.checked_sub(1)?;
        let (job, slice) =
            self.scheduler.pick(Duration::from_nanos(now)).expect("a scheduler must pick while it holds a ready job");
        let slot = job.slot;
        self.away[slot] = Some(job);
        Some(Turn { slot, slice: from_duration(slice).max(1) })
    }
}
