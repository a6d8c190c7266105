//! Processes with all their descendants, as /proc shows them.

use std::fs;
use std::io::Read;
use std::os::fd::{AsFd, OwnedFd};

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::{Signal, kill};
use nix::time::{clock_getcpuclockid, clock_gettime};
use nix::unistd::Pid;
use rustix::process::{PidfdFlags, pidfd_open, pidfd_send_signal};
use turnaround_core::time::{Nanos, SECOND};

/// The unit of the times in /proc, on every architecture that Rust supports.
const TICK: Nanos = SECOND / 100;

/// `fs::read` would make the kernel compose a file of /proc twice. A short read is its end.
pub fn read(path: &str) -> String {
    let (mut text, mut chunk) = (Vec::new(), [0; 2048]);
    if let Ok(mut file) = fs::File::open(path) {
        while let Ok(count) = file.read(&mut chunk) {
            text.extend_from_slice(&chunk[..count]);
            if count < chunk.len() / 2 {
                break;
            }
        }
    }
    String::from_utf8_lossy(&text).into_owned()
}

pub fn pids_in(text: &str) -> impl Iterator<Item = Pid> {
    text.split_ascii_whitespace().filter_map(|pid| pid.parse().ok()).map(Pid::from_raw)
}

#[derive(Default)]
pub struct Tree {
    /// Parents come before their children.
    pub members: Vec<Pid>,
    /// The CPU time of the children that members have waited for.
    reaped: Nanos,
    pub is_runnable: bool,
}

impl Tree {
    pub fn of_one(root: Pid) -> Self {
        Self { members: vec![root], ..Self::default() }
    }

    /// `visit` sees each process before its children are listed. If it stops the process, the list cannot go stale.
    pub fn walk(roots: Vec<Pid>, mut visit: impl FnMut(Pid)) -> Self {
        let mut tree = Self { members: roots, ..Self::default() };
        let mut next = 0;
        while let Some(&pid) = tree.members.get(next) {
            visit(pid);
            // Most processes have one thread, and need no listing.
            if tree.read_thread(pid, pid.as_raw()) > 1 {
                let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
                let others = threads
                    .filter_map(|thread| thread.file_name().to_str()?.parse().ok())
                    .filter(|&thread| thread != pid.as_raw());
                others.for_each(|thread| _ = tree.read_thread(pid, thread));
            }
            next += 1;
        }
        tree
    }

    /// Returns the number of threads in its process.
    fn read_thread(&mut self, pid: Pid, thread: i32) -> u64 {
        let [stat, children] = ["stat", "children"].map(|file| read(&format!("/proc/{pid}/task/{thread}/{file}")));
        // The name before the last bracket may hold anything.
        let fields = stat.rsplit(')').next().unwrap_or_default();
        let field = |number: usize| {
            fields.split_ascii_whitespace().nth(number - 3).and_then(|field| field.parse().ok()).unwrap_or(0)
        };
        self.is_runnable |= fields.starts_with(" R");
        self.reaped += if thread == pid.as_raw() { (field(16) + field(17)) * TICK } else { 0 };
        self.members.extend(pids_in(&children));
        field(20)
    }

    /// One system call for each member, where a walk takes seven. `None` if one has gone.
    pub fn cpu(&self) -> Option<Nanos> {
        let of = |pid: &Pid| {
            Some(std::time::Duration::from(clock_gettime(clock_getcpuclockid(*pid).ok()?).ok()?).as_nanos() as Nanos)
        };
        Some(self.reaped + self.members.iter().map(of).sum::<Option<Nanos>>()?)
    }

    /// For a tree that is stopped, whose pids therefore cannot have passed to others. Children go first, so that no
    /// parent sees one stopped.
    pub fn signal(&self, signal: Signal) {
        self.members.iter().rev().for_each(|&pid| _ = kill(pid, signal));
    }
}

/// Names one process for good, where a pid may pass to another.
pub struct Handle(OwnedFd);

impl Handle {
    pub fn of(pid: Pid) -> Option<Self> {
        pidfd_open(rustix::process::Pid::from_raw(pid.as_raw())?, PidfdFlags::empty()).ok().map(Self)
    }

    pub fn is_alive(&self) -> bool {
        poll(&mut [PollFd::new(self.0.as_fd(), PollFlags::POLLIN)], PollTimeout::ZERO) != Ok(1)
    }

    pub fn kill(&self) {
        _ = pidfd_send_signal(&self.0, rustix::process::Signal::KILL);
    }
}
