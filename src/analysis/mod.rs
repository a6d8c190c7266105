//! Closer looks at forecasts and schedules.

pub mod ablation;
pub mod accuracy;
pub mod explain;
pub mod predict;
pub mod slices;
pub mod streamed;
