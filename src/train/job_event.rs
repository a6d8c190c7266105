//! What a scheduler sees happen to a job.

use turnaround_core::time::Nanos;

/// Indices into the jobs.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum JobEvent {
    Arrives(usize),
    Finishes(usize),
    /// After this much service in all.
    Pauses(usize, Nanos),
    IsForecastAgain(usize),
}

impl JobEvent {
    pub fn job(self) -> usize {
        let (Self::Arrives(job) | Self::Finishes(job) | Self::Pauses(job, _) | Self::IsForecastAgain(job)) = self;
        job
    }
}
