//! The loop that tells a policy what real jobs do, and does to them what the policy says.

use std::collections::{BTreeMap, VecDeque};
use std::os::fd::AsFd;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use nix::sys::signal::Signal;
use nix::time::{ClockId, clock_gettime};
use turnaround_core::error::{Context, Result, fail};
use turnaround_core::job::Slot;
use turnaround_core::oracle::JobView;
use turnaround_core::policy::{Policy, Preemption, Stop};
use turnaround_core::time::{MICROSECOND, MILLISECOND, NEVER, Nanos, SECOND};

use super::capture::Capture;
use super::process::Process;
use super::signals::SignalWaiter;
use super::task::{Ending, Limits, Measured, Output, RunRecord, Task};
use super::tree::Handle;
use super::watchdog::Watchdog;

/// A job is looked at this often while it is new or blocks, and less often the longer it has been busy.
const SOONEST_LOOK: Nanos = 5 * MILLISECOND;
const LATEST_LOOK: Nanos = 25 * MILLISECOND;
/// No job starts while this many that have ended wait for a reader of their output.
const MOST_UNPRINTED: usize = 200;
/// Between SIGTERM and SIGKILL, when the run is cut short.
const GRACE: Nanos = 2 * SECOND;

pub fn check_system() -> Result<()> {
    if !std::path::Path::new("/proc/thread-self/children").exists() {
        fail!("`run` needs /proc, and a kernel built with CONFIG_PROC_CHILDREN, to find a job's descendants");
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// In the policy's queues, or yet to arrive.
    Ready,
    Running,
    Blocked,
    /// Kept from starting by the cap; the policy takes it for blocked.
    Held,
    /// Ready again after being held.
    Offered,
    Done,
}

/// A task's slot is its index.
struct Runner<'a, P, F> {
    policy: P,
    tasks: &'a [Task<'a>],
    limits: Limits,
    tell: F,
    clock: Instant,
    states: Vec<State>,
    /// The CPU time that the policy has heard of.
    reported: Vec<Nanos>,
    /// In the order of their picks, with their slices.
    running: Vec<(Slot, Nanos)>,
    started: BTreeMap<Slot, Process>,
    held: VecDeque<Slot>,
    offered: usize,
    /// When jobs were stopped that have not been stopped a second time.
    just_stopped: VecDeque<(Nanos, Slot)>,
    record: RunRecord,
    unfinished: usize,
    watchdog: Watchdog,
}

/// `tasks` are in order of arrival, and the policy is no oracle. `tell` hears of each job that ends.
pub fn run<P: Policy<Sees: JobView>>(
    policy: P,
    tasks: &[Task],
    limits: Limits,
    unprinted: &AtomicUsize,
    tell: impl FnMut(usize, &Measured, Option<Output>),
) -> Result<RunRecord> {
    let cannot = "cannot prepare the run";
    let mut signals = SignalWaiter::new().at(cannot)?;
    let mut runner = Runner {
        policy,
        tasks,
        limits,
        tell,
        watchdog: Watchdog::start().at(cannot)?,
        clock: Instant::now(),
        states: vec![State::Ready; tasks.len()],
        reported: vec![0; tasks.len()],
        running: Vec::new(),
        started: BTreeMap::new(),
        held: VecDeque::new(),
        offered: 0,
        just_stopped: VecDeque::new(),
        record: RunRecord { jobs: vec![None; tasks.len()], switches: 0, held_back: 0, own_cpu: 0 },
        unfinished: 0,
    };
    let (mut arrived, mut next_look) = (0, 0);
    while !signals.was_interrupted() {
        let now = runner.now();
        if signals.take_exits() {
            runner.reap(now);
        }
        let woken = if now >= next_look { runner.look(now) } else { Vec::new() };
        let arriving = arrived..arrived + tasks[arrived..].partition_point(|task| task.arrival <= now);
        arrived = arriving.end;
        runner.announce(arriving, &woken, now);
        runner.dispatch(if unprinted.load(Ordering::Relaxed) < MOST_UNPRINTED { limits.started } else { 0 }, now);
        if arrived == tasks.len() && runner.unfinished == 0 {
            break;
        }
        let wanted = runner.next_look(now);
        next_look = if now >= next_look { wanted } else { next_look.min(wanted) };
        let due = next_look.min(runner.timer()).min(tasks.get(arrived).map_or(NEVER, |task| task.arrival));
        let high_volume = runner.started.values().flat_map(|job| &job.output).filter(|stream| stream.is_high_volume);
        signals.wait(
            Duration::from_nanos(due.saturating_sub(runner.now()).min(SECOND)),
            high_volume.map(|stream| stream.pipe.as_fd()),
        );
        runner
            .started
            .values_mut()
            .flat_map(|job| &mut job.output)
            .filter(|stream| stream.is_high_volume)
            .for_each(Capture::drain);
    }
    let own_cpu =
        clock_gettime(ClockId::CLOCK_PROCESS_CPUTIME_ID).map_or(0, |time| Duration::from(time).as_nanos() as Nanos);
    Ok(RunRecord { own_cpu, jobs: std::mem::take(&mut runner.record.jobs), ..runner.record })
}

impl<P, F> Runner<'_, P, F> {
    fn now(&self) -> Nanos {
        self.clock.elapsed().as_nanos() as Nanos
    }
}

impl<P: Policy<Sees: JobView>, F: FnMut(usize, &Measured, Option<Output>)> Runner<'_, P, F> {
    fn timer(&self) -> Nanos {
        if self.unfinished > 0 { self.policy.timer() } else { NEVER }
    }

    /// What the policy has not yet heard of.
    fn used(&self, slot: Slot) -> Nanos {
        let cpu = self.started.get(&slot).map(|job| job.cpu).or(self.record.jobs[slot].as_ref().map(|job| job.cpu));
        cpu.unwrap_or(0) - self.reported[slot]
    }

    /// Ends a job's turn in the policy's eyes. Its processes run on, unless the next dispatch passes it over.
    fn hand_back(&mut self, slot: Slot, why: Stop, now: Nanos) {
        let used = self.used(slot);
        let turn = self.running.iter().position(|turn| turn.0 == slot).map(|place| self.running.remove(place));
        let why =
            if why == Stop::Preempted && turn.is_some_and(|(_, slice)| used >= slice) { Stop::Expired } else { why };
        self.reported[slot] += used;
        self.unfinished -= usize::from(why == Stop::Finished);
        self.states[slot] = match why {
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
        self.states[slot] = state;
        self.policy.wake(slot, now);
    }

    /// A policy hears of an end only from a job that it has picked, so any other waits for its next turn.
    fn reap(&mut self, now: Nanos) {
        let ended =
            self.started.iter_mut().filter_map(|(&slot, job)| Some((slot, job.ended(now, &mut self.watchdog)?)));
        for (slot, measured) in Vec::from_iter(ended) {
            (self.tell)(slot, &measured, self.started.remove(&slot).map(Process::into_output));
            self.record.jobs[slot] = Some(measured);
            match self.states[slot] {
                State::Running => self.hand_back(slot, Stop::Finished, now),
                State::Blocked => self.wake(slot, State::Ready, now),
                _ => {}
            }
        }
    }

    /// Ends the turns that are over, and returns the blocked jobs that want a CPU again.
    fn look(&mut self, now: Nanos) -> Vec<Slot> {
        while let Some((_, slot)) = self.just_stopped.pop_front_if(|(when, _)| now - *when > LATEST_LOOK) {
            self.started
                .get_mut(&slot)
                .filter(|job| job.is_stopped)
                .into_iter()
                .for_each(|job| job.stop(now, &mut self.watchdog));
        }
        let (mut blocked, mut woken) = (Vec::new(), Vec::new());
        for (&slot, job) in self.started.iter_mut().filter(|(_, job)| !job.is_stopped) {
            match (self.states[slot], job.look(now)) {
                _ if job.wall >= self.limits.timeout => {
                    job.timed_out = true;
                    job.signal(Signal::SIGKILL, now, &mut self.watchdog);
                }
                (State::Running, false) => blocked.push(slot),
                (State::Blocked, true) => woken.push(slot),
                _ => {}
            }
        }
        blocked.into_iter().for_each(|slot| self.hand_back(slot, Stop::Blocked, now));
        while let Some(&(slot, _)) = self.running.iter().find(|&&(slot, slice)| self.used(slot) >= slice) {
            self.hand_back(slot, Stop::Expired, now);
        }
        woken
    }

    /// In the emulator's order: the timer, arrivals, and returns from I/O.
    fn announce(&mut self, arriving: std::ops::Range<Slot>, woken: &[Slot], now: Nanos) {
        if self.timer() <= now {
            self.hand_all_back(now);
            self.policy.on_timer(now);
        }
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

    fn dispatch(&mut self, most_started: usize, now: Nanos) {
        let mut starting = Vec::new();
        while self.running.len() < self.limits.cpus {
            let has_room = self.started.len() + starting.len() + self.offered < most_started;
            if let Some(slot) = self.held.pop_front_if(|_| has_room) {
                self.offered += 1;
                self.wake(slot, State::Offered, now);
                continue;
            }
            let Some(turn) = self.policy.pick(now) else { break };
            let (slot, was_offered) = (turn.slot, self.states[turn.slot] == State::Offered);
            self.offered -= usize::from(was_offered);
            if self.record.jobs[slot].is_some() {
                self.hand_back(slot, Stop::Finished, now);
            } else if self.started.contains_key(&slot) || self.started.len() + starting.len() < most_started {
                starting.extend((!self.started.contains_key(&slot)).then_some(slot));
                self.states[slot] = State::Running;
                self.running.push((slot, turn.slice));
            } else {
                self.hand_back(slot, Stop::Blocked, now);
                self.states[slot] = State::Held;
                self.record.held_back += usize::from(!was_offered);
                if was_offered { self.held.push_front(slot) } else { self.held.push_back(slot) }
            }
        }
        for (&slot, job) in
            self.started.iter_mut().filter(|(slot, job)| self.states[**slot] == State::Ready && !job.is_stopped)
        {
            job.stop(now, &mut self.watchdog);
            self.just_stopped.push_back((now, slot));
        }
        for (slot, _) in &self.running {
            if let Some(job) = self.started.get_mut(slot).filter(|job| job.is_stopped) {
                job.resume(now, &mut self.watchdog);
                self.record.switches += 1;
            }
        }
        starting.into_iter().for_each(|slot| self.start(slot, now));
    }

    fn start(&mut self, slot: Slot, now: Nanos) {
        self.record.switches += 1;
        match Process::start(self.tasks[slot].command, now, &mut self.watchdog) {
            Ok(job) => _ = self.started.insert(slot, job),
            Err(cause) => {
                let ending = Ending::NotStarted(cause.to_string());
                let measured = Measured {
                    ending,
                    start: now,
                    finish: now,
                    cpu: MICROSECOND,
                    wall: 0,
                    blocked: 0,
                    blocks: 0,
                    peak_kib: None,
                };
                (self.tell)(slot, &measured, None);
                self.record.jobs[slot] = Some(measured);
                self.hand_back(slot, Stop::Finished, now);
            }
        }
    }

    fn next_look(&self, now: Nanos) -> Nanos {
        let pause = |(&slot, job): (&Slot, &Process)| {
            let left = self
                .running
                .iter()
                .find(|turn| turn.0 == slot)
                .map_or(NEVER, |turn| turn.1.saturating_sub(self.used(slot)));
            left.min(job.steady_for(now) / 2).clamp(SOONEST_LOOK, LATEST_LOOK)
        };
        let idle = if self.unfinished > 0 { LATEST_LOOK } else { NEVER };
        now.saturating_add(self.started.iter().filter(|(_, job)| !job.is_stopped).map(pause).min().unwrap_or(idle))
    }
}

/// After an interruption or a panic, no job is left behind.
impl<P, F> Drop for Runner<'_, P, F> {
    fn drop(&mut self) {
        let now = self.now();
        let handles = Vec::from_iter(self.started.values_mut().flat_map(|job| job.handles(now, &mut self.watchdog)));
        for signal in [Signal::SIGTERM, Signal::SIGKILL] {
            let now = self.now();
            handles.iter().filter(|_| signal == Signal::SIGKILL).for_each(Handle::kill);
            self.started.values_mut().for_each(|job| job.signal(signal, now, &mut self.watchdog));
            while (!self.started.is_empty() || handles.iter().any(Handle::is_alive)) && self.now() < now + GRACE {
                std::thread::sleep(Duration::from_nanos(SOONEST_LOOK));
                self.started.retain(|_, job| job.ended(now, &mut self.watchdog).is_none());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use turnaround_core::job::Arrival;
    use turnaround_core::policy::RoundRobin;

    use super::*;

    #[test]
    fn a_panic_leaves_no_job_behind() {
        let scratch = tempfile::tempdir().unwrap();
        let file = scratch.path().join("pid");
        let endless = format!("echo $$ > {}; while :; do :; done", file.display());
        let waiter = format!("until [ -s {} ]; do :; done", file.display());
        let tasks = [&endless, &waiter].map(|command| Task {
            command,
            arrival: 0,
            known: Arrival { submitted: 0, row: 0, declared: 0 },
        });
        let limits = Limits { cpus: 1, started: 2, timeout: NEVER };
        let run = || {
            run(RoundRobin::new(10 * MILLISECOND), &tasks, limits, &AtomicUsize::new(0), |_, _, _| {
                panic!("while the endless job is stopped")
            })
            .is_ok()
        };
        assert!(std::panic::catch_unwind(run).is_err());
        assert!(!std::path::Path::new("/proc").join(std::fs::read_to_string(file).unwrap().trim()).exists());
    }
}
