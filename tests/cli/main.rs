//! The commands, run as a user runs them. One binary, because each links the whole product.

#[cfg(target_os = "linux")]
mod advice;
mod batch;
mod classroom;
mod compare;
mod forecaster;
mod forecasts;
mod generate;
mod manual;
mod models;
mod ostep;
mod own_slurm;
mod paper;
mod predictors;
#[cfg(target_os = "linux")]
mod profile;
mod readers;
#[cfg(target_os = "linux")]
mod real_slurm;
mod reports;
mod run;
mod run_batches;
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
