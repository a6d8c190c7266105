//! The live adviser's forecaster, which follows the queue and learns from `sacct`.

use std::collections::{HashMap, HashSet};

use turnaround_core::admission::slurm::advice::Trust;
use turnaround_core::forecast::memory::PendingJob;
use turnaround_core::forecast::{Distribution, Forecaster, Mixture, Model};
use turnaround_core::time::NEVER;

use crate::slurm::queue::QueuedJob;
use crate::trace::Trace;

pub struct Learner {
    forecaster: Forecaster,
    /// By ID, without the list of an array's waiting tasks.
    pending: HashMap<String, PendingJob>,
    /// The fingerprints of the jobs that it has learned since it was loaded.
    learned: HashSet<u64>,
}

fn key(job: &QueuedJob) -> &str {
    job.id.split('[').next().unwrap_or(&job.id)
}

impl Learner {
    pub fn new(model: Model) -> Self {
        Self { forecaster: Forecaster::new(model), pending: HashMap::new(), learned: HashSet::new() }
    }

    pub fn predictor_name(&self) -> &'static str {
        self.forecaster.model().predictor_name()
    }

    /// Hears of the jobs that are new to it, in the order in which they came.
    pub fn see(&mut self, queue: &[QueuedJob]) {
        let new = queue.iter().filter(|job| !self.pending.contains_key(key(job)));
        let mut new = Vec::from_iter(new.filter_map(|job| Some((job.eligible?, job))));
        new.sort_by_key(|&(eligible, _)| eligible);
        for (eligible, job) in new {
            let pending = self.forecaster.submit(&job.declared(), eligible);
            self.pending.insert(key(job).to_owned(), pending).iter().for_each(|twin| self.forecaster.cancel(twin));
        }
    }

    pub fn forecast(&self, job: &QueuedJob) -> Option<Mixture> {
        self.pending.get(key(job)).map(|pending| self.forecaster.forecast(pending))
    }

    /// Judges its forecast of each job that it has not learned yet, and then learns it. Returns how many there were.
    pub fn learn(&mut self, ended: &Trace, trust: &mut Trust) -> usize {
        let mut jobs = Vec::from_iter(&ended.jobs);
        jobs.retain(|job| {
            !self.forecaster.model().has_seen(ended.fingerprint(job)) && self.learned.insert(ended.fingerprint(job))
        });
        jobs.sort_by_key(|job| {
            job.arrival.saturating_add(ended.recorded_wait(job).unwrap_or(0)).saturating_add(job.run)
        });
        for job in &jobs {
            let declared = ended.declared_by(job);
            let pending = self
                .pending
                .remove(&*ended.name_of(job))
                .unwrap_or_else(|| self.forecaster.submit(declared, job.arrival));
            trust.record(
                self.forecaster.forecast(&pending).quantile(0.5),
                declared.requested_time().unwrap_or(NEVER),
                job.run,
            );
            self.forecaster.finish(&pending, job.run);
        }
        jobs.len()
    }

    /// Forgets the jobs that have left the queue without a run time.
    pub fn keep_only(&mut self, queue: &[QueuedJob]) {
        let present = HashSet::<&str>::from_iter(queue.iter().map(key));
        self.pending
            .extract_if(|id, _| !present.contains(id.as_str()))
            .for_each(|(_, pending)| self.forecaster.cancel(&pending));
    }

    /// With all that it has learned, and without the unfinished jobs, which the queue will show again.
    pub fn model(&self) -> Model {
        let mut forecaster = self.forecaster.clone();
        self.pending.values().for_each(|pending| forecaster.cancel(pending));
        let mut model = forecaster.into_model();
        model.fingerprints.extend(&self.learned);
        model.fingerprints.sort_unstable();
        model
    }
}
