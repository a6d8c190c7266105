//! What the runner is given, and what it measures.

use std::time::SystemTime;

use turnaround_core::job::Arrival;
use turnaround_core::time::{MICROSECOND, Nanos};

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
    /// A job keeps its CPU until it ends, even while it blocks. The policy then hears of wall times.
    pub runs_to_end: bool,
    /// On the time that a job spends running or blocked.
    pub timeout: Nanos,
    /// How often a job that fails is started again.
    pub retries: u32,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Ending {
    Exited(i32),
    /// With the signal's number and name.
    Signalled(i32, String),
    TimedOut,
    NotStarted(String),
    OutputLost(String),
}

/// Of a job's last try. `start` and `finish` are from the start of the run, less its pauses.
#[derive(Debug, Clone)]
pub struct Measured {
    pub ending: Ending,
    pub began: SystemTime,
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

impl Measured {
    pub fn not_started(cause: &std::io::Error, now: Nanos) -> Self {
        let (ending, began) = (Ending::NotStarted(cause.to_string()), SystemTime::now());
        let (cpu, wall) = (MICROSECOND, MICROSECOND);
        Self { ending, began, start: now, finish: now, cpu, wall, blocked: 0, blocks: 0, peak_kib: None }
    }

    pub fn has_succeeded(&self) -> bool {
        self.ending == Ending::Exited(0)
    }
}

/// A job's standard output and standard error.
pub type Output = [tempfile::SpooledTempFile; 2];

/// How the run goes on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Course {
    GoOn,
    /// No job starts, and those that have started go on to their ends.
    HaltSoon,
    HaltNow,
}

/// Hears what becomes of the jobs. The runner waits for it, so it must never wait for a reader.
pub trait Listener {
    fn ended(&mut self, task: usize, measured: &Measured, output: Option<Output>) -> Course;

    /// How many jobs' outputs wait for their reader.
    fn backlog(&self) -> usize;

    /// Told about twice a second.
    fn progress(&mut self, _now: Nanos, _started: &[Progress]) {}
}

/// Of a job that has started.
pub struct Progress {
    pub task: usize,
    pub wall: Nanos,
    pub is_stopped: bool,
}

#[derive(Default)]
pub struct RunRecord {
    /// By task; `None` for one that a halt or an interruption cut off.
    pub jobs: Vec<Option<Measured>>,
    pub switches: u64,
    /// How often a job could not start because of the cap.
    pub held_back: usize,
    /// What this process itself has used, from its start.
    pub own_cpu: Nanos,
    pub was_interrupted: bool,
    /// The most jobs that could exist at once, if files or processes were too few for more.
    pub ran_short_at: Option<usize>,
}
