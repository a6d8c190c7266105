use std::collections::BTreeSet;

use super::defaults::{PlainOptions, Surroundings};
use super::interface::{Criterion, Policy, Preemption, Stop, Turn};
use crate::error::{Error, Result};
use crate::job::{Arrival, Declared, Slot, put};
use crate::options::{Options, one_of, yes_or_no};
use crate::time::{NEVER, Nanos, parse_or_off};

/// Levels are whole numbers, of which this many make one step of priority. The least level runs.
const STEP: i64 = 1_000_000;
const MOST_PRIORITY: f64 = 1e12;

#[derive(Clone, Copy)]
pub struct PriorityOptions {
    preempts: bool,
    /// 1 if the least number goes first, and otherwise −1.
    direction: f64,
    /// The wait that raises a job by one step.
    ageing: Option<Nanos>,
    quantum: Option<Nanos>,
    /// The best level that any job declares. Ageing stops there.
    top: i64,
}

impl PriorityOptions {
    fn level(&self, job: &Declared) -> i64 {
        (self.direction * job.priority.unwrap_or(0.0) * STEP as f64).round() as i64
    }
}

impl PlainOptions for PriorityOptions {
    type Policy<'a> = Priority<'a>;

    fn parse(options: &Options) -> Result<Self> {
        options.allow_only(&["preempt", "highest", "ageing", "aging", "quantum"])?;
        Ok(Self {
            preempts: options.get("preempt", yes_or_no)?.unwrap_or(false),
            direction: options.get("highest", |text| one_of(&[("min", 1.0), ("max", -1.0)], text))?.unwrap_or(1.0),
            ageing: options.get("ageing", parse_or_off)?.or(options.get("aging", parse_or_off)?).flatten(),
            quantum: options.get("quantum", parse_or_off)?.flatten(),
            top: 0,
        })
    }

    fn suit(self, declared: &[&Declared]) -> Result<Self> {
        let refuse = |why: &str| Err(Error::Refused(why.to_owned()));
        if declared.iter().any(|job| job.priority.is_none()) {
            return refuse("it needs a number in the column `priority` for every job");
        }
        if declared.iter().flat_map(|job| job.priority).any(|priority| priority.abs() > MOST_PRIORITY) {
            return refuse("it takes priorities from -1e12 to 1e12");
        }
        Ok(Self { top: declared.iter().map(|job| self.level(job)).min().unwrap_or(0), ..self })
    }

    fn build<'a>(&self, surroundings: Surroundings<'a>) -> Priority<'a> {
        let (jobs, ready, running, handed_back, tickets, clock) = Default::default();
        Priority { options: *self, declared: surroundings.declared, jobs, ready, running, handed_back, tickets, clock }
    }
}

/// The highest priority first. A job keeps what it has gained by ageing until it leaves its CPU.
pub struct Priority<'a> {
    options: PriorityOptions,
    declared: &'a [Declared],
    jobs: Vec<JobState>,
    ready: BTreeSet<(Order, Slot)>,
    /// By the level that they hold, and then by their turn.
    running: BTreeSet<(i64, u64, Slot)>,
    /// Those that were running until this instant. They are among the ready too, in case they are not picked again.
    handed_back: BTreeSet<(i64, u64, Slot)>,
    tickets: u64,
    clock: Nanos,
}

/// All waiting jobs age alike, so their order never changes: by level, which with ageing is told by the time at which
/// a job would reach level 0; then by when it joined the queue.
type Order = (i128, Nanos, u64);

#[derive(Clone, Copy)]
struct JobState {
    own_level: i64,
    since: Nanos,
    order: Order,
    /// While it runs: its level, and the number of its turn.
    held: (i64, u64),
    quantum_used: Nanos,
}

impl Priority<'_> {
    fn advance(&mut self, now: Nanos) {
        if std::mem::replace(&mut self.clock, now) != now {
            self.handed_back.clear();
        }
    }

    fn next_ticket(&mut self) -> u64 {
        self.tickets += 1;
        self.tickets
    }

    fn enqueue(&mut self, slot: Slot, ticket: u64, now: Nanos) {
        let job = &mut self.jobs[slot];
        let level = i128::from(job.own_level);
        let key =
            self.options.ageing.map_or(level, |wait| level * i128::from(wait) / i128::from(STEP) + i128::from(now));
        (job.since, job.order) = (now, (key, now, ticket));
        self.ready.insert((job.order, slot));
    }

    /// Of a waiting job.
    fn level(&self, slot: Slot, now: Nanos) -> i64 {
        let job = &self.jobs[slot];
        let steps = self.options.ageing.map_or(0, |wait| (now - job.since) / wait);
        (i128::from(job.own_level) - i128::from(steps) * i128::from(STEP)).max(self.options.top.into()) as i64
    }
}

impl Policy for Priority<'_> {
    type Sees = Arrival;

    fn preemption(&self) -> Preemption {
        if self.options.preempts { Preemption::Last } else { Preemption::Never }
    }

    fn standing(&self, slot: Slot, _from: Nanos, _pick: u64) -> (u64, u64) {
        let (level, turn) = self.jobs[slot].held;
        (level.abs_diff(self.options.top), turn)
    }

    fn arrive(&mut self, slot: Slot, job: Arrival, now: Nanos) {
        let own_level = self.options.level(&self.declared[job.declared as usize]);
        put(&mut self.jobs, slot, JobState { own_level, since: now, order: (0, 0, 0), held: (0, 0), quantum_used: 0 });
        self.wake(slot, now);
    }

    fn wake(&mut self, slot: Slot, now: Nanos) {
        self.advance(now);
        let ticket = self.next_ticket();
        self.enqueue(slot, ticket, now);
    }

    fn stop(&mut self, slot: Slot, why: Stop, used: Nanos, now: Nanos) {
        self.advance(now);
        self.jobs[slot].quantum_used += used;
        let JobState { held: (level, turn), order, .. } = self.jobs[slot];
        self.running.remove(&(level, turn, slot));
        match why {
            // Behind those that join at this instant too, in whichever order the policy hears of them.
            Stop::Preempted if self.options.quantum.or(self.options.ageing).is_some() => {
                self.enqueue(slot, u64::MAX / 2 + turn, now)
            }
            Stop::Preempted => _ = self.ready.insert((order, slot)),
            Stop::Expired => self.wake(slot, now),
            Stop::Blocked | Stop::Finished => {}
        }
        self.handed_back.extend((why == Stop::Preempted).then_some((level, turn, slot)));
    }

    fn pick(&mut self, now: Nanos) -> Option<Turn> {
        self.advance(now);
        let &(_, mut slot) = self.ready.first()?;
        let level = self.level(slot, now);
        if self.handed_back.first().is_some_and(|held| held.0 <= level) {
            (.., slot) = self.handed_back.pop_first()?;
        } else {
            (self.jobs[slot].held, self.jobs[slot].quantum_used) = ((level, self.next_ticket()), 0);
        }
        let JobState { held, order, quantum_used, .. } = self.jobs[slot];
        self.ready.remove(&(order, slot));
        self.running.insert((held.0, held.1, slot));
        Some(Turn {
            slot,
            slice: self.options.quantum.map_or(NEVER, |quantum| quantum.saturating_sub(quantum_used).max(1)),
        })
    }

    /// When the first waiting job ages past the last running one.
    fn timer(&self) -> Nanos {
        let PriorityOptions { preempts: true, ageing: Some(wait), top, .. } = self.options else { return NEVER };
        let (Some(&(_, slot)), Some(&(last, ..))) = (self.ready.first(), self.running.last()) else { return NEVER };
        let job = &self.jobs[slot];
        let steps = ((job.own_level - last).max(0) / STEP) as u64;
        let steps = 1 + steps.max((self.clock - job.since) / wait);
        if last > top { job.since.saturating_add(steps.saturating_mul(wait)) } else { NEVER }
    }

    fn on_timer(&mut self, now: Nanos) {
        self.advance(now);
    }

    fn ready_jobs(&self, now: Nanos) -> Vec<(Slot, Criterion)> {
        let held = self.handed_back.iter().filter(|_| now == self.clock).map(|&(level, _, slot)| (slot, level));
        let mut jobs = Vec::from_iter(held.clone());
        let others = self.ready.iter().filter(|&&(_, slot)| held.clone().all(|other| other.0 != slot));
        jobs.extend(others.map(|&(_, slot)| (slot, self.level(slot, now))));
        jobs.sort_by_key(|&(_, level)| level);
        let priority = |level: i64| Criterion::Priority(self.options.direction * level as f64 / STEP as f64 + 0.0);
        jobs.into_iter().map(|(slot, level)| (slot, priority(level))).collect()
    }

    fn quanta(&self) -> Option<Vec<Nanos>> {
        self.options.quantum.map(|quantum| vec![quantum])
    }

    fn turns(&self, run: Nanos) -> u64 {
        run.div_ceil(self.options.quantum.unwrap_or(NEVER))
    }
}
