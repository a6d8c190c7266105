//! How much sooner would your jobs finish if the scheduler learned from their past?
//!
//! The crate is mainly the `turnaround` command. As a library it runs [`Compare`], to whose table you can add a
//! [`Scheduler`] of your own:
//!
//! ```no_run
#![doc = include_str!("../examples/own_policy.rs")]
//! ```
#![warn(missing_docs)]

mod admission;
mod cli;
mod elf;
mod engine;
mod error;
mod experiment;
mod files;
mod forecast;
mod job;
mod library;
mod metrics;
mod options;
mod oracle;
mod policy;
mod profile;
mod random;
mod report;
mod saved;
mod time;
mod trace;
mod train;
mod workload;

pub use cli::main as run_command_line;
pub use error::Error;
pub use library::{Compare, Table};
pub use policy::{Job, Scheduler};
