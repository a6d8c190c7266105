//! Taylor's resource allocation (1973): a knapsack over the waiting jobs, whose weights may adapt.

use super::availability::{Availability, Need};
use super::interface::{Admission, Reservation, ResourceRequest, Trigger};
use super::knapsack::knapsack;
use super::learning::{Adaptation, Weights};
use super::wait_queue::{Length, WaitQueue, Waiting};
use crate::job::Arrival;
use crate::options::one_of;
use crate::time::{NEVER, Nanos};

/// Every job is worth this much more, so that on a tie more are admitted.
const TIE_BREAK: f64 = 1e-9;

/// What the report's constants are for some jobs.
#[derive(Debug, Clone, Copy, Default)]
pub struct Scale {
    /// The storage and the estimate that count as 1.
    pub most_amount: u64,
    pub most_estimate: Nanos,
    /// Above these, a job is large, or long.
    pub large: u64,
    pub long: Nanos,
    /// Between adaptations.
    pub period: Nanos,
}

#[derive(Debug, Clone, Copy, PartialEq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Valuation {
    /// w1·c·r + w2·(1 − r) + w3·(1 − c)
    Corrected,
    /// w1·c·r − w2·r − w3·c, which is negative at equal weights
    Printed,
}

impl Valuation {
    pub fn parse(text: &str) -> Result<Self, String> {
        one_of(&[("corrected", Self::Corrected), ("printed", Self::Printed)], text)
    }
}

pub struct Taylor {
    scale: Scale,
    valuation: Valuation,
    pub adaptation: Adaptation,
    /// The preprocessor averages this many finished jobs into one input.
    group: usize,
    /// The knapsack takes at most this many of the oldest jobs that fit.
    window: usize,
    waiting: WaitQueue,
    /// Storage, estimate and wait of the jobs that have not been learned from.
    finished: Vec<[f64; 3]>,
    next_adaptation: Option<Nanos>,
    /// The weights after each adaptation.
    pub history: Vec<(Nanos, Weights)>,
    /// The knapsacks that left out some jobs that fitted.
    pub bounded: usize,
}

impl Taylor {
    pub fn new(scale: Scale, valuation: Valuation, adaptation: Adaptation, group: usize, window: usize) -> Self {
        let (waiting, finished, history) = Default::default();
        Self {
            scale,
            valuation,
            adaptation,
            group,
            window,
            waiting,
            finished,
            next_adaptation: None,
            history,
            bounded: 0,
        }
    }

    fn value(&self, job: &Waiting) -> f64 {
        let [w1, w2, w3] = self.adaptation.state.weights;
        let c = (job.need.amount as f64 / self.scale.most_amount as f64).min(1.0);
        let r = (job.estimate() as f64 / self.scale.most_estimate as f64).min(1.0);
        let printed = w1 * c * r - w2 * r - w3 * c;
        TIE_BREAK + if self.valuation == Valuation::Printed { printed } else { (printed + w2 + w3).max(0.0) }
    }

    /// Makes the adaptation that fell due by `now`. Nothing has happened since, so it is as good as on time.
    fn catch_up(&mut self, now: Nanos) {
        let Some(due) = self.next_adaptation.filter(|&due| due <= now) else { return };
        let whole_groups = self.finished.len() / self.group * self.group;
        for group in self.finished[..whole_groups].chunks(self.group) {
            let [amount, estimate, wait] =
                [0, 1, 2].map(|part| group.iter().map(|job| job[part]).sum::<f64>() / group.len() as f64);
            self.adaptation.learn(amount > self.scale.large as f64, estimate > self.scale.long as f64, wait > estimate);
        }
        self.finished.drain(..whole_groups);
        self.history.push((due, self.adaptation.state.weights));
        self.next_adaptation = Some((now - (now - due) % self.scale.period).saturating_add(self.scale.period));
    }

    /// True if jobs that were left out may still fit.
    fn allocate(&mut self, reservation: &mut Reservation, availability: &mut Availability) -> bool {
        let (free, promised) = (availability.free(), *reservation);
        let fitting = self
            .waiting
            .after(None, Length::Careful, |amount, estimate| amount <= free.amount && promised.allows(amount, estimate))
            .filter(|job| job.need.fits(free) && self.value(job) > 0.0);
        let mut jobs: Vec<Waiting> = fitting.take(self.window + 1).collect();
        let cut = jobs.len() > self.window;
        jobs.truncate(self.window);
        let items: Vec<(Need, f64)> = jobs.iter().map(|job| (job.need, self.value(job))).collect();
        let (chosen, whole) = knapsack(&items, free);
        let mut is_held_back = false;
        for job in chosen.iter().map(|&index| jobs[index]) {
            // Each keeps the reservation by itself, but together they may not.
            if !reservation.allows(job.need.amount, job.estimate()) {
                is_held_back = true;
                continue;
            }
            reservation.admit(job.need.amount, job.estimate());
            self.waiting.remove(job.place());
            availability.start(job.id, job.need, job.estimate());
        }
        self.bounded += usize::from(cut || !whole);
        (cut || !whole || is_held_back) && !chosen.is_empty()
    }
}

impl Admission for Taylor {
    type Sees = Arrival;

    fn submit(&mut self, job: ResourceRequest, _seen: Arrival) {
        if self.next_adaptation.is_none() {
            self.next_adaptation = Some(job.submitted.saturating_add(self.scale.period));
            self.history.push((job.submitted, self.adaptation.state.weights));
        }
        self.waiting.insert(Waiting { key: 0, id: job.id, need: job.need, lengths: [job.estimate; 2] });
    }

    fn finish(&mut self, job: &ResourceRequest, started: Nanos, now: Nanos) {
        // A job that ends on the hour belongs to the hour that ends.
        self.catch_up(now - 1);
        self.finished.push([job.need.amount, job.estimate, started - job.submitted].map(|value| value as f64));
    }

    fn admit(&mut self, trigger: Trigger, availability: &mut Availability) {
        if matches!(trigger, Trigger::Settled) {
            self.admit_behind(Reservation { window: NEVER, spare: 0 }, availability);
        }
    }

    fn admit_behind(&mut self, mut reservation: Reservation, availability: &mut Availability) {
        self.catch_up(availability.now);
        while self.allocate(&mut reservation, availability) {}
    }
}
