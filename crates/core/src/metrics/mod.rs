//! Summaries and intervals.

mod correlation;
pub mod interval;
mod line;
mod quantile;
mod summary;

pub use correlation::rank_correlation;
pub use line::Line;
pub use quantile::quantile;
pub use summary::{Means, Summary};
