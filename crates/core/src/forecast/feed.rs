//! A forecast for each arriving job, from a model or from a store.

use std::sync::Arc;

use super::any_forecast::Forecast;
use super::bursts::{Bursts, Horizon};
use super::distribution::Distribution;
use super::forecaster::TraceForecaster;
use super::memory::PendingJob;
use crate::job::{Arrival, Slot, put};
use crate::time::Nanos;

/// Forecasts that were all made before the replay.
pub type ByRow = Arc<[Option<Forecast>]>;

#[derive(Clone)]
pub enum Feed<'a> {
    /// It learns from each job that finishes.
    Live(Box<TraceForecaster<'a>>, Vec<PendingJob>),
    /// With the forecast for a row that has none.
    Stored(ByRow, Forecast),
}

impl Feed<'_> {
    pub fn arrive(&mut self, slot: Slot, job: Arrival) -> Forecast {
        match self {
            Self::Live(live, pending_jobs) => {
                put(pending_jobs, slot, live.submit(job));
                live.forecaster.forecast(&pending_jobs[slot]).into()
            }
            Self::Stored(by_row, fallback) => by_row[job.row as usize].as_ref().unwrap_or(fallback).clone(),
        }
    }

    /// A new forecast for an unfinished job, if this feed learns.
    pub fn again(&self, slot: Slot) -> Option<Forecast> {
        let Self::Live(live, pending_jobs) = self else { return None };
        Some(live.forecaster.forecast(&pending_jobs[slot]).into())
    }
}

/// Each forecast reduced to the time that this share of runs stays under.
pub struct FeedQuantile<'a>(pub Feed<'a>, pub f32);

impl Bursts for FeedQuantile<'_> {
    type Sees = Arrival;

    const HORIZON: Horizon = Horizon::Job;

    fn estimate(&mut self, slot: Slot, job: Arrival) -> Nanos {
        self.0.arrive(slot, job).quantile(self.1)
    }

    fn finished(&mut self, slot: Slot, run: Nanos) {
        self.0.finished(slot, run);
    }
}

/// Each forecast reduced to its median.
impl Bursts for Feed<'_> {
    type Sees = Arrival;

    const HORIZON: Horizon = Horizon::Job;

    fn estimate(&mut self, slot: Slot, job: Arrival) -> Nanos {
        self.arrive(slot, job).quantile(0.5)
    }

    fn finished(&mut self, slot: Slot, run: Nanos) {
        if let Self::Live(live, pending_jobs) = self {
            live.forecaster.finish(&pending_jobs[slot], run);
        }
    }
}
