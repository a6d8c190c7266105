//! Tables of jobs: the product's CSV, Pro-logs, textbook tables and JSON lines.

mod bare_units;
mod burst_columns;
mod bursts;
mod layout;
mod reader;
mod row;
#[cfg(test)]
mod tests;
mod unread;
mod writer;

pub use reader::{has_own_header, read};
pub use writer::{CsvWriter, Facts, used_columns, write_csv};
