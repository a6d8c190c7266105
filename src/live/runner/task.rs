//! What the runner is given, and what it measures.

use turnaround_core::job::Arrival;
use turnaround_core::time::Nanos;

pub struct Task<'a> {
    pub command: &'a str,
    /// From the start of the run.
    pub arrival: Nanos,
    pub known: Arrival,
}

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub cpus: usize,
    /// Of jobs that are started but unfinished.
    pub started: usize,
    /// On the time that a job spends running or blocked.
    pub timeout: Nanos,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Ending {
    Exited(i32),
    Signalled(String),
    TimedOut,
    NotStarted(String),
    OutputLost(String),
}

/// Times are from the start of the run.
#[derive(Debug, Clone)]
pub struct Measured {
    pub ending: Ending,
    pub start: Nanos,
    pub finish: Nanos,
    /// Its own and its descendants'; above zero.
    pub cpu: Nanos,
    /// The time in which it was not stopped.
    pub wall: Nanos,
    /// The time in which it was seen to be blocked, and in how many spells.
    pub blocked: Nanos,
    pub blocks: u64,
    pub peak_kib: Option<u64>,
}

/// A job's standard output and standard error.
pub type Output = [tempfile::SpooledTempFile; 2];

pub struct RunRecord {
    /// By task; `None` for one that an interruption cut off.
    pub jobs: Vec<Option<Measured>>,
    pub switches: u64,
    /// How often a job could not start because of the cap.
    pub held_back: usize,
    /// What this process itself has used, from its start.
    pub own_cpu: Nanos,
}
