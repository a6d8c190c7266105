//! `run`: real processes under the policies of the emulator.

pub mod findings;
pub mod plan;
pub mod runner;
