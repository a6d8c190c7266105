//! What commands declare, as far as this machine and the history can tell.

mod declare;
mod file_sizes;
mod input;
mod sizing;

pub use declare::declare;
