//! The emulated CPUs, and the limit on what a replay may cost.

use crate::error::Error;
use crate::time::Nanos;

pub const MOST_CPUS: usize = 4096;
pub const EVENT_BUDGET: u64 = 1_000_000_000;

#[derive(Debug, Clone, Copy)]
pub struct Machine {
    /// They share one queue.
    pub cpus: usize,
    /// Spent before a CPU runs another job than the one that it last held.
    pub switch_cost: Nanos,
    pub event_budget: u64,
}

impl Default for Machine {
    fn default() -> Self {
        Self { cpus: 1, switch_cost: 0, event_budget: EVENT_BUDGET }
    }
}

pub(super) fn over_budget(needs: &str, machine: Machine) -> Error {
    Error::Refused(format!(
        "it needs {needs} than the budget of {:.1e}; use longer quanta or a rarer boost (the defaults scale with the \
         jobs), or raise --max-events",
        machine.event_budget as f64
    ))
}
