//! Stands in for `runner.rs` on other systems than Linux.

use std::sync::atomic::AtomicUsize;

use super::task::{Limits, Measured, Output, Tally, Task};
use crate::error::{Result, fail};
use crate::policy::Policy;

pub fn check_system() -> Result<()> {
    fail!("`run` needs Linux, whose /proc tells a job's descendants; on Windows, use WSL")
}

pub fn run(
    _: impl Policy,
    _: &[Task],
    _: Limits,
    _: &AtomicUsize,
    _: impl FnMut(usize, &Measured, Option<Output>),
) -> Result<Tally> {
    check_system().map(|()| unreachable!())
}
