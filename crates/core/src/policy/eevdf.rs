use super::defaults::{PlainOptions, Surroundings, WholeColumn};
use super::fair::{Timeline, Virtual, Weight, in_nanos, scaled};
use super::interface::{Criterion, Policy, Preemption, Stop, Turn};
use crate::error::Result;
use crate::job::{Arrival, Declared, Slot, put};
use crate::options::Options;
use crate::time::{MICROSECOND, Nanos, parse_positive};

/// On one CPU, since Linux 6.14.
pub const BASE_SLICE: Nanos = 700 * MICROSECOND;
/// The most lag that a job takes through a sleep, in slices.
const MOST_LAG: i128 = 2;

#[derive(Clone, Copy)]
pub struct EevdfOptions {
    slice: Option<Nanos>,
}

impl PlainOptions for EevdfOptions {
    type Policy<'a> = Eevdf<'a>;

    const COLUMN: Option<WholeColumn> = Some(WholeColumn::NICE);

    fn parse(options: &Options) -> Result<Self> {
        options.allow_only(&["slice"])?;
        Ok(Self { slice: options.get("slice", parse_positive)? })
    }

    fn build<'a>(&self, Surroundings { declared, cpus, .. }: Surroundings<'a>) -> Eevdf<'a> {
        let slice = self.slice.unwrap_or(scaled(BASE_SLICE, cpus));
        Eevdf { slice, has_several_cpus: cpus > 1, declared, ..Eevdf::default() }
    }
}

/// Earliest eligible virtual deadline first, Linux's scheduler since version 6.6.
///
/// A job's lag is the weighted mean of the virtual run times less its own. It is eligible while that is not negative.
#[derive(Default)]
pub struct Eevdf<'a> {
    slice: Nanos,
    has_several_cpus: bool,
    declared: &'a [Declared],
    jobs: Vec<JobState>,
    /// By deadline. The mean can fall, so one may have ceased to be eligible.
    eligible: Timeline,
    /// By virtual run time.
    ahead: Timeline,
    /// Those that were running until this instant, by virtual run time.
    handed_back: Timeline,
    /// Over the jobs that count in the mean: their weights, and weight × virtual run time.
    total_weight: i128,
    total_runtime: Virtual,
    /// The mean when the last job left.
    idle_mean: Virtual,
    arrivals: u64,
    clock: Nanos,
}

struct JobState {
    weight: Weight,
    arrival: u64,
    runtime: Virtual,
    deadline: Virtual,
    slice_left: Nanos,
    woke: Nanos,
    /// As of when it fell asleep.
    lag: Virtual,
    /// It sleeps, but stays among those ahead until its negative lag has worn off.
    lingers: bool,
}

impl Eevdf<'_> {
    fn advance(&mut self, now: Nanos) {
        if std::mem::replace(&mut self.clock, now) != now {
            while let Some(slot) = self.handed_back.pop() {
                self.enqueue(slot);
            }
        }
    }

    fn mean(&self) -> Virtual {
        self.total_runtime.checked_div_euclid(self.total_weight).unwrap_or(self.idle_mean)
    }

    fn is_eligible(&self, slot: Slot) -> bool {
        self.jobs[slot].runtime * self.total_weight <= self.total_runtime
    }

    fn enqueue(&mut self, slot: Slot) {
        let job = &self.jobs[slot];
        match self.is_eligible(slot) {
            true => self.eligible.push(job.deadline, job.arrival, slot),
            false => self.ahead.push(job.runtime, job.arrival, slot),
        }
    }

    fn request(&mut self, slot: Slot, slice: Nanos) {
        let job = &mut self.jobs[slot];
        (job.slice_left, job.deadline) = (slice, job.runtime + job.weight.to_virtual(slice));
    }

    fn join(&mut self, slot: Slot, slice: Nanos) {
        let (mean, job) = (self.mean(), &mut self.jobs[slot]);
        let weight = i128::from(job.weight.value);
        // Joining moves the mean toward the job, so it starts further away and ends up with the lag that it had.
        job.runtime = mean - (job.lag * (self.total_weight + weight)).checked_div(self.total_weight).unwrap_or(0);
        self.total_weight += weight;
        self.total_runtime += weight * job.runtime;
        self.request(slot, slice);
        self.enqueue(slot);
    }

    fn leave(&mut self, slot: Slot) {
        let (mean, job) = (self.mean(), &mut self.jobs[slot]);
        let most = if job.lingers { 0 } else { MOST_LAG * job.weight.to_virtual(self.slice) };
        (job.lag, job.lingers, self.idle_mean) = ((mean - job.runtime).clamp(0, most), false, mean);
        self.total_weight -= i128::from(job.weight.value);
        self.total_runtime -= i128::from(job.weight.value) * job.runtime;
    }

    fn charge(&mut self, slot: Slot, used: Nanos) {
        let job = &self.jobs[slot];
        let mut runtime = job.runtime + job.weight.to_virtual(used);
        if self.has_several_cpus {
            // A job can use only one CPU, whatever its weight, so its lag could grow without end.
            let (mean, most) = (self.mean(), 2 * MOST_LAG * job.weight.to_virtual(self.slice));
            runtime = runtime.clamp(mean - most, mean + most);
        }
        let job = &mut self.jobs[slot];
        self.total_runtime += i128::from(job.weight.value) * (runtime - job.runtime);
        (job.runtime, job.slice_left) = (runtime, job.slice_left.saturating_sub(used));
    }

    /// The eligible job with the earliest deadline, which it leaves first in `eligible`.
    fn earliest(&mut self) -> Option<Slot> {
        while let Some(slot) = self.ahead.first().filter(|&slot| self.is_eligible(slot)) {
            self.ahead.pop();
            if self.jobs[slot].lingers { self.leave(slot) } else { self.enqueue(slot) }
        }
        while let Some(slot) = self.eligible.first().filter(|&slot| !self.is_eligible(slot)) {
            self.eligible.pop();
            self.enqueue(slot);
        }
        self.eligible.first()
    }

    /// On several CPUs, all the eligible jobs may be running.
    fn least_ahead(&mut self) -> Option<Slot> {
        loop {
            let slot = self.ahead.pop()?;
            if !self.jobs[slot].lingers {
                return Some(slot);
            }
            self.leave(slot);
        }
    }
}

impl Policy for Eevdf<'_> {
    type Sees = Arrival;

    fn preemption(&self) -> Preemption {
        Preemption::LastOfMany
    }

    fn standing(&self, slot: Slot, _from: Nanos, pick: u64) -> (u64, u64) {
        (in_nanos(self.jobs[slot].runtime), pick)
    }

    /// A new job asks for half a slice, as the others have that left on average.
    fn arrive(&mut self, slot: Slot, job: Arrival, now: Nanos) {
        self.advance(now);
        let (weight, arrival) = (Weight::of(&self.declared[job.declared as usize]), self.arrivals);
        let job =
            JobState { weight, arrival, runtime: 0, deadline: 0, slice_left: 0, woke: now, lag: 0, lingers: false };
        put(&mut self.jobs, slot, job);
        self.arrivals += 1;
        self.join(slot, self.slice.div_ceil(2));
    }

    fn wake(&mut self, slot: Slot, now: Nanos) {
        self.advance(now);
        self.jobs[slot].woke = now;
        if !std::mem::take(&mut self.jobs[slot].lingers) {
            self.join(slot, self.slice);
        }
    }

    fn stop(&mut self, slot: Slot, why: Stop, used: Nanos, now: Nanos) {
        self.advance(now);
        self.charge(slot, used);
        if self.jobs[slot].slice_left == 0 {
            self.request(slot, self.slice);
        }
        match why {
            Stop::Preempted => self.handed_back.push(self.jobs[slot].runtime, self.jobs[slot].arrival, slot),
            Stop::Expired => self.enqueue(slot),
            Stop::Blocked if !self.is_eligible(slot) => {
                self.jobs[slot].lingers = true;
                self.enqueue(slot);
            }
            Stop::Blocked | Stop::Finished => self.leave(slot),
        }
    }

    /// A running job keeps its slice, unless it is no longer eligible and the job that has just woken is next.
    fn pick(&mut self, now: Nanos) -> Option<Turn> {
        self.advance(now);
        let earliest = self.earliest();
        let has_woken = earliest.is_some_and(|slot| self.jobs[slot].woke == now);
        let slot = match self.handed_back.first() {
            Some(running) if self.is_eligible(running) || !has_woken => self.handed_back.pop(),
            _ => self.eligible.pop().or_else(|| self.least_ahead()),
        }?;
        Some(Turn { slot, slice: self.jobs[slot].slice_left })
    }

    fn ready_jobs(&self, _now: Nanos) -> Vec<(Slot, Criterion)> {
        let all = self.eligible.sorted().chain(self.ahead.sorted()).chain(self.handed_back.sorted());
        let mut slots = Vec::from_iter(all.filter(|&slot| !self.jobs[slot].lingers));
        slots.sort_by_key(|&slot| (!self.is_eligible(slot), self.jobs[slot].deadline, self.jobs[slot].arrival));
        let deadline = |slot: Slot| self.is_eligible(slot).then(|| in_nanos(self.jobs[slot].deadline));
        slots.into_iter().map(|slot| (slot, Criterion::VirtualDeadline(deadline(slot)))).collect()
    }

    fn quanta(&self) -> Option<Vec<Nanos>> {
        Some(vec![self.slice])
    }

    fn turns(&self, run: Nanos) -> u64 {
        run.div_ceil(self.slice)
    }
}
