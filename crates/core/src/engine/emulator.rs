//! The event loop.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::job::Job;
use super::machine::{Machine, over_budget};
use super::observer::{Event, Observer};
use super::outcome::{Keep, Outcome};
use super::source::{BATCH, Source};
use crate::error::{Result, fail};
use crate::job::{Slot, put};
use crate::oracle::JobView;
use crate::policy::{Policy, Stop, Turn};
use crate::time::{NEVER, Nanos};

const NOBODY: usize = usize::MAX;

#[derive(Clone, Copy)]
pub struct Cpu {
    /// The running job, or `NOBODY`.
    slot: Slot,
    /// The arrival number of the job that it holds or last held.
    job: usize,
    /// When work begins, after any switch.
    from: Nanos,
    until: Nanos,
    pick_number: u64,
}

impl Cpu {
    pub const FRESH: Self = Self { slot: NOBODY, job: NOBODY, from: 0, until: NEVER, pick_number: 0 };
}

/// One CPU is an array, whose loops the compiler removes.
pub trait Cpus: AsRef<[Cpu]> + AsMut<[Cpu]> {
    const SINGLE: bool;
}

impl Cpus for [Cpu; 1] {
    const SINGLE: bool = true;
}

impl Cpus for Vec<Cpu> {
    const SINGLE: bool = false;
}

/// An unfinished job.
struct Live {
    /// CPU time until it blocks or finishes.
    burst_left: Nanos,
    /// CPU time that follows this burst.
    after_burst: Nanos,
    arrival: Nanos,
    run: Nanos,
    io_every: Nanos,
    io: Nanos,
    first_work: Nanos,
    number: u32,
    last_cpu: u32,
}

pub struct Emulator<'a, P, C, O: ?Sized> {
    policy: P,
    cpus: C,
    machine: Machine,
    keep: Keep,
    observer: &'a mut O,
    jobs: Vec<Live>,
    free_slots: Vec<Slot>,
    arrived: usize,
    /// When each I/O ends, then the order in which they were issued.
    blocked: BinaryHeap<Reverse<(Nanos, u64, Slot)>>,
    next_wake: Nanos,
    ios: u64,
    picks: u64,
    running: Vec<usize>,
    picked: Vec<Turn>,
    outcome: Outcome,
}

impl<'a, P: Policy<Sees: JobView>, C: Cpus, O: Observer + ?Sized> Emulator<'a, P, C, O> {
    pub fn new(policy: P, cpus: C, machine: Machine, keep: Keep, observer: &'a mut O) -> Self {
        Self {
            policy,
            cpus,
            machine,
            keep,
            observer,
            jobs: Vec::new(),
            free_slots: Vec::new(),
            arrived: 0,
            blocked: BinaryHeap::new(),
            next_wake: NEVER,
            ios: 0,
            picks: 0,
            running: Vec::new(),
            picked: Vec::new(),
            outcome: Outcome::default(),
        }
    }

    pub fn run(mut self, source: &mut dyn Source) -> Result<Outcome> {
        let mut batch = Vec::with_capacity(BATCH);
        let mut taken = 0;
        let mut next_arrival = self.refill(source, &mut batch);
        let first_arrival = next_arrival;
        let mut events_left = self.machine.event_budget;
        loop {
            let slice_end = self.cpus.as_ref().iter().map(|cpu| cpu.until).min().unwrap_or(NEVER);
            let timer = self.timer();
            let now = next_arrival.min(self.next_wake).min(timer).min(slice_end);
            if now == NEVER {
                break;
            }
            if events_left == 0 {
                return Err(over_budget("more events", self.machine));
            }
            events_left -= 1;

            if slice_end == now {
                for cpu in 0..self.cpus.as_ref().len() {
                    if self.cpus.as_ref()[cpu].until == now {
                        self.end_slice(cpu, now);
                    }
                }
            }
            // Asked again, because the last job may just have finished.
            if timer == now && self.timer() == now {
                self.hand_back(now);
                self.policy.on_timer(now);
            }
            if next_arrival.min(self.next_wake) == now {
                if self.policy.preempts() {
                    self.hand_back(now);
                }
                while next_arrival == now {
                    self.admit(&batch[taken], now);
                    taken += 1;
                    next_arrival = match batch.get(taken) {
                        Some(job) => job.arrival,
                        None => {
                            taken = 0;
                            self.refill(source, &mut batch)
                        }
                    };
                }
                if self.next_wake == now {
                    self.wake(now);
                }
            }
            self.dispatch(now);
        }
        if self.outcome.jobs < self.arrived || !batch.is_empty() {
            fail!("the schedule runs past 584 years, the limit of the clock");
        }
        self.outcome.makespan = self.outcome.makespan.saturating_sub(first_arrival);
        Ok(self.outcome)
    }

    #[inline(always)]
    fn timer(&self) -> Nanos {
        if self.outcome.jobs < self.arrived { self.policy.timer() } else { NEVER }
    }

    /// Returns the next arrival.
    #[inline(always)]
    fn refill(&mut self, source: &mut dyn Source, batch: &mut Vec<Job>) -> Nanos {
        batch.clear();
        source.refill(batch);
        self.outcome.make_room(self.arrived + batch.len(), self.keep);
        batch.first().map_or(NEVER, |job| job.arrival)
    }

    #[inline(always)]
    fn admit(&mut self, job: &Job, now: Nanos) {
        let slot = self.free_slots.pop().unwrap_or(self.jobs.len());
        let burst = if job.io_every == 0 { job.run } else { job.io_every.min(job.run) };
        let live = Live {
            burst_left: burst,
            after_burst: job.run - burst,
            arrival: now,
            run: job.run,
            io_every: job.io_every,
            io: job.io,
            first_work: NEVER,
            number: self.arrived as u32,
            last_cpu: 0,
        };
        put(&mut self.jobs, slot, live);
        self.observer.see(now, Event::Arrived { job: self.arrived });
        self.arrived += 1;
        self.policy.arrive(slot, JobView::of(job.known, job.run), now);
    }

    #[inline(never)]
    fn wake(&mut self, now: Nanos) {
        while let Some(&Reverse((_, _, slot))) = self.blocked.peek().filter(|io| io.0.0 == now) {
            self.blocked.pop();
            self.observer.see(now, Event::Woke { job: self.jobs[slot].number as usize });
            self.policy.wake(slot, now);
        }
        self.next_wake = self.blocked.peek().map_or(NEVER, |io| io.0.0);
    }

    /// Frees a CPU, and returns the job that it ran and the work done.
    #[inline(always)]
    fn vacate(&mut self, index: usize, now: Nanos) -> (Slot, Nanos) {
        let cpu = &mut self.cpus.as_mut()[index];
        let slot = std::mem::replace(&mut cpu.slot, NOBODY);
        cpu.until = NEVER;
        let used = now.saturating_sub(cpu.from);
        let job = &mut self.jobs[slot];
        job.burst_left -= used;
        if used > 0 {
            job.first_work = job.first_work.min(cpu.from);
        }
        (slot, used)
    }

    #[inline(always)]
    fn stop(&mut self, cpu: usize, slot: Slot, why: Stop, used: Nanos, now: Nanos) {
        if self.observer.watches() {
            let (job, place) = (self.jobs[slot].number as usize, self.policy.describe(slot));
            self.observer.see(now, Event::Stopped { job, cpu, from: now - used, place, why });
        }
        self.policy.stop(slot, why, used, now);
    }

    #[inline(always)]
    fn end_slice(&mut self, cpu: usize, now: Nanos) {
        let (slot, used) = self.vacate(cpu, now);
        let job = &self.jobs[slot];
        if job.burst_left > 0 {
            self.stop(cpu, slot, Stop::Expired, used, now);
        } else if job.after_burst == 0 {
            self.retire(slot, now);
            self.stop(cpu, slot, Stop::Finished, used, now);
        } else {
            self.block(slot, now);
            self.stop(cpu, slot, Stop::Blocked, used, now);
        }
    }

    #[inline(never)]
    fn block(&mut self, slot: Slot, now: Nanos) {
        let job = &mut self.jobs[slot];
        job.burst_left = job.io_every.min(job.after_burst);
        job.after_burst -= job.burst_left;
        let wake = now.saturating_add(job.io);
        self.outcome.total_service += u128::from(job.io);
        self.blocked.push(Reverse((wake, self.ios, slot)));
        self.ios += 1;
        self.next_wake = self.next_wake.min(wake);
    }

    #[inline(always)]
    fn retire(&mut self, slot: Slot, now: Nanos) {
        let (job, outcome) = (&self.jobs[slot], &mut self.outcome);
        let (turnaround, response) = (now - job.arrival, job.first_work - job.arrival);
        outcome.jobs += 1;
        outcome.total_turnaround += u128::from(turnaround);
        outcome.total_response += u128::from(response);
        outcome.total_service += u128::from(job.run);
        outcome.total_slowdown += turnaround as f64 / job.run as f64;
        outcome.makespan = now;
        if let Some(kept) = outcome.turnarounds.get_mut(job.number as usize) {
            *kept = turnaround;
            if let Some(kept) = outcome.responses.get_mut(job.number as usize) {
                *kept = response;
            }
        }
        self.free_slots.push(slot);
    }

    #[inline(always)]
    fn preempt(&mut self, cpu: usize, now: Nanos) {
        let (slot, used) = self.vacate(cpu, now);
        self.stop(cpu, slot, Stop::Preempted, used, now);
    }

    /// The latest pick goes first, so that a policy which puts each at the head of a queue restores their order.
    #[inline(always)]
    fn hand_back(&mut self, now: Nanos) {
        let cpus = self.cpus.as_ref();
        if C::SINGLE {
            if cpus[0].slot != NOBODY {
                self.preempt(0, now);
            }
            return;
        }
        self.running.extend((0..cpus.len()).filter(|&cpu| cpus[cpu].slot != NOBODY));
        self.running.sort_unstable_by_key(|&cpu| cpus[cpu].pick_number);
        while let Some(cpu) = self.running.pop() {
            self.preempt(cpu, now);
        }
    }

    /// A picked job goes back to a free CPU that last held it; the others take the lowest free CPUs, in order.
    #[inline(always)]
    fn dispatch(&mut self, now: Nanos) {
        if C::SINGLE {
            if self.cpus.as_ref()[0].slot == NOBODY
                && let Some(turn) = self.policy.pick(now)
            {
                self.start(0, turn, now);
            }
            return;
        }
        let free = self.cpus.as_ref().iter().filter(|cpu| cpu.slot == NOBODY).count();
        self.picked.clear();
        self.picked.extend(std::iter::from_fn(|| self.policy.pick(now)).take(free));
        let turns = std::mem::take(&mut self.picked);
        for (order, &turn) in turns.iter().enumerate() {
            let job = &self.jobs[turn.slot];
            let home = job.last_cpu as usize;
            if self.cpus.as_ref()[home].job == job.number as usize {
                self.seat(home, turn, order, now);
            }
        }
        let mut lowest = 0;
        for (order, &turn) in turns.iter().enumerate() {
            if self.cpus.as_ref()[self.jobs[turn.slot].last_cpu as usize].slot != turn.slot {
                while self.cpus.as_ref()[lowest].slot != NOBODY {
                    lowest += 1;
                }
                self.seat(lowest, turn, order, now);
            }
        }
        self.picks += turns.len() as u64;
        self.picked = turns;
    }

    #[inline(always)]
    fn seat(&mut self, index: usize, turn: Turn, order: usize, now: Nanos) {
        self.cpus.as_mut()[index].pick_number = self.picks + order as u64;
        self.jobs[turn.slot].last_cpu = index as u32;
        self.start(index, turn, now);
    }

    #[inline(always)]
    fn start(&mut self, index: usize, turn: Turn, now: Nanos) {
        let (cpu, job) = (&mut self.cpus.as_mut()[index], &self.jobs[turn.slot]);
        let switches = (cpu.job != job.number as usize) & (cpu.job != NOBODY);
        // A job that is picked again during its own switch still sits out the rest of it.
        cpu.from = if switches { now.saturating_add(self.machine.switch_cost) } else { now.max(cpu.from) };
        cpu.until = cpu.from.saturating_add(turn.slice.min(job.burst_left));
        cpu.slot = turn.slot;
        cpu.job = job.number as usize;
        self.outcome.switches += u64::from(switches);
    }
}
