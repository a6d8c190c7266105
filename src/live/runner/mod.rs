//! Starting, stopping and measuring real processes as a policy says.

// Only the runner reads or builds parts of these types.
#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

#[cfg(target_os = "linux")]
mod capture;
#[cfg(target_os = "linux")]
mod dispatcher;
#[cfg(target_os = "linux")]
mod event_loop;
#[cfg(not(target_os = "linux"))]
#[path = "unsupported.rs"]
mod event_loop;
#[cfg(target_os = "linux")]
mod orphans;
#[cfg(target_os = "linux")]
mod pace;
#[cfg(target_os = "linux")]
mod process;
#[cfg(target_os = "linux")]
mod room;
#[cfg(target_os = "linux")]
mod signals;
#[cfg(target_os = "linux")]
mod spawn;
#[cfg(target_os = "linux")]
mod started;
mod task;
#[cfg(target_os = "linux")]
mod tree;
#[cfg(target_os = "linux")]
mod watchdog;

pub use event_loop::{check_system, run};
pub use task::{Course, Ending, Limits, Listener, Measured, Output, Progress, RunRecord, Task};
