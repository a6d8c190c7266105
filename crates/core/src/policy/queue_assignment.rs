//! One set of jobs divided among queues, with the quanta of Maste, Ragha and Marathe.

use std::ops::Range;

use crate::forecast::sets::{Member, QuantumQuery};
use crate::time::Nanos;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Rules {
    /// The most jobs in a set.
    pub set: usize,
    pub queues: usize,
    /// Whether a job's own priority, where it has one, replaces its place in the order of bursts.
    pub own_priorities: bool,
    /// Whether the "highest priority" of a queue is its least number.
    pub highest_is_least: bool,
}

impl Rules {
    pub const PAPER: Self =
        Self { set: crate::forecast::sets::SET, queues: 3, own_priorities: true, highest_is_least: false };
}

#[derive(Clone)]
pub struct QueueAssignment<'a> {
    pub set: &'a [Member],
    /// Top first, and none empty.
    pub queues: Vec<Range<usize>>,
    pub quanta: Vec<Nanos>,
}

impl<'a> QueueAssignment<'a> {
    /// `set` is sorted by burst. Where it does not divide evenly, the top queues get one job more.
    pub fn new(set: &'a [Member], rules: Rules) -> Self {
        let count = rules.queues.min(set.len());
        let start = |queue: usize| queue * (set.len() / count) + queue.min(set.len() % count);
        let queues: Vec<Range<usize>> = (0..count).map(|queue| start(queue)..start(queue + 1)).collect();
        let quantum = |jobs: &Range<usize>| {
            let span = [jobs.start, jobs.start + jobs.len() / 2, jobs.end - 1]
                .map(|job| set[job].burst as f64)
                .iter()
                .sum::<f64>()
                / 3.0;
            let priorities =
                jobs.clone().map(|job| set[job].priority.filter(|_| rules.own_priorities).unwrap_or(job as f64 + 1.0));
            let mean = priorities.clone().sum::<f64>() / jobs.len() as f64;
            let highest = priorities.fold(f64::NAN, if rules.highest_is_least { f64::min } else { f64::max });
            ((span * set.len() as f64 / (mean * highest)).round() as Nanos).max(1)
        };
        Self { set, quanta: queues.iter().map(quantum).collect(), queues }
    }

    /// On one CPU without I/O, if the jobs took `bursts`.
    pub fn mean_turnaround(&self, bursts: impl Fn(usize) -> Nanos) -> f64 {
        let (mut clock, mut total, mut left) = (0.0, 0.0, Vec::new());
        for (queue, (jobs, &quantum)) in self.queues.iter().zip(&self.quanta).enumerate() {
            left.splice(0..0, jobs.clone().map(&bursts));
            if queue + 1 == self.queues.len() {
                break;
            }
            left.retain_mut(|left| {
                let used = quantum.min(*left);
                (clock, *left) = (clock + used as f64, *left - used);
                total += if *left == 0 { clock } else { 0.0 };
                *left > 0
            });
        }
        // Round robin: before a job ends, those ahead of it have had as many turns, and those behind it one fewer.
        let quantum = self.quanta[self.quanta.len() - 1];
        for (place, own) in left.iter().enumerate() {
            let turns = own.div_ceil(quantum);
            let served = |(other, left): (usize, &Nanos)| {
                *left.min(&quantum.saturating_mul(turns.saturating_sub(u64::from(other > place)))) as f64
            };
            total += clock + left.iter().enumerate().map(served).sum::<f64>();
        }
        total / self.set.len() as f64
    }

    /// Asks for each queue's quantum in turn, and keeps an answer unless it raises the turnaround of the set's bursts.
    pub fn search(&mut self, mut propose: impl FnMut(&Self, &QuantumQuery) -> Nanos) {
        let mut least = self.mean_turnaround(|job| self.set[job].burst);
        for queue in 0..self.queues.len() {
            let longest = self.set[self.queues[queue].end - 1].burst;
            let query = QuantumQuery { set: self.set, quanta: &self.quanta, queue, longest, mean_turnaround: least };
            let proposal = propose(self, &query).max(1);
            let old = std::mem::replace(&mut self.quanta[queue], proposal);
            match self.mean_turnaround(|job| self.set[job].burst) {
                new if new <= least => least = new,
                _ => self.quanta[queue] = old,
            }
        }
    }
}
