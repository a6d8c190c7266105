//! The public API, beside the command line.

mod compare;
mod forecaster;
mod submission;

pub use compare::{Compare, Table};
pub use forecaster::{Forecast, Forecaster};
pub use submission::Submission;
