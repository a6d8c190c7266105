//! The output of Slurm's `sacct`.

mod fields;
mod header;
mod reader;
mod rows;

pub use header::{are_field_names, is_untouched, recognises};
pub use reader::read;
