//! Training the networks.

pub mod elman;
mod examples;
#[cfg(feature = "train")]
mod gradients;
mod model;
pub mod sequence;
pub mod sets;
pub mod views;
mod weights;

pub use model::{LEAST_JOBS, SAMPLE, TrainOptions, run_times, train};
pub use weights::{CAN_FIT_WEIGHTS, HOW_TO_GET_TRAINING};
