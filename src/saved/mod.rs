//! The files that users keep, other than traces. Every released version of each must go on opening.

pub mod adviser;
mod container;
mod elman;
pub mod forecaster;
mod gru;
pub mod mlfq_table;
pub mod model;
pub mod taylor;

pub use container::looks_like_model;
