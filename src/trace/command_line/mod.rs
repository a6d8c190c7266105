//! What a shell command says about its job.

mod line;
pub mod syntax;
mod wrappers;

pub use line::{Argument, CommandLine, Kind};
