//! The event loop for any jobs on any machine.

use super::cpus::{Cpu, Cpus, NOBODY};
use super::job::Job;
use super::jobs::Jobs;
use super::ledger::{Ledger, Sequel};
use super::machine::{Machine, Ties, out_of_time, over_budget};
use super::observer::{Event, Observer};
use super::outcome::Outcome;
use super::sleepers::Sleepers;
use super::source::{Arrivals, Source};
use crate::error::Result;
use crate::forecast::Horizon;
use crate::job::Slot;
use crate::oracle::JobView;
use crate::policy::{Policy, Preemption, Stop, Turn};
use crate::time::{NEVER, Nanos};

/// See [`Preemption::LastOfMany`].
const FEW_RUNNING: usize = 8;

pub struct Emulator<'a, P, O: ?Sized> {
    policy: P,
    cpus: Cpus,
    machine: Machine,
    observer: &'a mut O,
    ledger: Ledger<'a>,
    sleepers: Sleepers,
    picks: u64,
    /// Free CPUs that no job which has become ready at this instant has a claim on.
    unclaimed: usize,
    /// Quanta that have ended and wait for the arrivals: the CPU, the job and its work.
    expired: Vec<(usize, Slot, Nanos)>,
    /// Lists within one instant, kept for their memory.
    waking: Vec<Slot>,
    running: Vec<usize>,
    picked: Vec<Turn>,
}

impl<'a, P: Policy<Sees: JobView>, O: Observer + ?Sized> Emulator<'a, P, O> {
    pub fn new(policy: P, jobs: Jobs<'a>, machine: Machine, outcome: Outcome, observer: &'a mut O) -> Self {
        Self {
            policy,
            cpus: Cpus::new(machine.cpus),
            machine,
            observer,
            ledger: Ledger::new(jobs, outcome),
            sleepers: Sleepers::new(machine.io_devices),
            picks: 0,
            unclaimed: 0,
            expired: Vec::new(),
            waking: Vec::new(),
            running: Vec::new(),
            picked: Vec::new(),
        }
    }

    pub fn run(mut self, source: &mut dyn Source) -> Result<Outcome> {
        let mut arrivals = Arrivals::new(source);
        let first_arrival = arrivals.next_time;
        let mut events_left = self.machine.event_budget;
        loop {
            let ((slice_end, cpu), arrival) = (self.cpus.next_end(), arrivals.next_time);
            let other = self.sleepers.next_wake.min(self.timer());
            let now = slice_end.min(arrival).min(other);
            // Nearly every instant has one event, and is spared the tests for the others.
            if now == NEVER {
                break;
            } else if events_left == 0 {
                return Err(over_budget("more events", self.machine));
            } else if slice_end < arrival.min(other) {
                self.end_slice(cpu, now);
                // Another slice may end now too, and an I/O may take no time.
                if self.cpus.next_end().0.min(self.sleepers.next_wake) == now {
                    self.any_instant(&mut arrivals, now);
                } else {
                    self.expire(false, now);
                    self.dispatch(now);
                }
            } else if slice_end > now && self.timer() > now {
                self.unclaimed = self.cpus.free_count();
                self.admit_all(&mut arrivals, now);
                if other == now {
                    self.wake_all(now);
                }
                self.dispatch(now);
            } else {
                self.any_instant(&mut arrivals, now);
            }
            events_left -= 1;
        }
        if !self.ledger.is_empty() || arrivals.has_more() {
            return Err(out_of_time());
        }
        let outcome = self.ledger.outcome;
        Ok(Outcome { makespan: outcome.makespan.saturating_sub(first_arrival), ..outcome })
    }

    #[inline(never)]
    fn any_instant(&mut self, arrivals: &mut Arrivals, now: Nanos) {
        let timer = self.timer();
        while let (end, cpu) = self.cpus.next_end()
            && end == now
        {
            self.end_slice(cpu, now);
        }
        // Asked again, because the last job may just have finished.
        let timer_fires = timer == now && !self.ledger.is_empty();
        let are_ready = arrivals.next_time.min(self.sleepers.next_wake) == now;
        self.ledger.outcome.had_ties |= are_ready && (timer_fires || !self.expired.is_empty());
        self.unclaimed = self.cpus.free_count().saturating_sub(self.expired.len());
        if self.machine.ties == Ties::ExpiredFirst {
            self.expire(timer_fires, now);
        } else if timer_fires {
            self.hand_all_back(now);
        }
        self.admit_all(arrivals, now);
        self.wake_all(now);
        if self.machine.ties == Ties::ArrivalsFirst {
            self.expire(timer_fires, now);
        }
        self.dispatch(now);
    }

    /// Reports the quanta that have ended, and then the timer.
    #[inline(always)]
    fn expire(&mut self, timer_fires: bool, now: Nanos) {
        for index in 0..self.expired.len() {
            let (cpu, slot, used) = self.expired[index];
            self.stop(cpu, slot, Stop::Expired, used, now);
        }
        self.expired.clear();
        if timer_fires {
            self.hand_all_back(now);
            self.policy.on_timer(now);
        }
    }

    #[inline(always)]
    fn timer(&self) -> Nanos {
        if self.ledger.is_empty() { NEVER } else { self.policy.timer() }
    }

    #[inline(always)]
    fn admit_all(&mut self, arrivals: &mut Arrivals, now: Nanos) {
        while arrivals.next_time == now {
            self.make_way(now);
            let job = arrivals.peek();
            let slot = self.ledger.admit(job, now);
            self.observer.see(now, Event::Arrived { job: self.ledger.live[slot].number as usize });
            self.show(slot, job, now);
            arrivals.advance();
        }
    }

    #[inline(always)]
    fn show(&mut self, slot: Slot, job: &Job, now: Nanos) {
        let by_burst = self.policy.horizon() == Horizon::Burst && job.lists_bursts();
        let run = if by_burst { self.ledger.live[slot].burst_left } else { job.run };
        self.policy.arrive(slot, JobView::of(job.known, run), now);
    }

    fn wake_all(&mut self, now: Nanos) {
        // All make way first, since a policy may put a job that wakes ahead of those that it has been handed.
        while let Some(slot) = self.sleepers.wake(now) {
            self.make_way(now);
            self.waking.push(slot);
        }
        for index in 0..self.waking.len() {
            let slot = self.waking[index];
            let (is_new, number) = (self.ledger.is_new(slot), self.ledger.live[slot].number as usize);
            self.observer.see(now, if is_new { Event::Arrived { job: number } } else { Event::Woke { job: number } });
            let seems_new = match self.policy.horizon() {
                Horizon::Burst => is_new || self.ledger.job(slot).lists_bursts(),
                Horizon::Job => is_new,
                Horizon::Task => false,
            };
            if seems_new {
                let job = *self.ledger.job(slot);
                self.show(slot, &job, now);
            } else {
                self.policy.wake(slot, now);
            }
        }
        self.waking.clear();
    }

    /// Before a job becomes ready.
    #[inline(always)]
    fn make_way(&mut self, now: Nanos) {
        match self.policy.preemption() {
            Preemption::Never => {}
            _ if self.cpus.busy_count() == 0 => {}
            _ if self.machine.cpus == 1 => self.preempt(0, now),
            Preemption::All => self.hand_all_back(now),
            Preemption::LastOfMany if self.cpus.busy_count() <= FEW_RUNNING => self.hand_all_back(now),
            _ if self.unclaimed > 0 => self.unclaimed -= 1,
            _ => self.hand_last_back(now),
        }
    }

    #[inline(never)]
    fn hand_last_back(&mut self, now: Nanos) {
        if let Some(cpu) = self.cpus.last(now, |cpu| self.policy.standing(cpu.slot, cpu.from, cpu.pick_number)) {
            self.preempt(cpu, now);
        }
    }

    /// The last goes first, so that a policy which puts each at the head of a queue restores their order.
    #[inline(never)]
    fn hand_all_back(&mut self, now: Nanos) {
        self.running.extend(self.cpus.busy());
        self.running.sort_unstable_by_key(|&cpu| {
            let Cpu { slot, from, pick_number, .. } = *self.cpus.get(cpu);
            match self.policy.preemption() {
                Preemption::Last => self.policy.standing(slot, from.min(now), pick_number),
                _ => (0, pick_number),
            }
        });
        while let Some(cpu) = self.running.pop() {
            self.preempt(cpu, now);
        }
    }

    #[inline(always)]
    fn preempt(&mut self, cpu: usize, now: Nanos) {
        let (slot, used) = self.vacate(cpu, now);
        self.stop(cpu, slot, Stop::Preempted, used, now);
    }

    /// Frees a CPU, and returns the job that it ran and the work done.
    #[inline(always)]
    fn vacate(&mut self, cpu: usize, now: Nanos) -> (Slot, Nanos) {
        let Cpu { slot, from, .. } = *self.cpus.get(cpu);
        self.cpus.vacate(cpu);
        (slot, self.ledger.charge(slot, from, now))
    }

    #[inline(always)]
    fn stop(&mut self, cpu: usize, slot: Slot, why: Stop, used: Nanos, now: Nanos) {
        self.report(cpu, slot, why, used, now);
        self.policy.stop(slot, why, used, now);
    }

    #[inline(always)]
    fn report(&mut self, cpu: usize, slot: Slot, why: Stop, used: Nanos, now: Nanos) {
        if self.observer.watches() {
            let (job, place) = (self.ledger.live[slot].number as usize, self.policy.describe(slot));
            self.observer.see(now, Event::Stopped { job, cpu, from: now - used, place, why });
        }
    }

    /// A quantum that ends is left for [`Self::expire`].
    #[inline(always)]
    fn end_slice(&mut self, cpu: usize, now: Nanos) {
        let (slot, used) = self.vacate(cpu, now);
        let job = &self.ledger.live[slot];
        match job.burst_left {
            1.. => self.expired.push((cpu, slot, used)),
            0 if job.sleeps => self.end_burst(cpu, slot, used, now),
            0 => self.finish(cpu, slot, used, now),
        }
    }

    #[inline(always)]
    fn finish(&mut self, cpu: usize, slot: Slot, used: Nanos, now: Nanos) {
        self.ledger.record(slot, now);
        self.stop(cpu, slot, Stop::Finished, used, now);
        self.ledger.release(slot);
    }

    fn end_burst(&mut self, cpu: usize, slot: Slot, used: Nanos, now: Nanos) {
        let horizon = self.policy.horizon();
        let sequel = self.ledger.sequel(slot);
        let seems_finished = match sequel {
            Sequel::End => return self.finish(cpu, slot, used, now),
            Sequel::Periodic(io) | Sequel::Listed(io) => {
                self.report(cpu, slot, Stop::Blocked, used, now);
                self.ledger.add_blocked(slot, self.sleepers.block(slot, io, now));
                horizon == Horizon::Burst && matches!(sequel, Sequel::Listed(_))
            }
            Sequel::Job(next, sleep) => {
                self.report(cpu, slot, Stop::Finished, used, now);
                self.ledger.record(slot, now);
                self.ledger.follow(slot, next, now + self.sleepers.block(slot, sleep, now));
                horizon <= Horizon::Job
            }
        };
        self.policy.stop(slot, if seems_finished { Stop::Finished } else { Stop::Blocked }, used, now);
    }

    #[inline(always)]
    fn pick(&mut self, now: Nanos) -> Option<Turn> {
        if !self.observer.watches_picks(now) {
            return self.policy.pick(now);
        }
        let number = |slot: Slot| self.ledger.live[slot].number as usize;
        let ready =
            self.policy.ready_jobs(now).into_iter().map(|(slot, criterion)| (number(slot), criterion)).collect();
        let turn = self.policy.pick(now)?;
        self.observer.see_pick(now, number(turn.slot), ready);
        Some(turn)
    }

    /// A picked job goes back to a free CPU that last held it; the others take the lowest free CPUs, in order.
    #[inline(always)]
    fn dispatch(&mut self, now: Nanos) {
        if self.machine.cpus == 1 {
            if self.cpus.free_count() == 1
                && let Some(turn) = self.pick(now)
            {
                self.seat(0, turn, 0, now);
            }
            return;
        }
        while self.picked.len() < self.cpus.free_count()
            && let Some(turn) = self.pick(now)
        {
            self.picked.push(turn);
        }
        match self.picked[..] {
            [] => return,
            [turn] => self.seat(self.home(turn).unwrap_or_else(|| self.cpus.lowest_free()), turn, 0, now),
            _ => self.seat_several(now),
        }
        self.picks += self.picked.len() as u64;
        self.picked.clear();
    }

    #[inline(always)]
    fn home(&self, turn: Turn) -> Option<usize> {
        let job = &self.ledger.live[turn.slot];
        Some(job.last_cpu as usize).filter(|&cpu| self.cpus.get(cpu).job == job.identity as usize)
    }

    #[inline(never)]
    fn seat_several(&mut self, now: Nanos) {
        for order in 0..self.picked.len() {
            if let Some(home) = self.home(self.picked[order]) {
                self.seat(home, self.picked[order], order, now);
            }
        }
        for order in 0..self.picked.len() {
            if self.home(self.picked[order]).is_none() {
                self.seat(self.cpus.lowest_free(), self.picked[order], order, now);
            }
        }
    }

    #[inline(always)]
    fn seat(&mut self, cpu: usize, turn: Turn, order: usize, now: Nanos) {
        self.ledger.live[turn.slot].last_cpu = cpu as u32;
        let state = self.start(*self.cpus.get(cpu), turn, now);
        self.cpus.occupy(cpu, Cpu { pick_number: self.picks + order as u64, ..state });
    }

    #[inline(always)]
    fn start(&mut self, cpu: Cpu, turn: Turn, now: Nanos) -> Cpu {
        let job = &self.ledger.live[turn.slot];
        let switches = (cpu.job != job.identity as usize) & (cpu.job != NOBODY);
        // A job that is picked again during its own switch still sits out the rest of it.
        let from = if switches { now.saturating_add(self.machine.switch_cost) } else { now.max(cpu.from) };
        let until = from.saturating_add(turn.slice.min(job.burst_left));
        self.ledger.outcome.switches += u64::from(switches);
        Cpu { slot: turn.slot, job: job.identity as usize, from, until, ..cpu }
    }
}
