//! The training jobs as a busy scheduler sees them: it runs them in pieces, and asks again about those that wait.

use std::sync::Arc;

use turnaround_core::engine;
use turnaround_core::engine::{Job, Keep, Machine};
use turnaround_core::error::Result;
use turnaround_core::forecast::{Forecaster, Guard, Model, OnlineSurvival, Survival, SurvivalSource, TraceForecaster};
use turnaround_core::job::{Arrival, Slot, put};
use turnaround_core::policy::{Bands, GittinsMlfq};
use turnaround_core::time::Nanos;

use super::job_event::JobEvent;
use crate::trace::Trace;
use crate::workload::stretch;

/// One CPU at load 0.8, under `neural-mlfq` on the forecasts of `histogram`.
pub fn congested(histogram: &Model, trace: &Trace, jobs: &[Job]) -> Result<Vec<JobEvent>> {
    let mut jobs = Vec::from_iter(jobs.iter().map(|job| Job { io_every: 0, ..*job }));
    stretch(&mut jobs, 0.8, 1)?;
    let (guard, mut events) = (Guard::new(&histogram.run_times), Vec::new());
    let bands = Arc::new(Bands::fit(guard.grid(), [guard.without_forecast().survival], 0));
    let source = OnlineSurvival::new(TraceForecaster::new(Forecaster::new(histogram.clone()), &trace.declared), guard);
    let recorder = Recorder { source, events: &mut events, indices: Vec::new(), arrivals: 0 };
    engine::replay(GittinsMlfq::new(recorder, bands, None), &jobs, Machine::default(), Keep::Totals)?;
    Ok(events)
}

struct Recorder<'a> {
    source: OnlineSurvival<'a>,
    events: &'a mut Vec<JobEvent>,
    /// By slot.
    indices: Vec<usize>,
    arrivals: usize,
}

impl SurvivalSource for Recorder<'_> {
    fn arrive(&mut self, slot: Slot, job: Arrival) {
        put(&mut self.indices, slot, self.arrivals);
        self.events.push(JobEvent::Arrives(self.arrivals));
        self.arrivals += 1;
        self.source.arrive(slot, job);
    }

    fn of(&self, slot: Slot) -> &Survival {
        self.source.of(slot)
    }

    fn pause(&mut self, slot: Slot, service: Nanos) {
        self.events.push(JobEvent::Pauses(self.indices[slot], service));
        self.source.pause(slot, service);
    }

    fn finish(&mut self, slot: Slot, run: Nanos) -> Option<Slot> {
        self.events.push(JobEvent::Finishes(self.indices[slot]));
        self.source.finish(slot, run)
    }

    fn renew(&mut self, slot: Slot, rank: f32) -> bool {
        let is_renewed = self.source.renew(slot, rank);
        self.events.extend(is_renewed.then_some(JobEvent::IsForecastAgain(self.indices[slot])));
        is_renewed
    }
}
