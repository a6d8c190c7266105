//! All that talks to a live Slurm.

pub mod adviser;
mod anonymous;
pub mod client;
pub mod cluster;
pub mod eta;
pub mod export;
pub mod queue;
mod records;
