//! Closer looks at forecasts and schedules.

pub mod ablation;
pub mod accuracy;
mod caveats;
pub mod explain;
pub mod predict;
pub mod slices;
pub mod starts;
pub mod streamed;
