//! The policies by name, and what each needs fitted.

pub mod batch;
pub mod cpu;
mod lookup;
#[cfg(all(test, feature = "train"))]
mod tests;
