//! A budget for the runner's own CPU time, whatever slices a policy asks for. Only looking at jobs can be put off.

use nix::time::{ClockId, clock_gettime};
use turnaround_core::time::{MILLISECOND, Nanos, SECOND, from_duration};

/// Each unit of CPU time is paid for by this many that pass, which makes 1% of a CPU.
const PRICE: Nanos = 100;
/// So much of a quiet spell can be spent at once, and a busy one is paid for this long.
const MOST_SAVED: Nanos = 200 * MILLISECOND;
const MOST_OWED: Nanos = 3 * SECOND;
/// However much is owed, running jobs are looked at this often, and a new one this soon, since it may want no CPU at all.
const LONGEST_REST: Nanos = 150 * MILLISECOND;
const FIRST_LOOK: Nanos = 25 * MILLISECOND;
/// Blocked jobs may be many, and one that wakes goes on by itself.
const LONGEST_REST_OF_BLOCKED: Nanos = 600 * MILLISECOND;

pub fn cpu_time(clock: ClockId) -> Nanos {
    clock_gettime(clock).map_or(0, |time| from_duration(time.into()))
}

pub struct Pace {
    counted: Nanos,
    paid_at: Nanos,
    latest_look: Nanos,
    looked_at_blocked: Nanos,
}

impl Pace {
    /// What went before, such as training, is not counted.
    pub fn from_now() -> Self {
        Self { counted: cpu_time(ClockId::CLOCK_THREAD_CPUTIME_ID), paid_at: 0, latest_look: 0, looked_at_blocked: 0 }
    }

    /// Counts the work since the last call.
    pub fn count(&mut self, has_looked: bool, has_starts: bool, now: Nanos) {
        let total = cpu_time(ClockId::CLOCK_THREAD_CPUTIME_ID);
        let spent = total - std::mem::replace(&mut self.counted, total);
        self.paid_at = (self.paid_at.max(now.saturating_sub(MOST_SAVED)) + PRICE * spent).min(now + MOST_OWED);
        if has_looked {
            self.latest_look = now + LONGEST_REST;
        }
        if has_starts {
            self.latest_look = self.latest_look.min(now + FIRST_LOOK);
        }
    }

    /// Whether this look is to take in the blocked jobs.
    pub fn allows_blocked(&mut self, now: Nanos) -> bool {
        let allows = now >= self.paid_at.min(self.looked_at_blocked + LONGEST_REST_OF_BLOCKED);
        self.looked_at_blocked = if allows { now } else { self.looked_at_blocked };
        allows
    }

    /// No look comes before this.
    pub fn rests_until(&self) -> Nanos {
        self.paid_at.min(self.latest_look)
    }
}
