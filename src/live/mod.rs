//! `run`: real processes under the policies of the emulator.

pub mod findings;
pub mod halt;
mod inputs;
pub mod joblog;
pub mod outputs;
pub mod plan;
pub mod recorder;
pub mod runner;
pub mod shell;
pub mod time_left;
