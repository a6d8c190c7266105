//! The output of Slurm's `sacct`.

mod fields;
mod header;
mod reader;
mod rows;

pub use header::{is_untouched, recognises};
pub use reader::read;
