//! Batch policies: a job holds its processors or storage until it ends, and the policy decides who gets in.

mod availability;
mod easy;
mod estimates;
mod forecasts;
mod inherited;
mod interface;
mod knapsack;
mod learning;
pub mod slurm;
mod taylor;
mod taylor_options;
mod wait_queue;

pub use availability::{Availability, Need};
pub use easy::{Easy, Order, SortedOptions};
pub use estimates::{Estimates, Guess, LastTwo, Requests};
pub use forecasts::{Forecasts, NeuralEasyOptions, SimplePredictor};
pub use inherited::{InheritedQueue, Leeway};
pub use interface::{Admission, Reservation, ResourceRequest, Trigger};
pub use learning::{Adaptation, DECISIONS, INPUTS, LearnedState, Method, Weights};
pub use taylor::{Scale, Taylor, Valuation};
pub use taylor_options::{TaylorOptions, parse_weights, shares};
