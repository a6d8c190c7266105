//! The adviser on a live cluster.

pub mod changes;
mod hooks;
mod learning;
pub mod round;
pub mod training;
