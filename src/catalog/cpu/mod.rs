//! The CPU policies.

mod dynamic;
mod forecasting;
mod plain;
mod rows;

pub use rows::{Listed, add_linux, custom, lineup, parse, parse_list};
