//! A policy's decisions, each with the jobs that it chose from.

use rustc_hash::FxHashMap;
use turnaround_core::engine::{Event, Machine, Observer};
use turnaround_core::error::Result;
use turnaround_core::policy::{Criterion, Stop};
use turnaround_core::time::Nanos;

use super::slices;
use super::slices::Window;
use crate::protocol::cpu::fitted::FittedPolicy;
use crate::protocol::experiment::Experiment;

pub const MOST_DECISIONS: usize = 10_000;
/// In all decisions together, since each lists the whole queue.
const MOST_READY: usize = 1_000_000;

#[derive(Clone)]
pub struct Decision {
    pub time: Nanos,
    /// What has happened since the decision before.
    pub events: Vec<(Nanos, Event)>,
    pub ready: Vec<(usize, Criterion)>,
    pub job: usize,
    /// It was running until this instant, and had not reached the end of its slice.
    pub goes_on: bool,
}

impl Decision {
    pub fn criterion(&self) -> Option<Criterion> {
        self.ready.iter().find(|ready| ready.0 == self.job).map(|ready| ready.1)
    }

    /// The other jobs whose figure was as good as the chosen one's. A place in a queue is never a tie.
    pub fn equals(&self) -> impl Iterator<Item = usize> {
        use Criterion::{Order, Overdue, Queue, Tickets, Unassigned};
        let own = self.criterion().filter(|own| !matches!(own, Order | Queue(_) | Tickets(_) | Overdue | Unassigned));
        self.ready.iter().filter(move |&&(job, figure)| job != self.job && Some(figure) == own).map(|ready| ready.0)
    }

    /// The other jobs in the chosen one's queue that joined it at the same instant.
    pub fn joined_with(&self, all: &[Self]) -> Vec<usize> {
        let earlier =
            all.iter().take_while(|decision| decision.time <= self.time).flat_map(|decision| &decision.events);
        let joined = FxHashMap::from_iter(earlier.filter_map(|(time, event)| Some((joins(event)?, time))));
        let own = self.criterion().filter(|own| matches!(own, Criterion::Order | Criterion::Queue(_)));
        let rivals =
            self.ready.iter().filter(|&&(job, place)| job != self.job && Some(place) == own).map(|ready| ready.0);
        rivals.filter(|rival| joined.get(rival) == joined.get(&self.job)).collect()
    }
}

/// The job that the event puts at the tail of a queue.
pub fn joins(event: &Event) -> Option<usize> {
    match *event {
        Event::Arrived { job } | Event::Woke { job } | Event::Stopped { job, why: Stop::Expired, .. } => Some(job),
        Event::Stopped { .. } => None,
    }
}

pub struct Decisions {
    pub all: Vec<Decision>,
    /// There were more than the limits allow.
    pub is_cut: bool,
    window: Window,
    events: Vec<(Nanos, Event)>,
    handed_back: Vec<(Nanos, usize)>,
    listed: usize,
}

impl Observer for Decisions {
    fn see(&mut self, now: Nanos, event: Event) {
        match event {
            _ if !self.watches_picks(now) => {}
            Event::Stopped { job, why: Stop::Preempted, .. } => {
                self.handed_back.retain(|earlier| earlier.0 == now);
                self.handed_back.push((now, job));
            }
            _ => self.events.push((now, event)),
        }
    }

    fn watches_picks(&self, now: Nanos) -> bool {
        !self.is_cut && (self.window.from..self.window.to).contains(&now)
    }

    fn see_pick(&mut self, time: Nanos, job: usize, ready: Vec<(usize, Criterion)>) {
        self.is_cut = self.all.len() == MOST_DECISIONS || self.listed > MOST_READY;
        self.listed += ready.len();
        if !self.is_cut {
            let (events, goes_on) = (std::mem::take(&mut self.events), self.handed_back.contains(&(time, job)));
            self.all.push(Decision { time, events, ready, job, goes_on });
        }
    }
}

pub fn decisions(
    fitted: &FittedPolicy,
    experiment: &Experiment,
    machine: Machine,
    window: Window,
) -> Result<Decisions> {
    let (all, is_cut, events, handed_back, listed) = Default::default();
    let mut decisions = Decisions { all, is_cut, window, events, handed_back, listed };
    slices::watch(fitted, experiment, machine, &mut decisions)?;
    Ok(decisions)
}
