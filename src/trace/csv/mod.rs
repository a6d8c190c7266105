//! The product's CSV, which also covers Pro-logs and textbook tables.

mod layout;
mod reader;
mod writer;

pub use reader::{has_own_header, read};
pub use writer::{CsvWriter, used_columns, write_csv};
