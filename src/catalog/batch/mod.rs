//! The batch policies.

mod backfilling;
mod rows;
mod taylor;

pub use rows::{lineup, parse, parse_list};
