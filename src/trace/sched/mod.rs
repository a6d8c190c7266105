//! Linux's scheduler events, from ftrace or perf.

mod events;
mod reader;

pub use reader::{TASK_PREFIX, read, recognises};
