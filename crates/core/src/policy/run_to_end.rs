use super::interface::{Policy, Preemption, Stop, Turn};
use crate::job::Slot;
use crate::time::{NEVER, Nanos};

/// Lets another policy choose which job starts next, and never takes a CPU from a job.
pub struct RunToEnd<P>(pub P);

impl<P: Policy> Policy for RunToEnd<P> {
    type Sees = P::Sees;

    fn preemption(&self) -> Preemption {
        Preemption::Never
    }

    fn arrive(&mut self, slot: Slot, job: P::Sees, now: Nanos) {
        self.0.arrive(slot, job, now);
    }

    fn wake(&mut self, slot: Slot, now: Nanos) {
        self.0.wake(slot, now);
    }

    fn stop(&mut self, slot: Slot, why: Stop, used: Nanos, now: Nanos) {
        self.0.stop(slot, why, used, now);
    }

    fn pick(&mut self, now: Nanos) -> Option<Turn> {
        // Its timer can only change the order of the ready jobs, so it may wait until now.
        if self.0.timer() <= now {
            self.0.on_timer(now);
        }
        Some(Turn { slice: NEVER, ..self.0.pick(now)? })
    }
}
