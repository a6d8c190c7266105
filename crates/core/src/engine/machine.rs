//! The emulated CPUs and devices, and the limit on what a replay may cost.

use crate::error::Error;
use crate::time::Nanos;

pub const MOST_CPUS: usize = 4096;
pub const EVENT_BUDGET: u64 = 1_000_000_000;

/// Who goes first when a quantum ends at the instant at which another job arrives or returns from I/O.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Ties {
    #[default]
    ExpiredFirst,
    ArrivalsFirst,
}

impl Ties {
    pub const NAMES: [(&str, Self); 2] =
        [("expired-first", Self::ExpiredFirst), ("arrivals-first", Self::ArrivalsFirst)];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }

    pub fn other(self) -> Self {
        Self::NAMES[1 - self as usize].1
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Machine {
    /// They share one queue.
    pub cpus: usize,
    /// Spent before a CPU runs another job than the one that it last held.
    pub switch_cost: Nanos,
    /// They share one queue. Without a number, any number of I/Os overlap.
    pub io_devices: Option<usize>,
    pub ties: Ties,
    pub event_budget: u64,
}

impl Default for Machine {
    fn default() -> Self {
        Self { cpus: 1, switch_cost: 0, io_devices: None, ties: Ties::default(), event_budget: EVENT_BUDGET }
    }
}

pub(super) fn over_budget(needs: &str, machine: Machine) -> Error {
    Error::Refused(format!(
        "it needs {needs} than the budget of {:.1e}; use longer quanta or a rarer boost (the defaults scale with the \
         jobs), or raise --max-events",
        machine.event_budget as f64
    ))
}

pub(super) fn out_of_time() -> Error {
    Error::Failed("the schedule runs past 584 years, the limit of the clock".to_owned())
}
