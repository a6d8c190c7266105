//! Traces: jobs with their true run times, and one reader for each format.

mod builder;
mod columns;
pub mod command;
pub mod commands;
mod csv_layout;
mod csv_reader;
mod csv_writer;
mod dates;
mod decimal_mark;
pub mod forecasts;
mod heading;
mod identity;
mod joblog;
mod jobs;
mod limits;
mod lines;
mod number;
mod options;
mod read;
mod sacct;
mod sacct_rows;
mod sched;
mod sched_events;
mod swf;
mod table;
#[cfg(test)]
mod tests;
mod unpack;

pub use columns::Column;
pub use csv_writer::{CsvWriter, used_columns, write_csv};
pub use forecasts::External;
pub use jobs::Trace;
pub use options::ReadOptions;
pub use read::{read, read_from};
pub use table::as_text;
pub use unpack::open;
