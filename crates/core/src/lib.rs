//! The scheduling half of Turnaround: jobs, forecasts, policies, the emulators and their metrics. It reads no file
//! and trains no network.
//!
//! Programs should depend on the `turnaround` crate, which re-exports the stable part. Anything else here may change
//! in any release.

pub mod admission;
pub mod engine;
pub mod error;
pub mod forecast;
pub mod job;
pub mod metrics;
pub mod options;
pub mod oracle;
pub mod policy;
pub mod random;
#[cfg(test)]
mod tests;
pub mod time;
