use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;

use super::interface::{Criterion, Place, Policy, Preemption, Stop, Turn};
use super::queue_assignment::{QueueAssignment, Rules};
use super::queues::MOST_QUEUES;
use crate::error::Result;
use crate::forecast::sets::Member;
use crate::forecast::{Bursts, Elman, Horizon};
use crate::job::{Arrival, Declared, Slot, put};
use crate::options::{Options, one_of, true_bursts, up_to};
use crate::time::Nanos;

const KEYS: &[&str] = &["bursts", "set", "queues", "priorities", "highest"];
const SEARCH_KEYS: &[&str] = &["proposals", "rounds"];

#[derive(Clone, Copy)]
pub struct DtqOptions {
    pub true_bursts: bool,
    pub rules: Rules,
    pub random_proposals: bool,
    /// Passes of the search over the queues.
    pub rounds: usize,
}

impl DtqOptions {
    /// `dtq-rnn` `searches` for better quanta than the formula's.
    pub fn parse(options: &Options, searches: bool) -> Result<Self> {
        options.allow_only(&[KEYS, if searches { SEARCH_KEYS } else { &[] }].concat())?;
        let set = |text: &str| one_of(&[("all", usize::MAX)], text).or_else(|_| up_to(u32::MAX as usize, text));
        let priorities = |text: &str| one_of(&[("order", false), ("column", true), ("class", true)], text);
        let highest = |text: &str| one_of(&[("min", true), ("max", false)], text);
        let proposals = |text: &str| one_of(&[("network", false), ("random", true)], text);
        let rules = Rules {
            set: options.get("set", set)?.unwrap_or(Rules::PAPER.set),
            queues: options.get("queues", |text| up_to(MOST_QUEUES, text))?.unwrap_or(Rules::PAPER.queues),
            own_priorities: options.get("priorities", priorities)?.unwrap_or(Rules::PAPER.own_priorities),
            highest_is_least: options.get("highest", highest)?.unwrap_or(Rules::PAPER.highest_is_least),
        };
        Ok(Self {
            true_bursts: options.get("bursts", true_bursts)?.unwrap_or(false),
            rules,
            random_proposals: options.get("proposals", proposals)?.unwrap_or(false),
            rounds: options.get("rounds", |text| up_to(100, text))?.unwrap_or(1),
        })
    }
}

/// Who proposes other quanta than the formula's.
#[derive(Clone)]
pub enum Proposals {
    Network(Arc<Elman>),
    /// From an eighth to eight times the quantum.
    Random(Xoshiro256PlusPlus),
}

impl Proposals {
    pub fn improve(&mut self, assignment: &mut QueueAssignment) {
        let mut last_step = None;
        assignment.search(|_, query| match self {
            Self::Network(network) => {
                let step = network.step(last_step.as_ref(), &query.inputs());
                query.as_quantum(last_step.insert(step).output)
            }
            Self::Random(random) => {
                (query.quanta[query.queue] as f64 * 8f64.powf(random.random_range(-1.0..1.0))) as Nanos
            }
        });
    }
}

/// Dynamic time quantum. The oldest waiting jobs become a set whenever no job of an earlier set is ready.
pub struct Dtq<'a, B> {
    bursts: B,
    declared: &'a [Declared],
    rules: Rules,
    /// With the number of passes over the queues.
    search: Option<(Proposals, usize)>,
    jobs: Vec<JobState>,
    unassigned: VecDeque<(Slot, Member)>,
    /// By the number of the set: its quanta, and how many of its jobs are unfinished.
    sets: BTreeMap<u64, (Vec<Nanos>, usize)>,
    /// Set, queue, and a ticket: rising for the tail, falling for the head.
    ready: BTreeSet<(u64, usize, i64, Slot)>,
    tickets: i64,
}

#[derive(Clone, Copy, Default)]
struct JobState {
    set: u64,
    place: Place,
    service: Nanos,
}

impl<'a, B> Dtq<'a, B> {
    pub fn new(bursts: B, declared: &'a [Declared], rules: Rules, search: Option<(Proposals, usize)>) -> Self {
        let (jobs, unassigned, sets, ready) = Default::default();
        Self { bursts, declared, rules, search, jobs, unassigned, sets, ready, tickets: 0 }
    }

    fn assign_next_set(&mut self) {
        let mut assigned: Vec<(Slot, Member)> =
            self.unassigned.drain(..self.unassigned.len().min(self.rules.set)).collect();
        assigned.sort_by_key(|(_, job)| job.burst);
        let (slots, set): (Vec<Slot>, Vec<Member>) = assigned.into_iter().unzip();
        let mut assignment = QueueAssignment::new(&set, self.rules);
        if let Some((proposals, rounds)) = &mut self.search {
            (0..*rounds).for_each(|_| proposals.improve(&mut assignment));
        }
        let number = self.sets.keys().next_back().map_or(0, |last| last + 1);
        for (queue, jobs) in assignment.queues.into_iter().enumerate() {
            for &slot in &slots[jobs] {
                self.jobs[slot] = JobState { set: number, place: Place { queue, ..Place::default() }, service: 0 };
                self.enqueue(slot, false);
            }
        }
        self.sets.insert(number, (assignment.quanta, slots.len()));
    }

    fn enqueue(&mut self, slot: Slot, at_head: bool) {
        self.tickets += 1;
        let JobState { set, place, .. } = self.jobs[slot];
        self.ready.insert((set, place.queue, if at_head { -self.tickets } else { self.tickets }, slot));
    }
}

impl<B: Bursts> Policy for Dtq<'_, B> {
    type Sees = (Arrival, B::Sees);

    fn preemption(&self) -> Preemption {
        Preemption::LastOfMany
    }

    fn standing(&self, slot: Slot, _from: Nanos, pick: u64) -> (u64, u64) {
        let JobState { set, place, .. } = self.jobs[slot];
        (set * MOST_QUEUES as u64 + place.queue as u64, pick)
    }

    fn horizon(&self) -> Horizon {
        B::HORIZON
    }

    fn ready_jobs(&self, _now: Nanos) -> Vec<(Slot, Criterion)> {
        let assigned = self.ready.iter().map(|&(_, queue, _, slot)| (slot, Criterion::Queue(queue)));
        assigned.chain(self.unassigned.iter().map(|&(slot, _)| (slot, Criterion::Unassigned))).collect()
    }

    fn arrive(&mut self, slot: Slot, (job, seen): Self::Sees, _now: Nanos) {
        put(&mut self.jobs, slot, JobState::default());
        self.unassigned
            .push_back((slot, Member::new(self.bursts.estimate(slot, seen), &self.declared[job.declared as usize])));
    }

    /// A job that blocked within its quantum goes on with it.
    fn wake(&mut self, slot: Slot, _now: Nanos) {
        self.enqueue(slot, self.jobs[slot].place.quantum_used > 0);
    }

    fn stop(&mut self, slot: Slot, why: Stop, used: Nanos, _now: Nanos) {
        let job = &mut self.jobs[slot];
        let Some((quanta, unfinished)) = self.sets.get_mut(&job.set) else { return };
        job.service += used;
        job.place.quantum_used += used;
        let expired = why == Stop::Expired || job.place.quantum_used >= quanta[job.place.queue];
        if expired {
            job.place = Place { queue: (job.place.queue + 1).min(quanta.len() - 1), ..Place::default() };
        }
        match why {
            Stop::Preempted | Stop::Expired => self.enqueue(slot, !expired),
            Stop::Blocked => {}
            Stop::Finished => {
                self.bursts.finished(slot, job.service);
                *unfinished -= 1;
                if *unfinished == 0 {
                    self.sets.remove(&job.set);
                }
            }
        }
    }

    fn pick(&mut self, _now: Nanos) -> Option<Turn> {
        if self.ready.is_empty() && !self.unassigned.is_empty() {
            self.assign_next_set();
        }
        let (set, queue, _, slot) = self.ready.pop_first()?;
        Some(Turn { slot, slice: self.sets[&set].0[queue] - self.jobs[slot].place.quantum_used })
    }

    /// The quanta of the oldest unfinished set.
    fn quanta(&self) -> Option<Vec<Nanos>> {
        self.sets.values().next().map(|(quanta, _)| quanta.clone())
    }

    fn describe(&self, slot: Slot) -> Option<Place> {
        Some(self.jobs[slot].place)
    }
}
