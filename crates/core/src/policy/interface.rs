//! What an engine tells a CPU policy, and what it asks of it.

use crate::forecast::Horizon;
use crate::job::Slot;
use crate::time::{NEVER, Nanos};

/// Why a job left its CPU. When several hold at once, the later one here is reported.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    /// Handed back before a timer, an arrival or a wake-up; if picked again, it keeps its CPU.
    Preempted,
    Expired,
    Blocked,
    Finished,
}

/// A job, and the most CPU time that it may use before the policy hears of it again (above zero).
#[derive(Debug, Clone, Copy)]
pub struct Turn {
    pub slot: Slot,
    pub slice: Nanos,
}

/// Where a job stands in a policy with queues.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Place {
    /// 0 is the top, unless jobs name their queues.
    pub queue: usize,
    pub quantum_used: Nanos,
    /// Whole quanta used of its allotment.
    pub quanta_used: u64,
}

/// Which running jobs are handed back before an arrival or a wake-up.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Preemption {
    Never,
    All,
    /// Only as many as could lose their CPU, by [`Policy::standing`]. The schedule is the same as with all.
    Last,
    /// Its standings age while jobs run. So all are handed back while few run, and otherwise the last.
    LastOfMany,
}

/// What a policy judges a ready job by.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Criterion {
    /// Its place in the only queue.
    Order,
    /// The least is the top.
    Queue(usize),
    Remaining(Nanos),
    /// Within its queue.
    RemainingIn(usize, Nanos),
    Attained(Nanos),
    /// The greatest goes first.
    Length(Nanos),
    Priority(f64),
    ResponseRatio(f64),
    Tickets(u32),
    /// CPU time ÷ tickets, in nanoseconds.
    Pass(f64),
    VirtualRuntime(Nanos),
    /// `None` while the job is not eligible.
    VirtualDeadline(Option<Nanos>),
    Overdue,
    /// It waits to join a set.
    Unassigned,
}

pub trait Policy {
    /// What it learns of a job on arrival. Only an oracle's holds the run time.
    type Sees;

    fn preemption(&self) -> Preemption;

    /// Of a job that has worked since `from`; the greatest loses its CPU first. `pick` rises with each pick.
    fn standing(&self, _slot: Slot, _from: Nanos, pick: u64) -> (u64, u64) {
        (0, pick)
    }

    /// For [`Preemption::Last`] on one CPU, after an arrival: false if the running job, with `used` of its turn done,
    /// would surely be picked again.
    fn may_lose_cpu(&self, _slot: Slot, _used: Nanos) -> bool {
        true
    }

    /// Whether it runs each job to its end, in order of arrival, as long as none blocks. The engine then need not ask it.
    fn serves_in_order(&self) -> bool {
        false
    }

    fn horizon(&self) -> Horizon {
        Horizon::Task
    }

    fn arrive(&mut self, slot: Slot, job: Self::Sees, now: Nanos);

    /// A blocked job is ready again.
    fn wake(&mut self, slot: Slot, now: Nanos);

    /// `used` is the CPU time of this turn. Running jobs are handed back in the order last to first.
    fn stop(&mut self, slot: Slot, why: Stop, used: Nanos, now: Nanos);

    /// Takes the next ready job out of the policy's queues; `None` only when no job is ready.
    fn pick(&mut self, now: Nanos) -> Option<Turn>;

    /// When [`Policy::on_timer`] is due. It is not asked while there is no unfinished job.
    fn timer(&self) -> Nanos {
        NEVER
    }

    /// Must move the timer past `now`.
    fn on_timer(&mut self, _now: Nanos) {}

    /// Asked of a running job.
    fn describe(&self, _slot: Slot) -> Option<Place> {
        None
    }

    /// The ready jobs, in its own order where it has one.
    fn ready_jobs(&self, _now: Nanos) -> Vec<(Slot, Criterion)> {
        Vec::new()
    }

    /// Its queues' quanta as they now stand, top first, for the report.
    fn quanta(&self) -> Option<Vec<Nanos>> {
        None
    }

    /// About how many turns a job of this length takes by itself, so that a hopeless run is refused before it starts.
    fn turns(&self, _run: Nanos) -> u64 {
        1
    }
}
