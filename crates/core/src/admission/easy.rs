//! EASY backfilling: the first blocked job gets a reservation, and others may start if they do not delay it.

use super::availability::Availability;
use super::estimates::{Estimates, Guess};
use super::interface::{Admission, Reservation, ResourceRequest, Trigger};
use super::wait_queue::{Length, WaitQueue, Waiting};
use crate::error::Result;
use crate::job::put_beyond;
use crate::options::Options;
use crate::time::{NEVER, Nanos, parse_or_off};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Order {
    /// First come, first served.
    NoBackfill,
    Arrival,
    /// The queue by arrival, and the candidates for backfilling by rank.
    SortedBackfill,
    /// Both by rank, but jobs that have waited over this long go first, by arrival.
    Sorted(Nanos),
}

/// Of a sorted queue. What is `None` was not given.
pub struct SortedOptions {
    pub max_wait: Option<Nanos>,
    /// See [`Easy::express`].
    pub express: Option<Option<Nanos>>,
}

impl SortedOptions {
    pub fn parse(options: &Options) -> Result<Self> {
        options.allow_only(&["max_wait", "express"])?;
        Self::among_others(options)
    }

    pub(super) fn among_others(options: &Options) -> Result<Self> {
        Ok(Self {
            max_wait: options.get("max_wait", parse_or_off)?.map(|given| given.unwrap_or(NEVER)),
            express: options.get("express", parse_or_off)?,
        })
    }
}

/// Which of a job's lengths must fit before a reservation.
#[derive(Clone, Copy)]
enum Caution {
    LeastGap,
    /// An overdue job is not gambled with.
    Estimate,
    /// An inherited job must not depend on the policy's forecasts at all.
    Request,
}

#[derive(Clone, Copy)]
struct Known {
    submitted: Nanos,
    requested: Nanos,
    guess: Guess,
}

#[derive(Clone)]
pub struct Easy<E> {
    estimates: E,
    order: Order,
    /// Jobs that seem this short start whenever they fit, and overdue jobs get no preference in backfilling. Without
    /// it, a long overload turns a sorted queue into a plain one.
    pub express: Option<Nanos>,
    /// The wait after which a job is overdue grows to this share of the longest so far. In an overload, a strict limit
    /// cannot be kept, and only turns the sorted queue into a plain one.
    pub patience: f32,
    /// The job that has waited longest, and since when it has been that.
    oldest: (usize, Nanos),
    /// Keyed by the time of submission.
    by_arrival: WaitQueue,
    by_rank: WaitQueue,
    jobs: Vec<Known>,
}

impl<E: Estimates> Easy<E> {
    pub fn new(estimates: E, order: Order) -> Self {
        Self {
            estimates,
            order,
            express: None,
            patience: 0.0,
            oldest: (0, 0),
            by_arrival: WaitQueue::default(),
            by_rank: WaitQueue::default(),
            jobs: Vec::new(),
        }
    }

    fn ranks(&self) -> bool {
        matches!(self.order, Order::SortedBackfill | Order::Sorted(_))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.by_arrival.first().is_none()
    }

    pub(super) fn enter(&mut self, job: &ResourceRequest, guess: Guess) {
        let waiting =
            Waiting { key: job.submitted, id: job.id, need: job.need, lengths: [guess.least_gap, guess.estimate] };
        put_beyond(&mut self.jobs, job.id, Known { submitted: job.submitted, requested: job.estimate, guess });
        self.by_arrival.insert(waiting);
        if self.ranks() {
            self.by_rank.insert(Waiting { key: guess.rank, ..waiting });
        }
    }

    fn leave(&mut self, id: usize) {
        let Known { submitted, guess, .. } = self.jobs[id];
        self.by_arrival.remove((submitted, id));
        if self.ranks() {
            self.by_rank.remove((guess.rank, id));
        }
    }

    fn start(&mut self, job: Waiting, availability: &mut Availability) {
        self.start_for(job, self.jobs[job.id].guess.estimate, availability);
    }

    fn start_for(&mut self, job: Waiting, estimate: Nanos, availability: &mut Availability) {
        self.leave(job.id);
        self.estimates.start(job.id);
        availability.start(job.id, job.need, estimate);
    }

    /// What must be free for it to start.
    fn room_for(&self, job: &Waiting, availability: &Availability) -> u64 {
        let Known { submitted, guess, .. } = self.jobs[job.id];
        let is_patient = matches!(self.order, Order::Sorted(max_wait) if availability.now - submitted <= max_wait);
        (job.need.amount + if is_patient { (guess.headroom * availability.capacity as f64) as u64 } else { 0 })
            .min(availability.capacity)
    }

    /// It pauses while one overdue job stays first for a quarter of the longest wait, so that it cannot starve that job.
    fn start_express(&mut self, availability: &mut Availability) {
        let (Some(most), Order::Sorted(max_wait), Some(oldest)) = (self.express, self.order, self.by_arrival.first())
        else {
            return;
        };
        if self.oldest.0 != oldest.id {
            self.oldest = (oldest.id, availability.now);
        }
        let first_and_overdue_since = self.oldest.1.max(oldest.key.saturating_add(max_wait));
        if availability.now.saturating_sub(first_and_overdue_since) > max_wait / 4 {
            return;
        }
        let mut place = None;
        loop {
            let free = availability.free().amount;
            let Some(job) = self.by_rank.after(place, Length::Bold, |amount, gap| amount <= free && gap <= most).next()
            else {
                return;
            };
            place = Some(job.place());
            self.start(job, availability);
        }
    }

    /// Starts jobs from the head while they fit, and returns the one that does not.
    fn start_heads(&mut self, availability: &mut Availability) -> Option<Waiting> {
        loop {
            let oldest = self.by_arrival.first()?;
            let head = match self.order {
                Order::Sorted(max_wait) if availability.now - oldest.key <= max_wait => self.by_rank.first()?,
                _ => oldest,
            };
            if !head.need.fits(availability.free()) || self.room_for(&head, availability) > availability.free().amount {
                return Some(head);
            }
            self.start(head, availability);
        }
    }

    /// Jobs that were submitted before this are overdue.
    fn overdue_before(&self, now: Nanos) -> Nanos {
        match self.order {
            Order::Sorted(max_wait) => now.saturating_sub(max_wait),
            Order::SortedBackfill => 0,
            Order::Arrival | Order::NoBackfill => Nanos::MAX,
        }
    }

    /// One scheduling pass. It returns what is left of the reservation, if a job is blocked.
    pub(super) fn pass(&mut self, availability: &mut Availability) -> Option<Reservation> {
        if let (Order::Sorted(max_wait), Some(oldest)) = (&mut self.order, self.by_arrival.first()) {
            *max_wait = (*max_wait).max((f64::from(self.patience) * (availability.now - oldest.key) as f64) as Nanos);
        }
        self.start_express(availability);
        let head = self.start_heads(availability)?;
        if self.order == Order::NoBackfill || availability.free().amount == 0 {
            return Some(Reservation { window: 0, spare: 0 });
        }
        let (shadow, spare) = availability.reservation(self.room_for(&head, availability));
        let is_overdue = self.jobs[head.id].submitted < self.overdue_before(availability.now);
        let caution = if is_overdue { Caution::Estimate } else { Caution::LeastGap };
        Some(self.backfill(Reservation { window: shadow - availability.now, spare }, caution, availability))
    }

    /// Starts the jobs that keep the reservation: overdue ones in order of arrival, and then the others by rank.
    fn backfill(
        &mut self,
        mut reservation: Reservation,
        caution: Caution,
        availability: &mut Availability,
    ) -> Reservation {
        if self.express.is_none() {
            let (mut place, overdue_before) = (None, self.overdue_before(availability.now));
            while let Some(job) = self.next_to_backfill(&self.by_arrival, place, reservation, caution, availability)
                && job.key < overdue_before
            {
                place = Some(job.place());
                self.start_beside(job, &mut reservation, caution, availability);
            }
        }
        let mut place = None;
        while let Some(job) = self.next_to_backfill(&self.by_rank, place, reservation, caution, availability) {
            place = Some(job.place());
            self.start_beside(job, &mut reservation, caution, availability);
        }
        reservation
    }

    /// The first job after `place` that fits now, and keeps the reservation.
    fn next_to_backfill(
        &self,
        queue: &WaitQueue,
        place: Option<(u64, usize)>,
        reservation: Reservation,
        caution: Caution,
        availability: &Availability,
    ) -> Option<Waiting> {
        let free = availability.free().amount;
        let length = if matches!(caution, Caution::Estimate) { Length::Careful } else { Length::Bold };
        queue.after(place, length, |amount, gap| amount <= free && reservation.allows(amount, gap)).find(|job| {
            reservation.allows(job.need.amount, self.length(job, caution)) && self.room_for(job, availability) <= free
        })
    }

    fn length(&self, job: &Waiting, caution: Caution) -> Nanos {
        match caution {
            Caution::LeastGap => self.jobs[job.id].guess.least_gap,
            Caution::Estimate => self.jobs[job.id].guess.estimate,
            Caution::Request => self.jobs[job.id].requested,
        }
    }

    fn start_beside(
        &mut self,
        job: Waiting,
        reservation: &mut Reservation,
        caution: Caution,
        availability: &mut Availability,
    ) {
        let length = self.length(&job, caution);
        reservation.admit(job.need.amount, length);
        match caution {
            Caution::Request => self.start_for(job, length, availability),
            Caution::LeastGap | Caution::Estimate => self.start(job, availability),
        }
    }

    pub(super) fn makes_pass(&self, trigger: Trigger, availability: &Availability) -> bool {
        match trigger {
            Trigger::Settled => false,
            // As in the simulator behind the published schedules.
            Trigger::Submitted(need) => self.order != Order::Arrival || need.fits(availability.free()),
            Trigger::Finished => true,
        }
    }
}

impl<E: Estimates> Admission for Easy<E> {
    type Sees = E::Sees;

    fn submit(&mut self, job: ResourceRequest, seen: E::Sees) {
        let guess = self.estimates.submit(&job, seen);
        self.enter(&job, guess);
    }

    fn overrun(&mut self, job: &ResourceRequest, elapsed: Nanos) -> Nanos {
        self.estimates.overrun(job, elapsed)
    }

    fn finish(&mut self, job: &ResourceRequest, started: Nanos, now: Nanos) {
        self.estimates.finish(job, now - started);
        for (waiting, guess) in self.estimates.revised_guesses() {
            self.leave(waiting.id);
            self.enter(&waiting, guess);
        }
    }

    fn admit(&mut self, trigger: Trigger, availability: &mut Availability) {
        if self.makes_pass(trigger, availability) {
            self.pass(availability);
        }
    }

    fn admit_behind(&mut self, reservation: Reservation, availability: &mut Availability) {
        if self.order != Order::NoBackfill {
            self.backfill(reservation, Caution::Request, availability);
        }
    }
}
