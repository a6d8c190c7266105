//! Slurm's logs: what `sacct` prints, as a table or as JSON, and the job completion log.

mod clock;
mod details;
mod fields;
mod fixed;
mod header;
mod headless;
mod job;
mod jobcomp;
mod json;
mod layout;
mod log;
mod reader;
mod row;
mod runs;
mod submit_line;
mod table;

pub use headless::are_field_names;
pub use reader::{is_untouched, read, recognises, starts_with_a_job};
pub use submit_line::SubmitLine;
