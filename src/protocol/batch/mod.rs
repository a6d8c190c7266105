//! What the protocol needs for jobs that hold their processors or storage until they end.

pub mod cluster;
pub mod comparison;
mod earlier;
pub mod experiment;
pub mod figures;
pub mod losers;
pub mod parameters;
pub mod recommendation;
pub mod requests;
pub mod scoring;
pub mod slurm;
pub mod tuning;
