//! Arrivals that a trace does not have: stretched, drawn, or wholly synthetic.

mod load;
pub mod synthetic;
mod tasks;
pub mod taylor;

pub use load::{STREAM_JOBS, mean_io, mean_run, offered_load, poisson_stream, stretch};
pub use tasks::tasks;
