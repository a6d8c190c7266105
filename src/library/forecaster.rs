//! Forecasts for a program that runs for a long time, and sees jobs come and go.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::time::Duration;

use turnaround_core::error::{Error, Result, misuse};
use turnaround_core::forecast::memory::PendingJob;
use turnaround_core::forecast::{self, Conditional, Distribution, Mixture, Model, log_seconds};
use turnaround_core::job::Declared;
use turnaround_core::time::from_duration;

use super::submission::Submission;
use crate::protocol::built_in;
use crate::saved;
use crate::saved::forecaster::UnfinishedJob;
use crate::trace::fingerprint;

/// Forecasts run times with a trained model, and learns from each job that finishes.
///
/// It gives names to the jobs of the same forecaster that the emulators and `run` use. What it learns are the
/// histories of users and programs; the network's weights change only in `turnaround train`.
#[derive(Clone)]
#[non_exhaustive]
pub struct Forecaster {
    forecaster: forecast::Forecaster,
    unfinished: BTreeMap<String, (Declared, PendingJob)>,
    /// Of the jobs that have finished, so that `compare` can warn when it scores a saved forecaster on them.
    fingerprints: Vec<u64>,
}

fn unknown(job: &str) -> Error {
    Error::Usage(format!("no unfinished job is named `{job}`"))
}

impl Forecaster {
    fn new(model: Model, jobs: Vec<UnfinishedJob>) -> Self {
        let mut forecaster = forecast::Forecaster::new(model);
        let resubmit = |job: UnfinishedJob| {
            let pending = forecaster.resubmit(&job.declared, job.submitted, job.log_gaps);
            (job.name, (job.declared, pending))
        };
        Self { unfinished: jobs.into_iter().map(resubmit).collect(), forecaster, fingerprints: Vec::new() }
    }

    /// From a file of `turnaround train`, or of [`Forecaster::save`].
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        saved::forecaster::load(path.as_ref()).map(|(model, jobs)| Self::new(model, jobs))
    }

    /// With the model of the built-in Pro-log: small C programs that declare an input size.
    pub fn built_in() -> Result<Self, Error> {
        Ok(Self::new(built_in::model()?, Vec::new()))
    }

    /// Writes the model, all that it has learned and the unfinished jobs. The file is replaced whole or not at all,
    /// and also serves as a `--model`.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let (mut forecaster, mut jobs) = (self.forecaster.clone(), Vec::new());
        for (name, (declared, pending)) in &self.unfinished {
            forecaster.cancel(pending);
            let PendingJob { submitted, log_gaps, .. } = *pending;
            jobs.push(UnfinishedJob { name: name.clone(), declared: declared.clone(), submitted, log_gaps });
        }
        let mut model = forecaster.into_model();
        model.fingerprints.extend(&self.fingerprints);
        model.fingerprints.sort_unstable();
        saved::forecaster::save(&model, jobs, path.as_ref())
    }

    /// A job was submitted at `time`. It fails if an unfinished job already has this name.
    ///
    /// `time` is on the clock of the model's training jobs. For a log with dates, that is the time since 1970 in the
    /// log's own time zone. A model of a Pro-log, which has no clock, ignores it.
    pub fn submit(&mut self, job: &str, submission: Submission, time: Duration) -> Result<(), Error> {
        if self.unfinished.contains_key(job) {
            misuse!("the job `{job}` has been submitted already, and has not finished");
        }
        let time = if self.forecaster.model().description.feature_config.timed { from_duration(time) } else { 0 };
        let declared = submission.into_declared(&self.forecaster.model().features())?;
        let pending = self.forecaster.submit(&declared, time);
        self.unfinished.insert(job.to_owned(), (declared, pending));
        Ok(())
    }

    /// The run time of an unfinished job, in the light of all jobs that have finished so far.
    pub fn forecast(&self, job: &str) -> Result<Forecast, Error> {
        let (_, pending) = self.unfinished.get(job).ok_or_else(|| unknown(job))?;
        Ok(Forecast { mixture: self.forecaster.forecast(pending), elapsed: Duration::ZERO })
    }

    /// A job has finished, and took `run`. As in a trace, a run time of zero teaches nothing.
    pub fn finish(&mut self, job: &str, run: Duration) -> Result<(), Error> {
        let (declared, pending) = self.unfinished.remove(job).ok_or_else(|| unknown(job))?;
        match from_duration(run) {
            0 => self.forecaster.cancel(&pending),
            run => {
                self.forecaster.finish(&pending, run);
                self.fingerprints.push(fingerprint(&declared, pending.submitted, run));
            }
        }
        Ok(())
    }

    /// A job has left without running.
    pub fn cancel(&mut self, job: &str) -> Result<(), Error> {
        self.finish(job, Duration::ZERO)
    }

    /// The names of the jobs that have been submitted, and have neither finished nor been cancelled.
    pub fn unfinished(&self) -> impl Iterator<Item = &str> {
        self.unfinished.keys().map(String::as_str)
    }
}

impl fmt::Debug for Forecaster {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("Forecaster").field("unfinished", &self.unfinished.len()).finish_non_exhaustive()
    }
}

/// The distribution of one job's whole run time.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Forecast {
    mixture: Mixture,
    elapsed: Duration,
}

impl Forecast {
    /// The same forecast, given that the job has already run for `elapsed`. Its times still include that.
    #[must_use]
    pub fn given_elapsed(&self, elapsed: Duration) -> Self {
        Self { elapsed, ..*self }
    }

    /// The run time that the job stays under with this chance, between 0 and 1. The median is at 0.5.
    pub fn quantile(&self, chance: f64) -> Duration {
        let share = chance.clamp(1e-6, 1.0 - 1e-6) as f32;
        let time = self.conditional().map_or_else(|| self.mixture.quantile(share), |given| given.quantile(share));
        Duration::from_nanos(time).max(self.elapsed)
    }

    /// The chance that the run time is longer than `time`.
    pub fn outlasts(&self, time: Duration) -> f64 {
        let log_time = log_seconds(from_duration(time));
        self.conditional().map_or_else(|| self.mixture.outlasts(log_time), |given| given.outlasts(log_time)).into()
    }

    fn conditional(&self) -> Option<Conditional<'_, Mixture>> {
        (!self.elapsed.is_zero()).then(|| Conditional::new(&self.mixture, from_duration(self.elapsed)))
    }
}
