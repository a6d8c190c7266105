//! Where the emulator gets its jobs.

use super::job::Job;
use crate::time::{NEVER, Nanos};

/// Jobs in order of arrival, a batch at a time, so that files and generators share one compiled engine.
pub trait Source {
    /// Appends the next jobs; none at the end.
    fn refill(&mut self, batch: &mut Vec<Job>);
}

/// Small enough to stay in the first-level cache.
pub const BATCH: usize = 256;

impl Source for &[Job] {
    fn refill(&mut self, batch: &mut Vec<Job>) {
        let (next, rest) = self.split_at(self.len().min(BATCH));
        batch.extend_from_slice(next);
        *self = rest;
    }
}

/// A source's jobs, one at a time.
pub(super) struct Arrivals<'a> {
    source: &'a mut dyn Source,
    batch: Vec<Job>,
    taken: usize,
    /// `NEVER` after the last job.
    pub next_time: Nanos,
}

impl<'a> Arrivals<'a> {
    pub fn new(source: &'a mut dyn Source) -> Self {
        let mut arrivals = Self { source, batch: Vec::with_capacity(BATCH), taken: 0, next_time: NEVER };
        arrivals.refill();
        arrivals
    }

    pub fn has_more(&self) -> bool {
        !self.batch.is_empty()
    }

    #[inline(always)]
    pub fn peek(&self) -> &Job {
        &self.batch[self.taken]
    }

    #[inline(always)]
    pub fn advance(&mut self) {
        self.taken += 1;
        match self.batch.get(self.taken) {
            Some(job) => self.next_time = job.arrival,
            None => self.refill(),
        }
    }

    #[inline(never)]
    fn refill(&mut self) {
        self.batch.clear();
        self.source.refill(&mut self.batch);
        (self.taken, self.next_time) = (0, self.batch.first().map_or(NEVER, |job| job.arrival));
    }
}
