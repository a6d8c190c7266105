//! The batch emulator, in which a job holds what it needs until it ends.
//!
//! At one instant, in this order: estimates that are outlived are corrected, jobs are submitted (in the trace's
//! order), and jobs finish (in the order of their starts). The policy may start jobs after each, and after all.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::job::Job;
use super::machine::Machine;
use super::outcome::{Finished, Keep, Outcome};
use crate::admission::{Admission, Availability, Need, ResourceRequest, Trigger};
use crate::error::{Error, Result, fail};
use crate::oracle::JobView;
use crate::time::{NEVER, Nanos};

/// A machine part of the way through some jobs.
#[derive(Clone)]
pub(super) struct BatchEmulator {
    availability: Availability,
    /// By job; `NEVER` until it starts.
    pub starts: Vec<Nanos>,
    /// The finish, the place among all starts, and the job.
    finishes: BinaryHeap<Reverse<(Nanos, usize, usize)>>,
    submitted: usize,
    started: usize,
}

impl BatchEmulator {
    pub fn new(capacity: Need, jobs: usize) -> Self {
        let (availability, starts) = (Availability::new(capacity, jobs), vec![NEVER; jobs]);
        Self { availability, starts, finishes: BinaryHeap::new(), submitted: 0, started: 0 }
    }

    /// Handles every event before `end`.
    pub fn run_until<A: Admission<Sees: JobView>>(
        &mut self,
        end: Nanos,
        policy: &mut A,
        jobs: &[Job],
        requests: &[ResourceRequest],
    ) {
        let Self { availability, starts, finishes, submitted, started } = self;
        loop {
            let next_finish = finishes.peek().map_or(NEVER, |finish| finish.0.0);
            let now = jobs.get(*submitted).map_or(NEVER, |job| job.arrival).min(next_finish);
            if now >= end {
                return;
            }
            availability.now = now;
            // No pass follows a correction, so it can wait for the next event. A job that ends as expected is gone at once.
            while let Some((id, end)) = availability.due() {
                availability.release(id);
                let elapsed = end - starts[id];
                if elapsed < jobs[id].run {
                    let longer = policy.overrun(&requests[id], elapsed).max(elapsed + 1);
                    availability.hold(id, requests[id].need, starts[id].saturating_add(longer));
                }
            }
            loop {
                let trigger = if let Some(job) = jobs.get(*submitted).filter(|job| job.arrival == now) {
                    policy.submit(requests[*submitted], JobView::of(job.known, job.run));
                    *submitted += 1;
                    Trigger::Submitted(requests[*submitted - 1].need)
                } else if let Some(&Reverse((_, _, id))) = finishes.peek().filter(|finish| finish.0.0 == now) {
                    finishes.pop();
                    availability.release(id);
                    policy.finish(&requests[id], starts[id], now);
                    Trigger::Finished
                } else {
                    Trigger::Settled
                };
                policy.admit(trigger, availability);
                for id in availability.take_started() {
                    (starts[id], *started) = (now, *started + 1);
                    finishes.push(Reverse((now.saturating_add(jobs[id].run), *started, id)));
                }
                if matches!(trigger, Trigger::Settled) {
                    break;
                }
            }
        }
    }

    /// When each job starts.
    pub fn run<A: Admission<Sees: JobView>>(
        mut self,
        policy: &mut A,
        jobs: &[Job],
        requests: &[ResourceRequest],
    ) -> Result<Vec<Nanos>> {
        self.run_until(NEVER, policy, jobs, requests);
        if !self.finishes.is_empty() {
            fail!("the schedule runs past 584 years, the limit of the clock");
        }
        match jobs.len() - self.started {
            0 => Ok(self.starts),
            stuck => Err(Error::Refused(format!(
                "it stalls: the machine is empty, yet it admits no waiting job (of {stuck})"
            ))),
        }
    }
}

/// When each job starts, on a machine that is empty at first. `requests` go with `jobs`, and each fits `capacity`.
pub fn replay<A: Admission<Sees: JobView>>(
    policy: &mut A,
    jobs: &[Job],
    requests: &[ResourceRequest],
    capacity: Need,
) -> Result<Vec<Nanos>> {
    BatchEmulator::new(capacity, jobs.len()).run(policy, jobs, requests)
}

/// The figures that every command reports. `jobs` must not be empty.
pub fn outcome(jobs: &[Job], starts_and_finishes: impl Iterator<Item = [Nanos; 2]>) -> Outcome {
    let mut outcome = Outcome::before(jobs.into(), Machine::default(), Keep::Responses);
    for (number, (job, [start, finish])) in jobs.iter().zip(starts_and_finishes).enumerate() {
        outcome.add_finished(Finished { number, arrival: job.arrival, run: job.run, start, finish });
    }
    outcome.makespan -= jobs.first().map_or(0, |first| first.arrival);
    outcome
}
