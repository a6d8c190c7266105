//! Forecasts of run times, made from what jobs declare and from the jobs that have finished.

mod bursts;
mod conditional;
pub mod curve;
mod distribution;
mod elman;
mod extras;
pub mod features;
mod feed;
mod forecaster;
mod guard;
pub mod history;
pub mod memory;
mod model;
pub mod network;
mod recent;
pub mod sets;
mod simd;
mod survival;
mod survival_source;

pub use bursts::Bursts;
pub use conditional::Conditional;
pub use distribution::{Distribution, Forecast, Mixture, Quantiles, log_seconds};
pub use elman::Elman;
pub use extras::Extra;
pub use feed::{ByRow, Feed};
pub use forecaster::{Forecaster, TraceForecaster};
pub use guard::Guard;
pub use memory::Omitted;
pub use model::{Declares, Description, Model, Names};
pub use recent::{Average, Recent, program_numbers};
pub use survival::{Grid, Survival};
pub use survival_source::{OnlineSurvival, PooledSurvival, StoredSurvival, SurvivalSource};
