//! A job with its true run time, which no policy can name.

use crate::job::Arrival;
use crate::time::{NEVER, Nanos};

/// It stays small because ten million must fit in memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Job {
    pub arrival: Nanos,
    /// CPU time; above zero unless the trace was read for forecasting only.
    pub run: Nanos,
    /// CPU time between two I/Os; 0 for a job that never blocks, or else [`Job::LISTED`].
    pub io_every: Nanos,
    /// The length of each I/O; of all together if its bursts are listed.
    pub io: Nanos,
    pub known: Arrival,
}

impl Job {
    /// Its bursts are in the trace's [`super::BurstLists`].
    pub const LISTED: Nanos = NEVER;

    /// A job that declares nothing and never blocks.
    pub fn plain(row: u32, arrival: Nanos, run: Nanos) -> Self {
        let known = Arrival { submitted: arrival, row, declared: 0 };
        Self { arrival, run, io_every: 0, io: 0, known }
    }

    pub fn lists_bursts(&self) -> bool {
        self.io_every == Self::LISTED
    }

    pub fn blocks(&self) -> bool {
        self.lists_bursts() || self.io_count() > 0
    }

    /// How often it blocks, unless its bursts are listed. No I/O follows the last burst.
    pub fn io_count(&self) -> u64 {
        self.run.saturating_sub(1).checked_div(self.io_every).unwrap_or(0)
    }

    /// Of all its I/Os together.
    pub fn io_time(&self) -> Nanos {
        if self.lists_bursts() { self.io } else { self.io_count().saturating_mul(self.io) }
    }

    /// The same job where it keeps its CPU during its I/O.
    pub fn holding_cpu(self) -> Self {
        Self { run: self.service(), io_every: 0, io: 0, ..self }
    }

    /// Running or blocked: how long it takes if it never waits.
    pub fn service(&self) -> Nanos {
        self.run.saturating_add(self.io_time())
    }
}
