use super::defaults::{PlainOptions, Surroundings, WholeColumn};
use super::fair::{Timeline, Virtual, Weight, in_nanos, scaled};
use super::interface::{Criterion, Policy, Preemption, Stop, Turn};
use crate::error::Result;
use crate::job::{Arrival, Declared, Slot, put};
use crate::options::Options;
use crate::time::{MICROSECOND, MILLISECOND, Nanos, parse, parse_positive};

#[derive(Clone, Copy)]
pub struct CfsOptions {
    latency: Option<Nanos>,
    min_granularity: Option<Nanos>,
    wakeup_granularity: Option<Nanos>,
}

impl PlainOptions for CfsOptions {
    type Policy<'a> = Cfs<'a>;

    const COLUMN: Option<WholeColumn> = Some(WholeColumn::NICE);

    fn parse(options: &Options) -> Result<Self> {
        options.allow_only(&["latency", "min_granularity", "wakeup_granularity"])?;
        Ok(Self {
            latency: options.get("latency", parse_positive)?,
            min_granularity: options.get("min_granularity", parse_positive)?,
            wakeup_granularity: options.get("wakeup_granularity", parse)?,
        })
    }

    fn build<'a>(&self, Surroundings { declared, cpus, .. }: Surroundings<'a>) -> Cfs<'a> {
        Cfs {
            latency: self.latency.unwrap_or(scaled(6 * MILLISECOND, cpus)),
            min_granularity: self.min_granularity.unwrap_or(scaled(750 * MICROSECOND, cpus)),
            wakeup_granularity: self.wakeup_granularity.unwrap_or(scaled(MILLISECOND, cpus)),
            cpus: cpus as u64,
            declared,
            ..Cfs::default()
        }
    }
}

/// Linux's Completely Fair Scheduler, as it was until version 6.5: the least virtual run time runs.
#[derive(Default)]
pub struct Cfs<'a> {
    /// The period in which every runnable job should run.
    latency: Nanos,
    min_granularity: Nanos,
    /// By how much a job that wakes must lead a running one to preempt it.
    wakeup_granularity: Nanos,
    cpus: u64,
    declared: &'a [Declared],
    jobs: Vec<JobState>,
    ready: Timeline,
    /// Those that were running until this instant.
    handed_back: Timeline,
    runnable: u64,
    total_weight: u64,
    /// Follows the least virtual run time, and never falls.
    floor: Virtual,
    tickets: u64,
    clock: Nanos,
}

struct JobState {
    weight: Weight,
    arrival: u64,
    runtime: Virtual,
    slice_used: Nanos,
    woke: Nanos,
}

impl Cfs<'_> {
    fn advance(&mut self, now: Nanos) {
        if std::mem::replace(&mut self.clock, now) != now {
            while let Some(slot) = self.handed_back.pop() {
                self.enqueue(slot);
            }
        }
    }

    fn enqueue(&mut self, slot: Slot) {
        self.tickets += 1;
        self.jobs[slot].slice_used = 0;
        self.ready.push(self.jobs[slot].runtime, self.tickets, slot);
    }

    fn join(&mut self, slot: Slot, now: Nanos) {
        self.advance(now);
        self.runnable += 1;
        self.total_weight += u64::from(self.jobs[slot].weight.value);
        self.jobs[slot].woke = now;
    }

    /// Its share of the period.
    fn slice(&self, slot: Slot) -> Nanos {
        let period = self.latency.max(self.min_granularity.saturating_mul(self.runnable.div_ceil(self.cpus)));
        let claim = u128::from(period) * u128::from(u64::from(self.jobs[slot].weight.value) * self.cpus);
        ((claim / u128::from(self.total_weight)).min(period.into()) as Nanos).max(self.min_granularity)
    }

    /// A sleeper gets a credit of half the latency at most.
    fn catch_up(&mut self, slot: Slot) {
        let credit = Weight::NORMAL.to_virtual(self.latency / 2);
        self.jobs[slot].runtime = self.jobs[slot].runtime.max(self.floor - credit);
    }

    fn is_preempted(&self, running: Slot, now: Nanos) -> bool {
        self.ready.first().map(|first| &self.jobs[first]).is_some_and(|rival| {
            let lead = self.jobs[running].runtime - rival.runtime;
            rival.woke == now && lead > rival.weight.to_virtual(self.wakeup_granularity)
        })
    }
}

impl Policy for Cfs<'_> {
    type Sees = Arrival;

    fn preemption(&self) -> Preemption {
        Preemption::LastOfMany
    }

    fn standing(&self, slot: Slot, _from: Nanos, pick: u64) -> (u64, u64) {
        (in_nanos(self.jobs[slot].runtime), pick)
    }

    /// A new job starts one slice behind, so that it takes nothing from the period under way.
    fn arrive(&mut self, slot: Slot, job: Arrival, now: Nanos) {
        let weight = Weight::of(&self.declared[job.declared as usize]);
        put(&mut self.jobs, slot, JobState { weight, arrival: self.tickets, runtime: 0, slice_used: 0, woke: now });
        self.join(slot, now);
        self.jobs[slot].runtime = self.floor + weight.to_virtual(self.slice(slot));
        self.enqueue(slot);
    }

    fn wake(&mut self, slot: Slot, now: Nanos) {
        self.join(slot, now);
        self.catch_up(slot);
        self.enqueue(slot);
    }

    fn stop(&mut self, slot: Slot, why: Stop, used: Nanos, now: Nanos) {
        self.advance(now);
        let job = &mut self.jobs[slot];
        job.runtime += job.weight.to_virtual(used);
        job.slice_used += used;
        let others = self.ready.first().into_iter().chain(self.handed_back.first());
        self.floor =
            self.floor.max(others.fold(self.jobs[slot].runtime, |least, other| least.min(self.jobs[other].runtime)));
        // On several CPUs, a heavy job falls behind even if it never waits.
        self.catch_up(slot);
        match why {
            Stop::Preempted => self.handed_back.push(self.jobs[slot].runtime, self.jobs[slot].arrival, slot),
            Stop::Expired => self.enqueue(slot),
            Stop::Blocked | Stop::Finished => {
                self.runnable -= 1;
                self.total_weight -= u64::from(self.jobs[slot].weight.value);
            }
        }
    }

    fn pick(&mut self, now: Nanos) -> Option<Turn> {
        self.advance(now);
        while let Some(slot) = self.handed_back.first().filter(|&slot| !self.is_preempted(slot, now)) {
            self.handed_back.pop();
            // Its slice has shrunk if more jobs share the period.
            match self.slice(slot).saturating_sub(self.jobs[slot].slice_used) {
                0 => self.enqueue(slot),
                slice => return Some(Turn { slot, slice }),
            }
        }
        self.ready.pop().map(|slot| Turn { slot, slice: self.slice(slot) })
    }

    fn ready_jobs(&self, _now: Nanos) -> Vec<(Slot, Criterion)> {
        let mut slots = Vec::from_iter(self.ready.sorted().chain(self.handed_back.sorted()));
        slots.sort_by_key(|&slot| self.jobs[slot].runtime);
        slots.into_iter().map(|slot| (slot, Criterion::VirtualRuntime(in_nanos(self.jobs[slot].runtime)))).collect()
    }

    fn turns(&self, run: Nanos) -> u64 {
        run.div_ceil(self.latency.max(self.min_granularity))
    }
}
