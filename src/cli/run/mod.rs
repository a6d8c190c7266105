//! `turnaround run`

mod args;
mod command;

pub use args::Args;
pub use command::run;
