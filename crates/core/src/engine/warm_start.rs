//! A batch replay that begins on the machine as earlier jobs left it.

use super::batch::BatchEmulator;
use super::job::Job;
use crate::admission::{
    Admission, Availability, Easy, InheritedQueue, Leeway, Need, Order, Requests, Reservation, ResourceRequest, Trigger,
};
use crate::error::Result;
use crate::oracle::JobView;
use crate::time::Nanos;

/// The earlier jobs, replayed once up to the first later arrival.
pub struct WarmStart {
    jobs: Vec<Job>,
    requests: Vec<ResourceRequest>,
    emulator: BatchEmulator,
    queue: InheritedQueue,
    inherited: Inherited,
}

/// Of the earlier jobs, at the handover.
#[derive(Debug, Clone, Copy, Default, PartialEq, serde::Serialize)]
pub struct Inherited {
    pub running: usize,
    pub waiting: usize,
}

impl WarmStart {
    /// `requests` go with the earlier `jobs`, none of which arrives after `handover`, the first later arrival.
    pub fn new(
        jobs: Vec<Job>,
        requests: Vec<ResourceRequest>,
        handover: Nanos,
        later_jobs: usize,
        capacity: Need,
    ) -> Self {
        let (mut emulator, mut unused) =
            (BatchEmulator::new(capacity, jobs.len() + later_jobs), Easy::new(Requests, Order::Arrival));
        let mut both = Handover { earlier_jobs: jobs.len(), queue: InheritedQueue::default(), policy: &mut unused };
        emulator.run_until(handover, &mut both, &jobs, &requests);
        let mut inherited = Inherited::default();
        for (job, &start) in jobs.iter().zip(&emulator.starts) {
            inherited.waiting += usize::from(start >= handover);
            inherited.running += usize::from(start < handover && start.saturating_add(job.run) > handover);
        }
        Self { queue: both.queue, jobs, requests, emulator, inherited }
    }

    pub fn jobs(&self) -> &[Job] {
        &self.jobs
    }

    pub fn inherited(&self) -> Inherited {
        self.inherited
    }

    /// When the earlier jobs start, and when the later `jobs` do.
    pub fn replay<A: Admission<Sees: JobView>>(
        &self,
        policy: &mut A,
        jobs: &[Job],
        requests: &[ResourceRequest],
    ) -> Result<[Vec<Nanos>; 2]> {
        let earlier_jobs = self.jobs.len();
        let renumbered = requests.iter().map(|request| ResourceRequest { id: earlier_jobs + request.id, ..*request });
        let requests = Vec::from_iter(self.requests.iter().copied().chain(renumbered));
        let mut both = Handover { earlier_jobs, queue: self.queue.clone(), policy };
        let mut starts = self.emulator.clone().run(&mut both, &[&self.jobs, jobs].concat(), &requests)?;
        let later = starts.split_off(earlier_jobs);
        Ok([starts, later])
    }
}

/// The earlier jobs stay at the head of the queue. The policy never hears of them, and gets what they leave.
struct Handover<'a, A> {
    earlier_jobs: usize,
    queue: InheritedQueue,
    policy: &'a mut A,
}

impl<A: Admission> Admission for Handover<'_, A> {
    type Sees = A::Sees;

    fn submit(&mut self, job: ResourceRequest, seen: A::Sees) {
        if job.id < self.earlier_jobs { self.queue.submit(job) } else { self.policy.submit(job, seen) }
    }

    fn overrun(&mut self, job: &ResourceRequest, elapsed: Nanos) -> Nanos {
        if job.id < self.earlier_jobs { elapsed.saturating_mul(2) } else { self.policy.overrun(job, elapsed) }
    }

    fn finish(&mut self, job: &ResourceRequest, started: Nanos, now: Nanos) {
        if job.id >= self.earlier_jobs {
            self.policy.finish(job, started, now);
        }
    }

    fn admit(&mut self, trigger: Trigger, availability: &mut Availability) {
        match self.queue.admit(trigger, availability) {
            Leeway::All => self.policy.admit(trigger, availability),
            Leeway::AllFromNow => self.policy.admit(Trigger::Finished, availability),
            Leeway::Behind(reservation) => self.admit_behind(reservation, availability),
            Leeway::Nothing => {}
        }
    }

    fn admit_behind(&mut self, reservation: Reservation, availability: &mut Availability) {
        self.policy.admit_behind(reservation, availability);
    }
}
