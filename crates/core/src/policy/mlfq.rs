use super::interface::{Place, Policy, Stop, Turn};
use super::queues::Queues;
use super::table::Table;
use crate::job::{Arrival, Slot, put};
use crate::time::{NEVER, Nanos};

/// The multi-level feedback queue of a [`Table`].
pub struct Mlfq {
    table: Table,
    jobs: Vec<JobState>,
    queues: Queues,
    /// Counts boosts. A state from an earlier epoch means "at the top, afresh", so a boost visits no job.
    epoch: u64,
    next_boost: Nanos,
}

#[derive(Clone, Copy)]
struct JobState {
    place: Place,
    epoch: u64,
}

impl Mlfq {
    pub fn new(table: Table) -> Self {
        let next_boost = table.boost.unwrap_or(NEVER);
        Self { table, jobs: Vec::new(), queues: Queues::default(), epoch: 0, next_boost }
    }

    /// Call it whenever a job may have sat out a boost. A running job has not, since it is handed back before one.
    #[inline(always)]
    fn refreshed(&mut self, slot: Slot) -> &Place {
        let job = &mut self.jobs[slot];
        if job.epoch != self.epoch {
            *job = JobState { place: Place::default(), epoch: self.epoch };
        }
        &job.place
    }

    #[cold]
    fn schedule_boost(&mut self, now: Nanos) {
        self.next_boost = self.table.boost.map_or(NEVER, |period| (now - now % period).saturating_add(period));
    }
}

impl Policy for Mlfq {
    type Sees = Arrival;

    fn preempts(&self) -> bool {
        true
    }

    #[inline(always)]
    fn arrive(&mut self, slot: Slot, _job: Arrival, now: Nanos) {
        if self.next_boost <= now {
            // Boosts fell due while the machine was empty.
            self.schedule_boost(now);
        }
        put(&mut self.jobs, slot, JobState { place: Place::default(), epoch: self.epoch });
        self.queues.make_room(slot);
        self.queues.push_back(0, slot);
    }

    fn wake(&mut self, slot: Slot, _now: Nanos) {
        let queue = self.refreshed(slot).queue;
        if self.table.io_bump { self.queues.push_front(queue, slot) } else { self.queues.push_back(queue, slot) }
    }

    #[inline(always)]
    fn stop(&mut self, slot: Slot, why: Stop, used: Nanos, _now: Nanos) {
        if why == Stop::Finished {
            return;
        }
        let place = &mut self.jobs[slot].place;
        place.quantum_used += used;
        if why == Stop::Preempted {
            return self.queues.push_front(place.queue, slot);
        }
        let level = self.table.levels[place.queue];
        let quantum_ended = why == Stop::Expired || place.quantum_used >= level.quantum;
        if why == Stop::Blocked && self.table.io_stay {
            // As in the textbook, a quantum that ended with this I/O is still charged after the refill.
            *place = Place { queue: place.queue, ..Place::default() };
        }
        if quantum_ended {
            place.quantum_used = 0;
            place.quanta_used += 1;
            if place.quanta_used == level.allotment {
                *place = Place { queue: (place.queue + 1).min(self.table.levels.len() - 1), ..Place::default() };
            }
        }
        if why == Stop::Expired {
            self.queues.push_back(place.queue, slot);
        }
    }

    #[inline(always)]
    fn pick(&mut self, _now: Nanos) -> Option<Turn> {
        let (queue, slot) = self.queues.pop()?;
        Some(Turn { slot, slice: self.table.levels[queue].quantum - self.refreshed(slot).quantum_used })
    }

    #[inline(always)]
    fn timer(&self) -> Nanos {
        self.next_boost
    }

    fn on_timer(&mut self, now: Nanos) {
        self.queues.merge_into_top();
        self.epoch += 1;
        self.schedule_boost(now);
    }

    fn describe(&self, slot: Slot) -> Option<Place> {
        Some(self.jobs[slot].place)
    }

    fn turns(&self, run: Nanos) -> u64 {
        self.table.turns(run)
    }
}
