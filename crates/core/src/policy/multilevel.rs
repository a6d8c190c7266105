use std::collections::BTreeSet;

use super::defaults::DefaultQuanta;
use super::interface::{Criterion, Place, Policy, Preemption, Stop, Turn};
use super::queues::MOST_QUEUES;
use super::round_robin::USUAL_TURNS;
use crate::error::{Error, Result};
use crate::forecast::{Bursts, Horizon};
use crate::job::{Arrival, Declared, Slot, put};
use crate::options::{Options, one_of, yes_or_no};
use crate::time::{NEVER, Nanos, parse_positive};

#[derive(Clone, Copy, PartialEq)]
enum Discipline {
    Fcfs,
    RoundRobin,
    Sjf,
    Srpt,
}

const DISCIPLINES: [(&str, Discipline); 9] = [
    ("fcfs", Discipline::Fcfs),
    ("rr", Discipline::RoundRobin),
    ("sjf", Discipline::Sjf),
    ("srpt", Discipline::Srpt),
    ("fifo", Discipline::Fcfs),
    ("spn", Discipline::Sjf),
    ("srtf", Discipline::Srpt),
    ("srt", Discipline::Srpt),
    ("stcf", Discipline::Srpt),
];

#[derive(Clone)]
pub struct MultilevelOptions {
    /// Top first. Without them, every queue has round robin but the last, which is first come, first served.
    queues: Option<Vec<Discipline>>,
    /// Of the queues with round robin, in turn.
    quanta: Vec<Nanos>,
    preempts: bool,
}

/// The queues, and the number that jobs give for the top one.
#[derive(Clone)]
pub struct FixedQueues {
    queues: Vec<(Discipline, Nanos)>,
    top: u32,
    preempts: bool,
}

fn queue_number(job: &Declared) -> Option<u32> {
    job.queue.or(job.priority).filter(|number| *number >= 0.0 && number.fract() == 0.0).map(|whole| whole as u32)
}

impl MultilevelOptions {
    pub fn parse(options: &Options) -> Result<Self> {
        options.allow_only(&["queues", "quanta", "quantum", "preempt"])?;
        let queues = options.list("queues", |text| one_of(&DISCIPLINES, text))?;
        let quanta = options.list("quanta", parse_positive)?.or(options.list("quantum", parse_positive)?);
        let quanta = quanta.unwrap_or_default();
        let takers = queues.iter().flatten().filter(|&&queue| queue == Discipline::RoundRobin).count();
        if queues.as_ref().is_some_and(|queues| queues.len() > MOST_QUEUES) {
            return Err(options.mistake(format!("there are at most {MOST_QUEUES} queues")));
        }
        if queues.is_some() && ![0, takers.min(1), takers].contains(&quanta.len()) {
            return Err(options.mistake(format!("{takers} of the queues have rr; give one quantum for each")));
        }
        Ok(Self { queues, quanta, preempts: options.get("preempt", yes_or_no)?.unwrap_or(true) })
    }

    pub fn needs_bursts(&self) -> bool {
        self.queues.iter().flatten().any(|queue| matches!(queue, Discipline::Sjf | Discipline::Srpt))
    }

    /// Queues count from 1, or from 0 if a job names that.
    pub fn suit(&self, declared: &[&Declared], defaults: DefaultQuanta) -> Result<FixedQueues> {
        let refuse = |why: String| Err(Error::Refused(why));
        let Some(numbers) = declared.iter().copied().map(queue_number).collect::<Option<Vec<u32>>>() else {
            return refuse("it needs a whole number in the column `queue`, or `priority`, for every job".to_owned());
        };
        let (top, last) = (u32::from(!numbers.contains(&0)), numbers.into_iter().max().unwrap_or(1));
        let count = (last - top) as usize + 1;
        let disciplines = self.queues.clone().unwrap_or_else(|| {
            [vec![Discipline::RoundRobin; count.clamp(2, MOST_QUEUES) - 1], vec![Discipline::Fcfs]].concat()
        });
        if count > disciplines.len() {
            let known = disciplines.len();
            return refuse(format!("a job names queue {last}, but there are only {known} queues, counted from {top}"));
        }
        let mut quanta = self.quanta.iter().copied().cycle();
        let with_quantum = |discipline| match discipline {
            Discipline::RoundRobin => (discipline, quanta.next().unwrap_or(defaults.quantum(USUAL_TURNS))),
            _ => (discipline, NEVER),
        };
        Ok(FixedQueues { queues: disciplines.into_iter().map(with_quantum).collect(), top, preempts: self.preempts })
    }
}

/// For queues of which none needs to know a length.
pub struct NoBursts;

impl Bursts for NoBursts {
    type Sees = Arrival;

    const HORIZON: Horizon = Horizon::Task;

    fn estimate(&mut self, _slot: Slot, _job: Arrival) -> Nanos {
        NEVER
    }
}

/// A job stays in the queue that it names, and a queue runs only while those above it are empty. A job that is
/// preempted from above keeps its place, and the rest of its quantum.
pub struct Multilevel<'a, B> {
    bursts: B,
    declared: &'a [Declared],
    rules: FixedQueues,
    jobs: Vec<JobState>,
    /// The queue, the length that counts there, and a ticket.
    ready: BTreeSet<(usize, Nanos, u64, Slot)>,
    tickets: u64,
}

struct JobState {
    queue: usize,
    left: Nanos,
    quantum_used: Nanos,
    ticket: u64,
}

impl<'a, B> Multilevel<'a, B> {
    pub fn new(bursts: B, declared: &'a [Declared], rules: FixedQueues) -> Self {
        Self { bursts, declared, rules, jobs: Vec::new(), ready: BTreeSet::new(), tickets: 0 }
    }

    fn enqueue(&mut self, slot: Slot, has_begun: bool) {
        let JobState { queue, left, ticket, .. } = self.jobs[slot];
        let length = match self.rules.queues[queue].0 {
            Discipline::Srpt => left,
            Discipline::Sjf if !has_begun => left,
            _ => 0,
        };
        self.ready.insert((queue, length, ticket, slot));
    }
}

impl<B: Bursts> Policy for Multilevel<'_, B> {
    type Sees = (Arrival, B::Sees);

    fn preemption(&self) -> Preemption {
        if self.rules.preempts { Preemption::LastOfMany } else { Preemption::Never }
    }

    fn standing(&self, slot: Slot, from: Nanos, _pick: u64) -> (u64, u64) {
        let JobState { queue, left, ticket, .. } = self.jobs[slot];
        let end = if self.rules.queues[queue].0 == Discipline::Srpt { from.saturating_add(left) } else { 0 };
        ((queue as u64) << 56 | end >> 8, ticket)
    }

    fn horizon(&self) -> Horizon {
        B::HORIZON
    }

    fn arrive(&mut self, slot: Slot, (job, seen): Self::Sees, now: Nanos) {
        let queue = queue_number(&self.declared[job.declared as usize]).map_or(0, |number| number - self.rules.top);
        let left = self.bursts.estimate(slot, seen);
        put(&mut self.jobs, slot, JobState { queue: queue as usize, left, quantum_used: 0, ticket: 0 });
        self.wake(slot, now);
    }

    fn wake(&mut self, slot: Slot, _now: Nanos) {
        self.tickets += 1;
        (self.jobs[slot].ticket, self.jobs[slot].quantum_used) = (self.tickets, 0);
        self.enqueue(slot, false);
    }

    fn stop(&mut self, slot: Slot, why: Stop, used: Nanos, now: Nanos) {
        let job = &mut self.jobs[slot];
        (job.left, job.quantum_used) = (job.left.saturating_sub(used), job.quantum_used + used);
        match why {
            Stop::Preempted => self.enqueue(slot, true),
            Stop::Expired => self.wake(slot, now),
            Stop::Blocked | Stop::Finished => {}
        }
    }

    fn pick(&mut self, _now: Nanos) -> Option<Turn> {
        let (queue, .., slot) = self.ready.pop_first()?;
        Some(Turn { slot, slice: self.rules.queues[queue].1 - self.jobs[slot].quantum_used })
    }

    fn describe(&self, slot: Slot) -> Option<Place> {
        Some(Place { queue: self.jobs[slot].queue + self.rules.top as usize, ..Place::default() })
    }

    fn ready_jobs(&self, _now: Nanos) -> Vec<(Slot, Criterion)> {
        let criterion = |queue, length| match length {
            0 => Criterion::Queue(queue),
            _ => Criterion::RemainingIn(queue, length),
        };
        self.ready
            .iter()
            .map(|&(queue, length, _, slot)| (slot, criterion(queue + self.rules.top as usize, length)))
            .collect()
    }

    fn quanta(&self) -> Option<Vec<Nanos>> {
        let quanta = self.rules.queues.iter().map(|queue| queue.1).filter(|&quantum| quantum < NEVER);
        Some(Vec::from_iter(quanta)).filter(|quanta| !quanta.is_empty())
    }
}
