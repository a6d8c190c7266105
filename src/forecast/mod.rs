//! Forecasts of run times, made from what jobs declare and from the jobs that have finished.

mod container;
mod curve;
mod distribution;
mod elman;
mod extras;
pub mod features;
mod feed;
mod forecaster;
mod history;
pub mod memory;
mod model;
pub mod network;
mod outlook;
mod recent;
pub mod sets;
mod simd;
mod survival;

pub use container::looks_like_model;
pub use distribution::{Distribution, Forecast, Mixture, Quantiles, log_seconds};
pub use elman::Elman;
pub use extras::Extra;
pub use feed::{ByRow, Feed};
pub use forecaster::Forecaster;
pub use memory::Omitted;
pub use model::{Declares, Description, Model};
pub use outlook::{Blind, Given, Guard, Learned, Outlooks};
pub use recent::{Average, Recent, program_numbers};
pub use survival::{Grid, Survival};

use crate::job::Slot;
use crate::time::Nanos;

/// A source of one estimated run time for each job.
pub trait Bursts {
    /// What it needs to know of a job.
    type Sees;

    fn estimate(&mut self, slot: Slot, job: Self::Sees) -> Nanos;

    fn finished(&mut self, _slot: Slot, _run: Nanos) {}
}
