//! How much sooner would your jobs finish if the scheduler learned from their past?
//!
//! The crate is mainly the `turnaround` command. As a library it runs [`Compare`], to whose table you can add a
//! [`Scheduler`] of your own:
//!
//! ```no_run
#![doc = include_str!("../examples/own_policy.rs")]
//! ```
//!
//! A program that sees jobs come and go can own a [`Forecaster`]:
//!
//! ```no_run
#![doc = include_str!("../examples/own_forecaster.rs")]
//! ```
#![warn(missing_docs)]
// `println!` and its kin panic on a full disk, and escape nothing. Use `report::terminal`.
#![warn(clippy::print_stdout, clippy::print_stderr)]

mod analysis;
mod catalog;
mod cli;
mod elf;
mod files;
mod interrupt;
mod library;
mod live;
mod papers;
mod printable;
mod profile;
mod protocol;
mod report;
mod saved;
mod site;
mod slurm;
mod sweep;
mod trace;
mod train;
mod workload;

pub use cli::main as run_command_line;
pub use library::{Compare, Forecast, Forecaster, Submission, Table};
pub use turnaround_core::error::Error;
pub use turnaround_core::policy::{Job, Scheduler};
