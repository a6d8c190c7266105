//! The jobs of `run`.

pub mod reader;

pub use reader::{Command, Commands, read};
