//! The batch policies.

mod backfilling;
mod rows;
mod slurm;
mod taylor;

pub use rows::{Subject, lineup, parse, parse_list};
