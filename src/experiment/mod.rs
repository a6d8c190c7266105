//! From a trace and some policies to results: split, fit, replay, compare.

pub mod ablation;
pub mod accuracy;
pub mod batch;
pub mod compare;
mod dynamic;
mod entrant;
pub mod explain;
pub mod paper;
mod part;
pub mod predict;
mod predictor;
pub mod registry;
pub mod sets;
mod settings;
pub mod shipped;
pub mod split;
pub mod stage;
pub mod streamed;
pub mod sweep;
#[cfg(all(test, feature = "train"))]
mod tests;
pub mod tune;
pub mod warnings;
pub mod watch;

pub use entrant::Entrant;
pub use part::Arrivals;
pub use predictor::{Predictor, Supplied};
