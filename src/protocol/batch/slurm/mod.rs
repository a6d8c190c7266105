//! A log on its own Slurm: the replay, how close that is to the log, and what the requests cost.

pub mod causes;
pub mod fidelity;
pub mod over_requests;
mod requests;
pub mod restarts;
pub mod site;
pub mod submissions;
#[cfg(all(test, target_os = "linux"))]
mod tests;
pub mod unrecorded_outages;
