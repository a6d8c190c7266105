//! Arrivals that a trace does not have: stretched, drawn, or wholly synthetic.

mod load;
pub mod synthetic;
pub mod taylor;

pub use load::{STREAM_JOBS, mean_io, mean_run, offered_load, poisson_stream, stretch};
