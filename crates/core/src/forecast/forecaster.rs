//! A model at work on one trace.

use super::distribution::{Mixture, log_seconds};
use super::features::{self, RECURRENT};
use super::memory::{Memory, PendingJob, Recall};
use super::model::Model;
use crate::job::{Arrival, Declared};
use crate::time::Nanos;

/// Starts from the model's memory, and adds each job that it is told has finished.
#[derive(Clone)]
pub struct Forecaster<'a> {
    model: &'a Model,
    recall: Recall<'a>,
}

impl<'a> Forecaster<'a> {
    pub fn new(model: &'a Model, declared: &'a [Declared]) -> Self {
        Self { model, recall: Recall::new(model.memory.clone(), declared, &model.description.feature_config) }
    }

    pub fn arrive(&mut self, job: Arrival) -> PendingJob {
        self.recall.arrive(job)
    }

    pub fn forecast(&self, pending: &PendingJob) -> Mixture {
        let query = features::query(&self.recall, pending, self.model.description.scale);
        self.model.network.forecast(&query, RECURRENT.map(|level| &self.recall.history(pending, level).state))
    }

    /// The forecast for a job that arrives now and does not finish.
    pub fn meet(&mut self, job: Arrival) -> Mixture {
        let pending = self.arrive(job);
        self.forecast(&pending)
    }

    pub fn finish(&mut self, pending: &PendingJob, run: Nanos) {
        let log_run = log_seconds(run);
        if !self.model.description.feature_config.omitted.recurrence {
            let steps = features::steps(&self.recall, pending, log_run, self.model.description.scale);
            for (level, input) in RECURRENT.into_iter().zip(steps) {
                let state = &mut self.recall.memory.histories[pending.encoded.histories[level] as usize].state;
                *state = self.model.network.step(state, &input);
            }
        }
        self.recall.finish(pending, log_run);
    }

    /// How many jobs have finished in one of the ticket's histories.
    pub fn finished(&self, pending: &PendingJob, level: usize) -> u32 {
        self.recall.history(pending, level).finished
    }

    pub fn into_memory(self) -> Memory {
        self.recall.memory
    }
}
