//! EASY backfilling: the first blocked job gets a reservation, and others may start if they do not delay it.

use super::availability::Availability;
use super::estimates::{Estimates, Guess};
use super::interface::{Admission, ResourceRequest, Trigger};
use super::wait_queue::{WaitQueue, Waiting};
use crate::error::Result;
use crate::job::put;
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

/// The promise to the first job that is blocked.
#[derive(Clone, Copy)]
struct Reservation {
    /// The time until it can start.
    window: Nanos,
    /// What will be free then, beyond its own need.
    spare: u64,
    is_overdue: bool,
}

pub struct Easy<E> {
    estimates: E,
    order: Order,
    /// Jobs that seem this short start whenever they fit, and overdue jobs get no preference in backfilling. Without
    /// it, a long overload turns a sorted queue into a plain one.
    pub express: Option<Nanos>,
    /// The job that has waited longest, and since when it has been that.
    oldest: (usize, Nanos),
    /// Keyed by the time of submission.
    by_arrival: WaitQueue,
    by_rank: WaitQueue,
    /// By job: when it was submitted, and what is thought of it.
    jobs: Vec<(Nanos, Guess)>,
}

impl<E: Estimates> Easy<E> {
    pub fn new(estimates: E, order: Order) -> Self {
        Self {
            estimates,
            order,
            express: None,
            oldest: (0, 0),
            by_arrival: WaitQueue::default(),
            by_rank: WaitQueue::default(),
            jobs: Vec::new(),
        }
    }

    fn ranks(&self) -> bool {
        matches!(self.order, Order::SortedBackfill | Order::Sorted(_))
    }

    fn enter(&mut self, job: &ResourceRequest, guess: Guess) {
        let waiting = Waiting { key: job.submitted, id: job.id, need: job.need, estimate: guess.least_gap };
        put(&mut self.jobs, job.id, (job.submitted, guess));
        self.by_arrival.insert(waiting);
        if self.ranks() {
            self.by_rank.insert(Waiting { key: guess.rank, ..waiting });
        }
    }

    fn leave(&mut self, id: usize) {
        let (submitted, guess) = self.jobs[id];
        self.by_arrival.remove((submitted, id));
        if self.ranks() {
            self.by_rank.remove((guess.rank, id));
        }
    }

    fn start(&mut self, job: Waiting, availability: &mut Availability) {
        self.leave(job.id);
        self.estimates.start(job.id);
        availability.start(job.id, job.need, self.jobs[job.id].1.estimate);
    }

    /// What must be free for it to start.
    fn room_for(&self, job: &Waiting, availability: &Availability) -> u64 {
        let (submitted, guess) = self.jobs[job.id];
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
            let Some(job) = self.by_rank.after(place, |amount, gap| amount <= free && gap <= most).next() else {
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

    /// Starts the jobs that will not delay `head`: overdue ones in order of arrival, and then the others by rank.
    fn backfill(&mut self, head: Waiting, availability: &mut Availability) {
        let overdue_before = match self.order {
            Order::Sorted(max_wait) => availability.now.saturating_sub(max_wait),
            Order::SortedBackfill => 0,
            Order::Arrival | Order::NoBackfill => Nanos::MAX,
        };
        let (shadow, spare) = availability.reservation(self.room_for(&head, availability));
        let is_overdue = self.jobs[head.id].0 < overdue_before;
        let mut reservation = Reservation { window: shadow - availability.now, spare, is_overdue };
        if self.express.is_none() {
            let mut place = None;
            while let Some(job) = self.next_to_backfill(&self.by_arrival, place, &reservation, availability)
                && job.key < overdue_before
            {
                place = Some(job.place());
                self.start_beside(job, &mut reservation, availability);
            }
        }
        let mut place = None;
        while let Some(job) = self.next_to_backfill(&self.by_rank, place, &reservation, availability) {
            place = Some(job.place());
            self.start_beside(job, &mut reservation, availability);
        }
    }

    /// The first job after `place` that fits now, and either ends before the reservation or leaves it enough.
    fn next_to_backfill(
        &self,
        queue: &WaitQueue,
        place: Option<(u64, usize)>,
        reservation: &Reservation,
        availability: &Availability,
    ) -> Option<Waiting> {
        let (free, Reservation { window, spare, .. }) = (availability.free().amount, *reservation);
        let mut candidates = queue.after(place, |amount, gap| amount <= free && (gap <= window || amount <= spare));
        candidates.find(|job| {
            let spares_head = self.ends_before(job, reservation) || job.need.amount <= spare;
            spares_head && self.room_for(job, availability) <= free
        })
    }

    /// An overdue head is not gambled with: the job's whole estimate must fit, and not just its least gap.
    fn ends_before(&self, job: &Waiting, reservation: &Reservation) -> bool {
        let length = if reservation.is_overdue { self.jobs[job.id].1.estimate } else { job.estimate };
        length <= reservation.window
    }

    fn start_beside(&mut self, job: Waiting, reservation: &mut Reservation, availability: &mut Availability) {
        if !self.ends_before(&job, reservation) {
            reservation.spare -= job.need.amount;
        }
        self.start(job, availability);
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
        match trigger {
            Trigger::Settled => {}
            // As in the simulator behind the published schedules.
            Trigger::Submitted(need) if self.order == Order::Arrival && !need.fits(availability.free()) => {}
            _ => {
                self.start_express(availability);
                if let Some(head) = self
                    .start_heads(availability)
                    .filter(|_| self.order != Order::NoBackfill && availability.free().amount > 0)
                {
                    self.backfill(head, availability);
                }
            }
        }
    }
}
