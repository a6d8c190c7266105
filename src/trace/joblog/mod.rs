//! GNU parallel's `--joblog`.

mod fields;
mod reader;
mod record;

pub use fields::HEADER;
pub(super) use reader::{read, recognises, starts_with_a_job};
pub use record::{Record, records};
