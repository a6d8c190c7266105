//! A model at work on one trace.

use super::distribution::{Mixture, log_seconds};
use super::features::{self, RECURRENT};
use super::memory::{Memory, Recall, Ticket};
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
        Self { model, recall: Recall::new(model.memory.clone(), declared, &model.description.lens) }
    }

    pub fn arrive(&mut self, job: Arrival) -> Ticket {
        self.recall.arrive(job)
    }

    pub fn forecast(&self, ticket: &Ticket) -> Mixture {
        let query = features::query(&self.recall, ticket, self.model.description.scale);
        self.model.network.forecast(&query, RECURRENT.map(|level| &self.recall.history(ticket, level).state))
    }

    /// The forecast for a job that arrives now and does not finish.
    pub fn meet(&mut self, job: Arrival) -> Mixture {
        let ticket = self.arrive(job);
        self.forecast(&ticket)
    }

    pub fn finish(&mut self, ticket: &Ticket, run: Nanos) {
        let log_run = log_seconds(run);
        if !self.model.description.lens.omitted.recurrence {
            let steps = features::steps(&self.recall, ticket, log_run, self.model.description.scale);
            for (level, input) in RECURRENT.into_iter().zip(steps) {
                let state = &mut self.recall.memory.histories[ticket.profile.histories[level] as usize].state;
                *state = self.model.network.step(state, &input);
            }
        }
        self.recall.finish(ticket, log_run);
    }

    /// How many jobs have finished in one of the ticket's histories.
    pub fn finished(&self, ticket: &Ticket, level: usize) -> u32 {
        self.recall.history(ticket, level).finished
    }

    pub fn into_memory(self) -> Memory {
        self.recall.memory
    }
}
