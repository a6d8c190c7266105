//! A model's forecasts for a scheduler, renewed as jobs finish.

use std::collections::VecDeque;

use super::forecaster::TraceForecaster;
use super::guard::{Guard, GuardedSurvival};
use super::memory::{KIND, PendingJob};
use super::neighbours::{Neighbours, Position, Submissions};
use super::survival::Survival;
use super::survival_source::SurvivalSource;
use crate::job::{Arrival, Slot, put};
use crate::time::{Nanos, seconds};

/// A job whose rank is below this share of the mean run time so far delays the others too little to be forecast again.
const LEAST_RANK: f32 = 0.3;

/// From this many unfinished jobs of a kind, one that arrives right behind another takes that one's forecast.
const BATCH: u32 = 4;

/// When a job finishes, the forecasts of all its owner's jobs go stale. To renew them all at once would cost the square of
/// a batch's size, and gains nothing. So one is renewed then, each in its turn, and any other before it runs.
pub struct OnlineSurvival<'a> {
    live: TraceForecaster<'a>,
    guard: Guard,
    jobs: Vec<Unfinished>,
    forecasts: Vec<GuardedSurvival>,
    /// By owner, the unfinished jobs, with some that have finished since; the arrival number tells them apart.
    by_owner: Vec<VecDeque<(Slot, u64)>>,
    /// By what jobs declare, the one that was forecast last.
    latest: Vec<(Slot, u64)>,
    /// Only a network reads them.
    submissions: Option<Submissions>,
    arrivals: u64,
    /// The number of finished jobs, and their seconds.
    finished: (f64, f64),
}

struct Unfinished {
    pending: PendingJob,
    declared: usize,
    position: Option<Position>,
    /// How many of its owner's jobs had finished when its forecast was made.
    informed_by: u32,
    /// 0 once it has finished.
    arrival: u64,
}

impl<'a> OnlineSurvival<'a> {
    pub fn new(live: TraceForecaster<'a>, guard: Guard) -> Self {
        let submissions = live.forecaster.model().network.as_ref().map(|_| Submissions::default());
        let (jobs, forecasts, by_owner, latest, arrivals, finished) = Default::default();
        Self { live, guard, jobs, forecasts, by_owner, latest, submissions, arrivals, finished }
    }

    fn forecast(&mut self, slot: Slot, is_new: bool) {
        let forecaster = &self.live.forecaster;
        self.jobs[slot].informed_by = forecaster.finished_of_its_owner(&self.jobs[slot].pending);
        let job = &self.jobs[slot];
        let (twin, arrival) = std::mem::replace(&mut self.latest[job.declared], (slot, job.arrival));
        let knows_the_same =
            twin != slot && (self.jobs[twin].arrival, self.jobs[twin].informed_by) == (arrival, job.informed_by);
        // The histogram cannot tell the two apart. A network can, but a batch is forecast again before it runs.
        let is_in_batch =
            is_new && arrival + 1 == job.arrival && forecaster.memory().history(&job.pending, KIND).pending > BATCH;
        let forecast = if knows_the_same && (self.submissions.is_none() || is_in_batch) {
            self.forecasts[twin].clone()
        } else {
            let neighbours = self.submissions.as_ref().zip(job.position);
            let neighbours = neighbours.map_or(Neighbours::UNKNOWN, |(all, position)| all.around(position));
            self.guard.apply(&forecaster.forecast_among(&job.pending, &neighbours))
        };
        put(&mut self.forecasts, slot, forecast);
    }

    fn record(&mut self, slot: Slot, service: Nanos, has_finished: bool) {
        if let Some((submissions, position)) = self.submissions.as_mut().zip(self.jobs[slot].position) {
            submissions.record(position, service, has_finished);
        }
    }
}

impl SurvivalSource for OnlineSurvival<'_> {
    fn arrive(&mut self, slot: Slot, job: Arrival) {
        self.arrivals += 1;
        let pending = self.live.submit(job);
        let owner = pending.encoded.owner as usize;
        if self.by_owner.len() <= owner {
            self.by_owner.resize_with(owner + 1, VecDeque::new);
        }
        self.by_owner[owner].push_back((slot, self.arrivals));
        let declared = job.declared as usize;
        if self.latest.len() <= declared {
            self.latest.resize(declared + 1, (0, u64::MAX - 1));
        }
        let position = self.submissions.as_mut().map(|submissions| submissions.submit(&pending.encoded));
        put(&mut self.jobs, slot, Unfinished { pending, declared, position, informed_by: 0, arrival: self.arrivals });
        self.forecast(slot, true);
    }

    #[inline]
    fn of(&self, slot: Slot) -> &Survival {
        &self.forecasts[slot].survival
    }

    fn pause(&mut self, slot: Slot, service: Nanos) {
        self.record(slot, service, false);
    }

    fn finish(&mut self, slot: Slot, run: Nanos) -> Option<Slot> {
        self.record(slot, run, true);
        self.finished = (self.finished.0 + 1.0, self.finished.1 + seconds(run));
        let job = &mut self.jobs[slot];
        job.arrival = 0;
        self.guard.judge(&self.forecasts[slot], run);
        self.live.forecaster.finish(&job.pending, run);
        let others = &mut self.by_owner[job.pending.encoded.owner as usize];
        let next =
            std::iter::from_fn(|| others.pop_front()).find(|&(slot, arrival)| self.jobs[slot].arrival == arrival)?;
        others.push_back(next);
        Some(next.0)
    }

    #[inline]
    fn renew(&mut self, slot: Slot, rank: f32) -> bool {
        let (job, (finished, seconds)) = (&self.jobs[slot], self.finished);
        let is_due = f64::from(rank / LEAST_RANK) * finished >= seconds
            && self.live.forecaster.finished_of_its_owner(&job.pending) != job.informed_by;
        if is_due {
            self.forecast(slot, false);
        }
        is_due
    }
}
