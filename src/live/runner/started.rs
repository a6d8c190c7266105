//! The jobs that have started and not ended. None outlives this set, even after a panic.

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use nix::sys::signal::Signal;
use nix::unistd::Pid;
use turnaround_core::job::Slot;
use turnaround_core::time::{MILLISECOND, Nanos, SECOND, from_duration};

use super::capture::Capture;
use super::orphans::Orphans;
use super::process::{Process, Supervisor};
use super::spawn::Spawner;
use super::task::{Measured, Output};
use super::tree::Handle;
use super::watchdog::Watchdog;
use crate::profile::{cpu_time, reap};

/// A job is stopped a second time after this, for a child that was just being born.
const STOP_AGAIN: Nanos = 25 * MILLISECOND;
/// Between SIGTERM and SIGKILL, when the run is cut short.
const GRACE: Nanos = 2 * SECOND;

pub struct Started {
    pub jobs: BTreeMap<Slot, Process>,
    spawner: Spawner,
    supervisor: Supervisor,
    clock: Instant,
    starts: u64,
    /// When jobs were stopped that have not been stopped a second time.
    just_stopped: VecDeque<(Nanos, Slot)>,
}

impl Started {
    pub fn new(shell: &Path) -> io::Result<Self> {
        let supervisor = Supervisor { watchdog: Watchdog::start()?, orphans: Orphans::adopt()? };
        let (jobs, starts, just_stopped) = Default::default();
        Ok(Self { jobs, spawner: Spawner::new(shell)?, supervisor, clock: Instant::now(), starts, just_stopped })
    }

    /// From the start of the run, less its pauses.
    pub fn now(&self) -> Nanos {
        from_duration(self.clock.elapsed())
    }

    pub fn start(&mut self, slot: Slot, command: &str, now: Nanos) -> io::Result<()> {
        self.starts += 1;
        let mark = format!("{}-{}", std::process::id(), self.starts);
        self.jobs.insert(slot, Process::start(command, mark, &self.spawner, now, &mut self.supervisor)?);
        Ok(())
    }

    /// The next job that has ended.
    pub fn reap(&mut self, now: Nanos) -> Option<(Slot, Measured, Output)> {
        loop {
            let (pid, status, used) = reap(Pid::from_raw(-1), libc::WNOHANG | libc::__WNOTHREAD).ok()??;
            let root = self.supervisor.orphans.remove(pid).unwrap_or(pid);
            let Some((&slot, job)) = self.jobs.iter_mut().find(|(_, job)| job.root == root) else { continue };
            if root == pid {
                let (measured, output) = self.jobs.remove(&slot)?.end(status, &used, now, &mut self.supervisor);
                return Some((slot, measured, output));
            }
            job.orphans_cpu += cpu_time(&used);
        }
    }

    /// Of each job that `is_wanted` and not stopped, whether it wants a CPU. One that has had `timeout` is killed instead.
    pub fn look(&mut self, is_wanted: impl Fn(Slot) -> bool, timeout: Nanos, now: Nanos) -> Vec<(Slot, bool)> {
        while let Some((_, slot)) = self.just_stopped.pop_front_if(|(when, _)| now - *when > STOP_AGAIN) {
            if let Some(job) = self.jobs.get_mut(&slot).filter(|job| job.is_stopped) {
                job.stop(now, &mut self.supervisor);
            }
        }
        let look = |(&slot, job): (&Slot, &mut Process)| {
            let is_busy = job.look(now, &mut self.supervisor.orphans);
            if job.wall >= timeout {
                job.timed_out = true;
                job.signal(Signal::SIGKILL, now, &mut self.supervisor);
            }
            (!job.timed_out).then_some((slot, is_busy))
        };
        self.jobs.iter_mut().filter(|(slot, job)| !job.is_stopped && is_wanted(**slot)).filter_map(look).collect()
    }

    /// Stops the jobs that must `wait`, continues the others, and says how many it continued.
    pub fn stop_or_continue(&mut self, waits: impl Fn(Slot) -> bool, now: Nanos) -> u64 {
        for (&slot, job) in self.jobs.iter_mut().filter(|(slot, job)| waits(**slot) && !job.is_stopped) {
            job.stop(now, &mut self.supervisor);
            self.just_stopped.push_back((now, slot));
        }
        let resumed = self.jobs.iter_mut().filter(|(slot, job)| !waits(**slot) && job.is_stopped);
        resumed.map(|(_, job)| job.resume(now, &mut self.supervisor)).count() as u64
    }

    /// Stops all jobs, and then the clock for as long as `pause` takes. The jobs are left stopped.
    pub fn pause(&mut self, pause: impl FnOnce()) {
        for wait in [STOP_AGAIN, 0] {
            let now = self.now();
            self.jobs.values_mut().for_each(|job| job.stop(now, &mut self.supervisor));
            std::thread::sleep(Duration::from_nanos(wait));
        }
        let from = Instant::now();
        pause();
        self.clock += from.elapsed();
    }

    pub fn high_volume_streams(&mut self) -> impl Iterator<Item = &mut Capture> {
        self.jobs.values_mut().flat_map(|job| &mut job.output).filter(|stream| stream.is_high_volume)
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        let now = self.now();
        let handles = Vec::from_iter(self.jobs.values_mut().flat_map(|job| job.handles(now, &mut self.supervisor)));
        for signal in [Signal::SIGTERM, Signal::SIGKILL] {
            let now = self.now();
            handles.iter().filter(|_| signal == Signal::SIGKILL).for_each(Handle::kill);
            self.jobs.values_mut().for_each(|job| job.signal(signal, now, &mut self.supervisor));
            while (!self.jobs.is_empty() || handles.iter().any(Handle::is_alive)) && self.now() < now + GRACE {
                std::thread::sleep(Duration::from_millis(5));
                while self.reap(now).is_some() {}
            }
        }
    }
}
