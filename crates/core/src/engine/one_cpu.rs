//! One CPU, jobs that never block, and quanta that end before arrivals. The commonest case has a loop of its own, which
//! is spared most of the bookkeeping of the general one.

use super::job::Job;
use super::machine::{Machine, out_of_time, over_budget};
use super::outcome::{Finished, Outcome};
use super::source::{Arrivals, BATCH, Source};
use crate::error::Result;
use crate::job::{Slot, put};
use crate::oracle::JobView;
use crate::policy::{Policy, Preemption, Stop};
use crate::time::{NEVER, Nanos};

const NOBODY: Slot = Slot::MAX;
/// Stands for a job that has finished, whose slot another may have by now.
const FINISHED: Slot = NOBODY - 1;

struct Live {
    left: Nanos,
    first_work: Nanos,
    arrival: Nanos,
    run: Nanos,
    /// In order of arrival. In a free slot, the next free one.
    number: usize,
}

enum Halt {
    OverBudget,
    OutOfTime,
}

/// The policy and the outcome are borrowed, so that the rest can stay in registers.
struct OneCpu<'a, P> {
    policy: &'a mut P,
    outcome: &'a mut Outcome,
    live: &'a mut Vec<Live>,
    /// They are counted a batch at a time, which keeps the sums out of the loop.
    finished: &'a mut [Finished; BATCH],
    finishes: usize,
    free_slot: Slot,
    arrived: usize,
    /// Of the job that it holds. The first is no switch.
    changes: u64,
    switch_cost: Nanos,
    events_left: u64,
    /// The job that runs, or ran last.
    held: Slot,
    from: Nanos,
    /// `NEVER` while it is idle.
    until: Nanos,
    now: Nanos,
}

/// `outcome` has room for what is to be kept.
pub fn replay<P: Policy<Sees: JobView>>(
    mut policy: P,
    source: &mut dyn Source,
    machine: Machine,
    mut outcome: Outcome,
) -> Result<Outcome> {
    let (mut arrivals, mut live, mut finished) = (Arrivals::new(source), Vec::new(), [Finished::default(); BATCH]);
    let first_arrival = arrivals.next_time;
    let mut cpu = OneCpu {
        policy: &mut policy,
        outcome: &mut outcome,
        live: &mut live,
        finished: &mut finished,
        finishes: 0,
        free_slot: NOBODY,
        arrived: 0,
        changes: 0,
        switch_cost: machine.switch_cost,
        events_left: machine.event_budget,
        held: NOBODY,
        from: 0,
        until: NEVER,
        now: 0,
    };
    loop {
        if arrivals.next_time > cpu.now {
            cpu.run_until(arrivals.next_time).map_err(|halt| match halt {
                Halt::OverBudget => over_budget("more events", machine),
                Halt::OutOfTime => out_of_time(),
            })?;
        }
        if arrivals.next_time == NEVER {
            break;
        }
        cpu.admit(arrivals.peek());
        arrivals.advance();
    }
    if arrivals.has_more() {
        return Err(out_of_time());
    }
    let (switches, uncounted) = (cpu.changes.saturating_sub(1), cpu.finishes % BATCH);
    outcome.add_all(&finished[..uncounted]);
    Ok(Outcome { makespan: outcome.makespan.saturating_sub(first_arrival), switches, ..outcome })
}

impl<P: Policy<Sees: JobView>> OneCpu<'_, P> {
    /// Handles all that comes before the jobs which arrive at that time.
    #[inline(always)]
    fn run_until(&mut self, arrival: Nanos) -> Result<(), Halt> {
        loop {
            if self.until == NEVER {
                self.pick()?;
            }
            // Nearly every instant has one event, and is spared the tests for the others.
            while self.until < arrival && self.until < self.policy.timer() {
                self.now = self.until;
                self.end_slice();
                self.pick()?;
            }
            if self.until > arrival && self.policy.timer() > arrival {
                break;
            }
            let timer = if self.finishes < self.arrived { self.policy.timer() } else { NEVER };
            self.now = self.until.min(timer);
            if self.now > arrival || self.now == NEVER {
                break;
            }
            let has_expired = self.until == self.now && self.end_slice();
            let timer_fires = timer == self.now && self.finishes < self.arrived;
            if timer_fires {
                self.hand_back();
                self.policy.on_timer(self.now);
            }
            if self.now == arrival {
                self.outcome.had_ties |= has_expired || timer_fires;
                break;
            }
        }
        self.now = arrival;
        Ok(())
    }

    #[inline(always)]
    fn admit(&mut self, job: &Job) {
        let preemption = self.policy.preemption();
        if matches!(preemption, Preemption::All | Preemption::LastOfMany) {
            self.hand_back();
        }
        let slot = self.free_slot.min(self.live.len());
        self.free_slot = self.live.get(slot).map_or(NOBODY, |free| free.number);
        put(
            self.live,
            slot,
            Live { left: job.run, first_work: NEVER, arrival: self.now, run: job.run, number: self.arrived },
        );
        self.arrived += 1;
        self.policy.arrive(slot, JobView::of(job.known, job.run), self.now);
        if preemption == Preemption::Last
            && self.until != NEVER
            && self.policy.may_lose_cpu(self.held, self.now.saturating_sub(self.from))
        {
            self.hand_back();
        }
    }

    #[inline(always)]
    fn pick(&mut self) -> Result<(), Halt> {
        let Some(turn) = self.policy.pick(self.now) else { return Ok(()) };
        self.events_left = self.events_left.checked_sub(1).ok_or(Halt::OverBudget)?;
        let switches = turn.slot != self.held;
        self.from = match self.switch_cost {
            0 => self.now,
            cost if switches && self.held != NOBODY => self.now.saturating_add(cost),
            // A job that is picked again during its own switch still sits out the rest of it.
            _ => self.now.max(self.from),
        };
        self.until = self.from.saturating_add(turn.slice.min(self.live[turn.slot].left));
        self.held = turn.slot;
        self.changes += u64::from(switches);
        if self.until == NEVER { Err(Halt::OutOfTime) } else { Ok(()) }
    }

    #[inline(always)]
    fn hand_back(&mut self) {
        if std::mem::replace(&mut self.until, NEVER) != NEVER {
            let (job, used) = (&mut self.live[self.held], self.now.saturating_sub(self.from));
            job.left -= used;
            job.first_work = job.first_work.min(if used > 0 { self.from } else { NEVER });
            self.policy.stop(self.held, Stop::Preempted, used, self.now);
        }
    }

    /// Says whether the job goes on.
    #[inline(always)]
    fn end_slice(&mut self) -> bool {
        let (slot, used, now) = (self.held, self.now - self.from, self.now);
        let job = &mut self.live[slot];
        let first_work = job.first_work.min(self.from);
        self.until = NEVER;
        if used < job.left {
            (job.left, job.first_work) = (job.left - used, first_work);
            self.policy.stop(slot, Stop::Expired, used, now);
            return true;
        }
        let number = std::mem::replace(&mut job.number, self.free_slot);
        self.finished[self.finishes % BATCH] =
            Finished { number, arrival: job.arrival, run: job.run, start: first_work, finish: now };
        self.finishes += 1;
        if self.finishes.is_multiple_of(BATCH) {
            self.outcome.add_all(self.finished);
        }
        (self.free_slot, self.held) = (slot, FINISHED);
        self.policy.stop(slot, Stop::Finished, used, now);
        false
    }
}
