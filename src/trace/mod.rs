//! Traces: jobs with their true run times, and a folder for each format.

pub mod answers;
mod builder;
mod columns;
pub mod command_line;
pub mod commands;
mod csv;
pub mod forecasts;
mod identity;
pub mod joblog;
mod jobs;
mod limits;
mod options;
mod read;
mod sacct;
mod sched;
pub mod slurm_details;
mod swf;
#[cfg(test)]
mod tests;
pub mod text;

pub use columns::Column;
pub use csv::{CsvWriter, Facts, used_columns, write_csv};
pub use forecasts::External;
pub use identity::fingerprint;
pub use jobs::Trace;
pub use options::ReadOptions;
pub use read::{read, read_from};
pub use sacct::SubmitLine;
pub use sched::TASK_PREFIX;
pub use text::table::{as_text, unmarked};
pub use text::unpack::open;
