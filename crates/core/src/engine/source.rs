//! Where the emulator gets its jobs.

use super::job::Job;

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
