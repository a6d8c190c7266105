//! A model that goes on learning from the jobs that it is told of.

use std::sync::Arc;

use super::distribution::{Mixture, log_seconds};
use super::features::{self, RECURRENT};
use super::memory::{EncodingCache, KIND, LEVELS, Memory, PendingJob};
use super::model::Model;
use crate::job::{Arrival, Declared};
use crate::time::Nanos;

/// Starts from the model's memory, and adds each job that finishes. The weights stay as they are, and clones share them.
#[derive(Clone)]
pub struct Forecaster {
    model: Arc<Model>,
    memory: Memory,
}

impl Forecaster {
    pub fn new(model: Model) -> Self {
        Self { memory: model.memory.clone(), model: Arc::new(model) }
    }

    /// As it was when this forecaster started.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// With all that has been learned since.
    pub fn into_model(self) -> Model {
        Model { memory: self.memory, ..Arc::unwrap_or_clone(self.model) }
    }

    pub fn submit(&mut self, declared: &Declared, submitted: Nanos) -> PendingJob {
        let config = &self.model.description.feature_config;
        let encoded = self.memory.encode(declared, config);
        self.memory.submit(encoded, submitted, config)
    }

    /// Takes back a job that was cancelled only so that the memory could be saved without it.
    pub fn resubmit(&mut self, declared: &Declared, submitted: Nanos, log_gaps: [f32; LEVELS]) -> PendingJob {
        let encoded = self.memory.encode(declared, &self.model.description.feature_config);
        let pending = PendingJob { encoded, submitted, log_gaps };
        self.memory.count_pending(&pending, 1);
        pending
    }

    pub fn forecast(&self, pending: &PendingJob) -> Mixture {
        let description = &self.model.description;
        let query = features::query(&self.memory, pending, description.scale, &description.feature_config);
        self.model.network.forecast(&query, RECURRENT.map(|level| &self.memory.history(pending, level).state))
    }

    pub fn finish(&mut self, pending: &PendingJob, run: Nanos) {
        let (description, log_run) = (&self.model.description, log_seconds(run));
        if !description.feature_config.omitted.recurrence {
            let steps = features::steps(&self.memory, pending, log_run, description.scale);
            for (level, input) in RECURRENT.into_iter().zip(steps) {
                let state = &mut self.memory.histories[pending.encoded.histories[level] as usize].state;
                *state = self.model.network.step(state, &input);
            }
        }
        self.memory.finish(pending, log_run);
    }

    /// The job leaves without a run time to learn from.
    pub fn cancel(&mut self, pending: &PendingJob) {
        self.memory.count_pending(pending, -1);
    }

    #[inline]
    pub fn finished_of_its_kind(&self, pending: &PendingJob) -> u32 {
        self.memory.history(pending, KIND).finished
    }
}

/// A forecaster at work on a trace, whose jobs name what they declare by an index.
#[derive(Clone)]
pub struct TraceForecaster<'a> {
    pub forecaster: Forecaster,
    cache: EncodingCache<'a>,
}

impl<'a> TraceForecaster<'a> {
    pub fn new(forecaster: Forecaster, declared: &'a [Declared]) -> Self {
        Self { forecaster, cache: EncodingCache::new(declared) }
    }

    pub fn submit(&mut self, job: Arrival) -> PendingJob {
        let Forecaster { model, memory } = &mut self.forecaster;
        self.cache.submit(memory, job, &model.description.feature_config)
    }

    /// The forecast for a job that is submitted now, and stays unfinished.
    pub fn submit_and_forecast(&mut self, job: Arrival) -> Mixture {
        let pending = self.submit(job);
        self.forecaster.forecast(&pending)
    }
}
