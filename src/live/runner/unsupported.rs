//! Stands in for `event_loop.rs` on other systems than Linux.

use std::sync::atomic::AtomicUsize;

use turnaround_core::error::{Result, fail};
use turnaround_core::policy::Policy;

use super::task::{Limits, Measured, Output, RunRecord, Task};

pub fn check_system() -> Result<()> {
    fail!("`run` needs Linux, whose /proc tells a job's descendants; on Windows, use WSL")
}

pub fn run(
    _: impl Policy,
    _: &[Task],
    _: Limits,
    _: &AtomicUsize,
    _: impl FnMut(usize, &Measured, Option<Output>),
) -> Result<RunRecord> {
    check_system().map(|()| unreachable!())
}
