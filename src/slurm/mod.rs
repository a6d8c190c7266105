//! All that talks to a live Slurm.

mod anonymous;
pub mod client;
pub mod cluster;
pub mod export;
