//! Summaries and intervals.

mod correlation;
pub mod interval;
mod quantile;
mod summary;

pub use correlation::rank_correlation;
pub use quantile::quantile;
pub use summary::{Means, Summary};
