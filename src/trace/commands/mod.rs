//! The jobs of `run`.

mod declare;
pub mod reader;

pub use declare::declare;
pub use reader::{Command, Commands, read};
