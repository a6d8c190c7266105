//! Tells a policy what real jobs do, and does to them what the policy says.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use turnaround_core::job::Slot;
use turnaround_core::oracle::{AnyPolicy, JobView};
use turnaround_core::policy::{Policy, Preemption, Stop};
use turnaround_core::time::{NEVER, Nanos};

use super::room::Room;
use super::started::Started;
use super::task::{Course, Limits, Listener, Measured, Output, RunRecord, Task};

/// No job starts while this many that have ended wait for a reader of their output.
const MOST_UNPRINTED: usize = 200;

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    /// In the policy's queues, or yet to arrive.
    #[default]
    Ready,
    Running,
    Blocked,
    /// Kept from starting; the policy takes it for blocked.
    Held,
    /// Ready again after being held.
    Offered,
    Done,
}

/// To the policy, all the tries of a job are one run.
#[derive(Clone, Default)]
struct Account {
    state: State,
    /// The time of the tries that have ended.
    spent: Nanos,
    /// The time that the policy has heard of.
    reported: Nanos,
    retries: u32,
}

/// A task's slot is its index.
pub struct Dispatcher<'a> {
    policy: AnyPolicy<'a>,
    tasks: &'a [Task<'a>],
    limits: Limits,
    pub listener: &'a mut dyn Listener,
    pub started: Started,
    room: Room,
    accounts: Vec<Account>,
    /// In the order of their picks, with their slices.
    running: Vec<(Slot, Nanos)>,
    held: VecDeque<Slot>,
    offered: usize,
    /// Of the jobs whose next try has yet to start.
    failed_tries: BTreeMap<Slot, (Measured, Output)>,
    pub record: RunRecord,
    pub unfinished: usize,
    pub course: Course,
}

impl<'a> Dispatcher<'a> {
    pub fn new(
        policy: AnyPolicy<'a>,
        tasks: &'a [Task],
        limits: Limits,
        listener: &'a mut dyn Listener,
        started: Started,
    ) -> Self {
        Self {
            policy,
            tasks,
            limits,
            listener,
            started,
            room: Room::measure(limits.started),
            accounts: vec![Account::default(); tasks.len()],
            running: Vec::new(),
            held: VecDeque::new(),
            offered: 0,
            failed_tries: BTreeMap::new(),
            record: RunRecord { jobs: vec![None; tasks.len()], ..RunRecord::default() },
            unfinished: 0,
            course: Course::GoOn,
        }
    }

    pub fn timer(&self) -> Nanos {
        if self.unfinished > 0 { self.policy.timer() } else { NEVER }
    }

    /// How long a job has held its CPU.
    fn held_cpu(&self, cpu: Nanos, wall: Nanos) -> Nanos {
        if self.limits.runs_to_end { wall } else { cpu }
    }

    /// What the policy has not yet heard of.
    fn used(&self, slot: Slot) -> Nanos {
        let this_try = self.started.jobs.get(&slot).map_or(0, |job| self.held_cpu(job.cpu, job.wall));
        self.accounts[slot].spent + this_try - self.accounts[slot].reported
    }

    /// `NEVER` for a job that is not running.
    pub fn left_of_slice(&self, slot: Slot) -> Nanos {
        self.running.iter().find(|turn| turn.0 == slot).map_or(NEVER, |turn| turn.1.saturating_sub(self.used(slot)))
    }

    /// Ends a job's turn in the policy's eyes. Its processes run on, unless the next dispatch passes it over.
    fn hand_back(&mut self, slot: Slot, why: Stop, now: Nanos) {
        let used = self.used(slot);
        let turn = self.running.iter().position(|turn| turn.0 == slot).map(|place| self.running.remove(place));
        let why =
            if why == Stop::Preempted && turn.is_some_and(|(_, slice)| used >= slice) { Stop::Expired } else { why };
        self.unfinished -= usize::from(why == Stop::Finished);
        self.accounts[slot].reported += used;
        self.accounts[slot].state = match why {
            Stop::Preempted | Stop::Expired => State::Ready,
            Stop::Blocked => State::Blocked,
            Stop::Finished => State::Done,
        };
        self.policy.stop(slot, why, used, now);
    }

    fn hand_all_back(&mut self, now: Nanos) {
        while let Some(&(slot, _)) = self.running.last() {
            self.hand_back(slot, Stop::Preempted, now);
        }
    }

    fn wake(&mut self, slot: Slot, state: State, now: Nanos) {
        self.accounts[slot].state = state;
        self.policy.wake(slot, now);
    }

    pub fn reap(&mut self, now: Nanos) {
        while let Some((slot, measured, output)) = self.started.reap(now) {
            self.room.clear_shortage();
            let is_retried = self.course == Course::GoOn && self.accounts[slot].retries < self.limits.retries;
            if is_retried && !measured.has_succeeded() {
                self.accounts[slot].retries += 1;
                self.accounts[slot].spent += self.held_cpu(measured.cpu, measured.wall);
                self.failed_tries.insert(slot, (measured, output));
            } else {
                self.end(slot, measured, Some(output), now);
            }
            if self.accounts[slot].state == State::Blocked {
                self.wake(slot, State::Ready, now);
            }
        }
    }

    /// A policy hears of an end only from a job that it has picked, so any other waits for its next turn.
    fn end(&mut self, slot: Slot, measured: Measured, output: Option<Output>, now: Nanos) {
        self.accounts[slot].spent += self.held_cpu(measured.cpu, measured.wall);
        self.course = self.course.max(self.listener.ended(slot, &measured, output));
        self.record.jobs[slot] = Some(measured);
        if self.accounts[slot].state == State::Running {
            self.hand_back(slot, Stop::Finished, now);
        }
    }

    /// After a halt, the try that failed is a job's last.
    pub fn give_up_retries(&mut self, now: Nanos) {
        for (slot, (measured, output)) in std::mem::take(&mut self.failed_tries) {
            self.end(slot, measured, Some(output), now);
        }
    }

    /// Ends the turns that are over, and returns the blocked jobs that want a CPU again.
    pub fn look(&mut self, at_blocked: bool, now: Nanos) -> Vec<Slot> {
        let mut woken = Vec::new();
        let is_wanted = |slot: Slot| at_blocked || self.accounts[slot].state == State::Running;
        for (slot, is_busy) in self.started.look(is_wanted, self.limits.timeout, now) {
            match (self.accounts[slot].state, is_busy) {
                (State::Running, false) if !self.limits.runs_to_end => self.hand_back(slot, Stop::Blocked, now),
                (State::Blocked, true) => woken.push(slot),
                _ => {}
            }
        }
        while let Some(&(slot, _)) = self.running.iter().find(|&&(slot, slice)| self.used(slot) >= slice) {
            self.hand_back(slot, Stop::Expired, now);
        }
        if self.timer() <= now {
            self.hand_all_back(now);
            self.policy.on_timer(now);
        }
        woken
    }

    /// In the emulator's order: arrivals, and then returns from I/O.
    pub fn announce(&mut self, arriving: Range<Slot>, woken: &[Slot], now: Nanos) {
        if self.policy.preemption() != Preemption::Never && arriving.len() + woken.len() > 0 {
            self.hand_all_back(now);
        }
        for slot in arriving {
            self.unfinished += 1;
            // Nobody knows the run time, and only an oracle would be shown it.
            self.policy.arrive(slot, JobView::of(self.tasks[slot].known, NEVER), now);
        }
        woken.iter().for_each(|&slot| self.wake(slot, State::Ready, now));
    }

    /// How many jobs may exist now.
    fn most_started(&self, now: Nanos) -> usize {
        let backlog = self.listener.backlog();
        match self.course == Course::GoOn && backlog < MOST_UNPRINTED && now >= self.room.opens_at() {
            // An output that waits may hold two files, which is half of what a job does.
            true => self.limits.started.min(self.room.jobs.saturating_sub(backlog / 2)),
            false => 0,
        }
    }

    fn hold(&mut self, slot: Slot, was_held: bool, now: Nanos) {
        self.hand_back(slot, Stop::Blocked, now);
        self.accounts[slot].state = State::Held;
        if was_held { self.held.push_front(slot) } else { self.held.push_back(slot) }
    }

    /// Fills the CPUs, and says whether it started any job.
    pub fn dispatch(&mut self, now: Nanos) -> bool {
        let most_started = self.most_started(now);
        // A job that is to be tried again keeps its turn.
        let mut starting =
            Vec::from_iter(self.running.iter().map(|turn| turn.0).filter(|slot| !self.started.jobs.contains_key(slot)));
        while self.running.len() < self.limits.cpus {
            let existing = self.started.jobs.len() + starting.len();
            if let Some(slot) = self.held.pop_front_if(|_| existing + self.offered < most_started) {
                self.offered += 1;
                self.wake(slot, State::Offered, now);
                continue;
            }
            let Some(turn) = self.policy.pick(now) else { break };
            let (slot, was_offered) = (turn.slot, self.accounts[turn.slot].state == State::Offered);
            self.offered -= usize::from(was_offered);
            if self.record.jobs[slot].is_some() {
                self.hand_back(slot, Stop::Finished, now);
            } else if self.started.jobs.contains_key(&slot) || existing < most_started {
                starting.extend((!self.started.jobs.contains_key(&slot)).then_some(slot));
                self.accounts[slot].state = State::Running;
                self.running.push((slot, turn.slice));
            } else {
                self.hold(slot, was_offered, now);
                self.record.held_back += usize::from(!was_offered && existing >= self.limits.started);
                if existing >= self.room.jobs && existing < self.limits.started {
                    self.record.ran_short_at = Some(existing);
                }
            }
        }
        let accounts = &self.accounts;
        self.record.switches += self.started.stop_or_continue(|slot| accounts[slot].state == State::Ready, now);
        starting.iter().for_each(|&slot| self.start(slot, now));
        !starting.is_empty()
    }

    fn start(&mut self, slot: Slot, now: Nanos) {
        self.failed_tries.remove(&slot);
        let others = self.started.jobs.len() + self.listener.backlog();
        match self.started.start(slot, self.tasks[slot].command, now) {
            Ok(()) => {
                self.record.switches += 1;
                self.room.clear_shortage();
            }
            Err(cause) if self.room.is_worth_waiting(&cause, others, now) => {
                self.record.ran_short_at = Some(self.started.jobs.len());
                self.hold(slot, true, now);
            }
            Err(cause) => self.end(slot, Measured::not_started(&cause, now), None, now),
        }
    }
}
