//! Closer looks at forecasts and schedules.

pub mod ablation;
pub mod accuracy;
mod caveats;
pub mod decisions;
pub mod explain;
pub mod homework;
pub mod job_rows;
pub mod marking;
pub mod predict;
pub mod slices;
pub mod starts;
pub mod streamed;
