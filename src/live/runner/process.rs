//! One started job: stopping and continuing it, and what it has used.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::SystemTime;

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use turnaround_core::time::{MICROSECOND, MILLISECOND, Nanos};

use super::capture::Capture;
use super::orphans::Orphans;
use super::spawn::Spawner;
use super::task::{Ending, Measured, Output};
use super::tree::{Handle, Tree};
use super::watchdog::Watchdog;
use crate::profile::cpu_time;

/// A busy job is searched for new descendants this often.
const WALK_EVERY: Nanos = 200 * MILLISECOND;

/// What all jobs' processes are known to.
pub struct Supervisor {
    pub watchdog: Watchdog,
    pub orphans: Orphans,
}

pub struct Process {
    pub root: Pid,
    tree: Tree,
    pub is_stopped: bool,
    /// The most that it has been seen to have used.
    pub cpu: Nanos,
    /// That of its orphans that have ended.
    pub orphans_cpu: Nanos,
    pub timed_out: bool,
    began: SystemTime,
    start: Nanos,
    /// Its time unstopped, up to `looked`.
    pub wall: Nanos,
    looked: Nanos,
    walked: Nanos,
    is_blocked: bool,
    /// When it last started, blocked or woke.
    changed: Nanos,
    blocked: Nanos,
    blocks: u64,
    pub output: [Capture; 2],
}

impl Process {
    pub fn start(
        command: &str,
        mark: String,
        spawner: &Spawner,
        now: Nanos,
        supervisor: &mut Supervisor,
    ) -> io::Result<Self> {
        let ((out, out_writer), (errors, error_writer)) = (Capture::new()?, Capture::new()?);
        let root = spawner.spawn(command, &mark, [out_writer, error_writer], supervisor.watchdog.own_group_adder())?;
        supervisor.orphans.add_job(root, mark);
        // It is not stopped, so it comes to no harm if this fails.
        _ = supervisor.watchdog.add(Pid::from_raw(-root.as_raw()));
        Ok(Self {
            root,
            tree: Tree::of_one(root),
            is_stopped: false,
            cpu: 0,
            orphans_cpu: 0,
            timed_out: false,
            began: SystemTime::now(),
            start: now,
            wall: 0,
            looked: now,
            walked: now,
            changed: now,
            is_blocked: false,
            blocked: 0,
            blocks: 0,
            output: [out, errors],
        })
    }

    fn pass_time(&mut self, now: Nanos) -> Nanos {
        let elapsed = now.saturating_sub(std::mem::replace(&mut self.looked, now));
        self.wall += if self.is_stopped { 0 } else { elapsed };
        self.blocked += if self.is_blocked { elapsed } else { 0 };
        elapsed
    }

    /// Brings its CPU time up to date, and says whether it wants a CPU.
    pub fn look(&mut self, now: Nanos, orphans: &mut Orphans) -> bool {
        let (elapsed, cpu_before) = (self.pass_time(now), self.cpu);
        let is_runnable = self.runnable_by_clocks(now, elapsed).unwrap_or_else(|| self.runnable_by_walk(now, orphans));
        self.output.iter_mut().for_each(Capture::look);
        // One that works in spells too short to be seen still needs its CPU.
        let works_unseen =
            self.output.iter().any(|stream| stream.is_high_volume) || self.cpu - cpu_before > elapsed / 2;
        let is_busy = is_runnable || works_unseen;
        self.set_blocked(!is_busy, now);
        is_busy
    }

    /// The cheap way. `None` unless the known processes are plainly busy, or plainly still blocked.
    fn runnable_by_clocks(&mut self, now: Nanos, elapsed: Nanos) -> Option<bool> {
        if now - self.walked >= WALK_EVERY {
            return None;
        }
        let progress = (self.tree.cpu()? + self.orphans_cpu).saturating_sub(self.cpu);
        let is_plain = progress > elapsed / 2 || progress == 0 && self.is_blocked;
        is_plain.then(|| {
            self.cpu += progress;
            progress > 0
        })
    }

    /// It also finds new descendants.
    fn runnable_by_walk(&mut self, now: Nanos, orphans: &mut Orphans) -> bool {
        self.walk(now, orphans, |_| {});
        self.tree.is_runnable
    }

    /// Returns the processes that it had before.
    fn walk(&mut self, now: Nanos, orphans: &mut Orphans, visit: impl FnMut(Pid)) -> Vec<Pid> {
        let tree = Tree::walk(orphans.roots_of(self.root, &self.tree.members, now), visit);
        (self.cpu, self.walked) = (self.cpu.max(tree.cpu().unwrap_or(0) + self.orphans_cpu), now);
        std::mem::replace(&mut self.tree, tree).members
    }

    fn set_blocked(&mut self, is_blocked: bool, now: Nanos) {
        if is_blocked != self.is_blocked {
            (self.is_blocked, self.changed) = (is_blocked, now);
            self.blocks += u64::from(is_blocked);
        }
    }

    pub fn steady_for(&self, now: Nanos) -> Nanos {
        now - self.changed
    }

    /// No process is stopped before the watchdog knows of it. Stopping again catches a child that was just being born.
    pub fn stop(&mut self, now: Nanos, supervisor: &mut Supervisor) {
        self.pass_time(now);
        let Supervisor { watchdog, orphans } = supervisor;
        let earlier = self.walk(now, orphans, |pid| _ = watchdog.add(pid).map(|()| kill(pid, Signal::SIGSTOP)));
        if self.is_stopped {
            // Someone has killed these, or their parents.
            let lost = Vec::from_iter(earlier.into_iter().filter(|pid| !self.tree.members.contains(pid)));
            lost.iter().for_each(|&pid| _ = kill(pid, Signal::SIGCONT));
            watchdog.remove(&lost);
        }
        (self.is_stopped, self.is_blocked) = (true, false);
    }

    pub fn resume(&mut self, now: Nanos, supervisor: &mut Supervisor) {
        if self.is_stopped {
            self.pass_time(now);
            self.tree.signal(Signal::SIGCONT);
            supervisor.watchdog.remove(&self.tree.members);
            self.is_stopped = false;
        }
    }

    pub fn signal(&mut self, signal: Signal, now: Nanos, supervisor: &mut Supervisor) {
        self.stop(now, supervisor);
        self.tree.signal(signal);
        self.resume(now, supervisor);
    }

    /// Handles that stay true to its processes, also once the first has gone and the others are orphans.
    pub fn handles(&mut self, now: Nanos, supervisor: &mut Supervisor) -> Vec<Handle> {
        self.stop(now, supervisor);
        self.tree.members.iter().copied().filter_map(Handle::of).collect()
    }

    /// Its first process has been reaped.
    pub fn end(
        mut self,
        status: ExitStatus,
        used: &libc::rusage,
        now: Nanos,
        supervisor: &mut Supervisor,
    ) -> (Measured, Output) {
        supervisor.orphans.remove_job(self.root);
        // What it left in the background must not stay stopped.
        self.tree.members.retain(|&pid| pid != self.root);
        self.resume(now, supervisor);
        self.pass_time(now);
        supervisor.watchdog.remove(&[self.root, Pid::from_raw(-self.root.as_raw())]);
        self.output.iter_mut().for_each(Capture::drain);
        let ending = match (status.code(), status.signal().map(Signal::try_from)) {
            _ if let Some(fault) = self.output.iter().find_map(|stream| stream.fault.as_ref()) => {
                Ending::OutputLost(fault.to_string())
            }
            (Some(code), _) => Ending::Exited(code),
            _ if self.timed_out => Ending::TimedOut,
            (_, Some(Ok(signal))) => Ending::Signalled(signal as i32, signal.to_string()),
            _ => Ending::Signalled(status.signal().unwrap_or(0), status.to_string()),
        };
        self.cpu = self.cpu.max(cpu_time(used) + self.orphans_cpu).max(MICROSECOND);
        // A child's peak starts at its parent's, so only a higher one is its own.
        let ours = getrusage(UsageWho::RUSAGE_SELF).map_or(0, |ours| ours.max_rss());
        let peak_kib = (used.ru_maxrss > ours).then_some(used.ru_maxrss as u64);
        let Self { began, start, cpu, wall, blocked, blocks, output, .. } = self;
        let wall = wall.max(MICROSECOND);
        (
            Measured { ending, began, start, finish: now, cpu, wall, blocked, blocks, peak_kib },
            output.map(|stream| stream.kept),
        )
    }
}
