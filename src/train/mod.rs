//! Training the networks.

mod congestion;
pub mod elman;
mod examples;
#[cfg(feature = "train")]
mod gradients;
mod job_event;
mod model;
pub mod sequence;
pub mod sets;
mod validation;
pub mod views;
mod weights;

pub use job_event::JobEvent;
pub use model::{Choice, LEAST_JOBS, TrainOptions, run_times, train};
pub use validation::SAMPLE;
pub use weights::CAN_FIT_WEIGHTS;
