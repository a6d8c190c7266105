//! The Pro-log and the model that are built into the binary.

use turnaround_core::error::{Context, Result};
use turnaround_core::forecast::Model;

use super::experiment::Setup;
use super::goal::Goal;
use crate::trace::{ReadOptions, Trace};
use crate::{saved, trace};

pub const LOAD: f64 = 0.8;

/// The Pro-log, to be replayed at [`LOAD`] unless `setup` asks for something else.
pub fn pro_log_for(setup: &mut Setup) -> Result<Trace> {
    setup.load = setup.load.or((setup.goal != Goal::Makespan).then_some(LOAD));
    pro_log()
}

pub fn pro_log() -> Result<Trace> {
    trace::read_from("the built-in Pro-log", &include_bytes!("../../data/pro-log.csv")[..], &ReadOptions::default())
}

/// Trained on the training part of [`pro_log`] at the default holdout.
pub fn model() -> Result<Model> {
    saved::model::from_bytes(include_bytes!("../../models/pro-log.safetensors")).at("the built-in model")
}
