//! Policies of every type behind one.

use super::view::JobView;
use crate::forecast::Horizon;
use crate::job::{Arrival, Slot};
use crate::policy::{Criterion, Place, Policy, Preemption, Stop, Turn};
use crate::time::Nanos;

pub type AnyPolicy<'a> = Screened<dyn Policy<Sees = Everything> + 'a>;

pub struct Everything(Arrival, Nanos);

impl JobView for Everything {
    const ORACLE: bool = true;

    fn of(known: Arrival, run: Nanos) -> Self {
        Self(known, run)
    }
}

/// Is shown everything, and passes on only what the policy inside may see.
pub struct Screened<P: ?Sized>(Box<P>);

impl<'a> AnyPolicy<'a> {
    pub fn new(policy: impl Policy<Sees: JobView> + 'a) -> Self {
        Self(Box::new(Screened(Box::new(policy))))
    }
}

impl<P: Policy<Sees: JobView> + ?Sized> Policy for Screened<P> {
    type Sees = Everything;

    fn preemption(&self) -> Preemption {
        self.0.preemption()
    }

    fn standing(&self, slot: Slot, from: Nanos, pick: u64) -> (u64, u64) {
        self.0.standing(slot, from, pick)
    }

    fn may_lose_cpu(&self, slot: Slot, used: Nanos) -> bool {
        self.0.may_lose_cpu(slot, used)
    }

    fn serves_in_order(&self) -> bool {
        self.0.serves_in_order()
    }

    fn horizon(&self) -> Horizon {
        self.0.horizon()
    }

    fn ready_jobs(&self, now: Nanos) -> Vec<(Slot, Criterion)> {
        self.0.ready_jobs(now)
    }

    fn arrive(&mut self, slot: Slot, job: Everything, now: Nanos) {
        self.0.arrive(slot, JobView::of(job.0, job.1), now);
    }

    fn wake(&mut self, slot: Slot, now: Nanos) {
        self.0.wake(slot, now);
    }

    fn stop(&mut self, slot: Slot, why: Stop, used: Nanos, now: Nanos) {
        self.0.stop(slot, why, used, now);
    }

    fn pick(&mut self, now: Nanos) -> Option<Turn> {
        self.0.pick(now)
    }

    fn timer(&self) -> Nanos {
        self.0.timer()
    }

    fn on_timer(&mut self, now: Nanos) {
        self.0.on_timer(now);
    }

    fn describe(&self, slot: Slot) -> Option<Place> {
        self.0.describe(slot)
    }

    fn quanta(&self) -> Option<Vec<Nanos>> {
        self.0.quanta()
    }

    fn turns(&self, run: Nanos) -> u64 {
        self.0.turns(run)
    }
}
