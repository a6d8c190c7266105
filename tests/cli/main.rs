//! The commands, run as a user runs them. One binary, because each links the whole product.

mod batch;
mod compare;
mod forecaster;
mod forecasts;
mod generate;
mod manual;
mod models;
mod ostep;
mod paper;
#[cfg(target_os = "linux")]
mod profile;
mod readers;
mod reports;
mod run;
#[cfg(target_os = "linux")]
mod slurm;
mod suggestions;
mod support;
#[cfg(target_os = "linux")]
mod surroundings;
mod sweep;
mod system_logs;
mod traces;
mod verdicts;
