//! `sweep`: a grid of replays, on threads or on Slurm, that can be killed and resumed.

mod plan;
pub mod slurm;
mod store;
pub mod work;

pub use plan::{Cell, Command, Grid};
pub use store::{Finding, Store};
