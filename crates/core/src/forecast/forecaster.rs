//! A model that goes on learning from the jobs that it is told of.

use std::sync::Arc;

use super::by_size;
use super::distribution::log_seconds;
use super::features::{self, RECURRENT};
use super::memory::{EncodingCache, LEVELS, Memory, PendingJob};
use super::mixture::Mixture;
use super::model::Model;
use super::neighbours::Neighbours;
use super::own_past;
use super::simd::widest;
use crate::job::{Arrival, Declared};
use crate::time::Nanos;

/// The network is fitted to the past, and too sure of it. So this share of a forecast stays with the histogram, unless a
/// size curve knows better than that.
const UNCORRECTED: f32 = 0.25;

/// Starts from the model's memory, and adds each job that finishes. The weights stay as they are, and clones share them.
#[derive(Clone)]
pub struct Forecaster {
    model: Arc<Model>,
    memory: Memory,
}

impl Forecaster {
    pub fn new(mut model: Model) -> Self {
        Self { memory: std::mem::take(&mut model.memory), model: Arc::new(model) }
    }

    /// Without its memory.
    pub fn model(&self) -> &Model {
        &self.model
    }

    pub fn memory(&self) -> &Memory {
        &self.memory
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
        self.forecast_among(pending, &Neighbours::UNKNOWN)
    }

    pub fn forecast_among(&self, pending: &PendingJob, neighbours: &Neighbours) -> Mixture {
        if let Some(past) = pending.encoded.own_past {
            return own_past::forecast(past);
        }
        let (description, memory) = (&self.model.description, &self.memory);
        let (config, curve) = (&description.feature_config, memory.size_curve(&pending.encoded));
        if let Some(widened) = curve.filter(|_| config.bins.is_some()).and_then(by_size::extrapolated) {
            return widened;
        }
        widest(
            #[inline(always)]
            || match (&self.model.network, memory.back_off(&pending.encoded, config)) {
                (Some(network), back_off) => {
                    let query = features::query(memory, pending, curve, neighbours, description.scale, config);
                    let states = RECURRENT.map(|level| &memory.history(pending, level).state);
                    let corrected = network.correct(&query, states);
                    let Some(back_off) = back_off else { return corrected.logistics.into() };
                    let repeatable = memory.repeatable(&pending.encoded, description.scale.centre);
                    corrected.mixture(&back_off, repeatable, if curve.is_none() { UNCORRECTED } else { 0.0 })
                }
                (None, Some(back_off)) => by_size::simple(&back_off, curve),
                (None, None) => unreachable!("a model has a network or histograms"),
            },
        )
    }

    pub fn finish(&mut self, pending: &PendingJob, run: Nanos) {
        let (description, log_run) = (&self.model.description, log_seconds(run));
        if let Some(network) = self.model.network.as_ref().filter(|_| !description.feature_config.omitted.recurrence) {
            let steps = features::steps(&self.memory, pending, log_run, description.scale);
            for (level, input) in RECURRENT.into_iter().zip(steps) {
                let state = &mut self.memory.histories[pending.encoded.histories[level] as usize].state;
                *state = network.step(state, &input);
            }
        }
        self.memory.finish(pending, log_run, &description.feature_config);
    }

    /// The job leaves without a run time to learn from.
    pub fn cancel(&mut self, pending: &PendingJob) {
        self.memory.count_pending(pending, -1);
    }

    #[inline]
    pub fn finished_of_its_owner(&self, pending: &PendingJob) -> u32 {
        self.memory.histories[pending.encoded.owner as usize].finished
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
