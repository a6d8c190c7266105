//! Stands in for `event_loop.rs` on other systems than Linux.

use std::path::Path;

use turnaround_core::error::{Result, fail};
use turnaround_core::oracle::AnyPolicy;

use super::task::{Limits, Listener, RunRecord, Task};

pub fn check_system() -> Result<()> {
    fail!("`run` needs Linux, whose /proc tells a job's descendants; on Windows, use WSL")
}

pub fn run(_: AnyPolicy, _: &[Task], _: &Path, _: Limits, _: &mut dyn Listener) -> Result<RunRecord> {
    check_system().map(|()| unreachable!())
}
