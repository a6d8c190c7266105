//! Profiling: compile programs, run them at many input sizes, and record what each run took.

mod binaries;
mod blocking;
mod build;
mod fault;
mod growth;
mod history;
mod invocation;
mod load;
mod manifest;
#[cfg(unix)]
mod measure;
#[cfg(not(unix))]
#[path = "unsupported.rs"]
mod measure;
mod placeholders;
mod plan;
mod pro_log;
mod program;
mod session;
mod sizes;

pub use blocking::Io;
pub use growth::{Growth, Law, Steady};
pub use history::{Details, History, Past};
pub use load::load;
#[cfg(target_os = "linux")]
pub use measure::{cpu_time, reap};
pub use pro_log::Row;
pub use program::Overrides;
pub use session::{Findings, Outcome, Settings, run};
pub use sizes::Sizes;
