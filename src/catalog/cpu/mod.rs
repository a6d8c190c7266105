//! The CPU policies.

mod dynamic;
mod forecasting;
mod plain;
mod rows;

pub use rows::{LONGEST_FIRST, Listed, add_linux, custom, lineup, makespan_lineup, parse, parse_list};
