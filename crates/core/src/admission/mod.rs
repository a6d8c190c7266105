//! Batch policies: a job holds its processors or storage until it ends, and the policy decides who gets in.

mod easy;
mod estimates;
mod floor;
mod forecasts;
mod interface;
mod knapsack;
mod learning;
mod line;
mod taylor;

pub use easy::{Easy, Order};
pub use estimates::{Estimates, Guess, LastTwo, Requests};
pub use floor::{Floor, Need};
pub use forecasts::Forecasts;
pub use interface::{Admission, Ask, Occasion};
pub use learning::{Adaptation, DECISIONS, INPUTS, Knowledge, Method, Weights};
pub use taylor::{Scale, Taylor, Valuation};
