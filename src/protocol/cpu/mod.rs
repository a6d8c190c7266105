//! What the protocol needs for jobs that share CPUs.

pub mod fitted;
pub mod scoring;
