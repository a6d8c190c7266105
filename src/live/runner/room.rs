//! How many jobs the limits on open files and on processes leave room for.

use std::fs;
use std::io;
use std::path::Path;

use nix::sys::resource::{Resource, getrlimit};
use turnaround_core::time::{MILLISECOND, MINUTE, NEVER, Nanos};

/// Two pipes, and a temporary file for each.
const FILES_OF_JOB: u64 = 4;
/// For starting a job, reading /proc and writing the logs.
const SPARE_FILES: u64 = 8;
/// A job fails if its shell cannot fork, so the last processes must be left to the jobs that have started.
const PROCESSES_OF_JOB: u64 = 4;
const RETRY_AFTER: Nanos = 100 * MILLISECOND;
/// With no job of ours to wait for, a shortage that lasts this long is taken to be for good.
const PATIENCE: Nanos = MINUTE;

pub struct Room {
    pub jobs: usize,
    /// Since when, and until when, no job can start.
    shortage: Option<(Nanos, Nanos)>,
}

impl Room {
    pub fn measure(wanted: usize) -> Self {
        let limit = |resource| getrlimit(resource).map_or(u64::MAX, |(soft, _)| soft);
        let open = fs::read_dir("/proc/self/fd").map_or(0, Iterator::count) as u64;
        let by_files = limit(Resource::RLIMIT_NOFILE).saturating_sub(open + SPARE_FILES) / FILES_OF_JOB;
        let of_user = free_to_user(limit(Resource::RLIMIT_NPROC), wanted as u64 * PROCESSES_OF_JOB);
        let by_processes = [of_user, free_in_cgroup()].into_iter().flatten().map(|free| free / PROCESSES_OF_JOB);
        Self { jobs: by_processes.fold(by_files, u64::min).clamp(1, usize::MAX as u64) as usize, shortage: None }
    }

    /// When a job may next be started.
    pub fn opens_at(&self) -> Nanos {
        self.shortage.map_or(0, |(_, until)| until)
    }

    /// A job has started or ended.
    pub fn clear_shortage(&mut self) {
        self.shortage = None;
    }

    /// Whether a job that could not start for this `cause` should wait. `others` still hold files and processes.
    pub fn is_worth_waiting(&mut self, cause: &io::Error, others: usize, now: Nanos) -> bool {
        let since = self.shortage.map_or(now, |(since, _)| since);
        let patience = match cause.raw_os_error() {
            Some(libc::EMFILE | libc::ENFILE | libc::EAGAIN | libc::ENOMEM) if others > 0 => NEVER,
            Some(libc::ENFILE | libc::EAGAIN | libc::ENOMEM) => PATIENCE,
            _ => 0,
        };
        let waits = now - since < patience;
        if waits {
            self.shortage = Some((since, now + RETRY_AFTER));
        }
        waits
    }
}

/// The limit counts all the user's threads. `None` if it cannot matter.
fn free_to_user(limit: u64, wanted: u64) -> Option<u64> {
    let user = rustix::process::getuid();
    let load = fs::read_to_string("/proc/loadavg").ok()?;
    let on_machine: u64 = load.split(['/', ' ']).nth(4)?.parse().ok()?;
    if user.is_root() || limit >= on_machine + wanted {
        return None;
    }
    let threads = |entry: fs::DirEntry| {
        entry.file_name().to_str()?.parse::<u32>().ok()?;
        let status = fs::read_to_string(entry.path().join("status")).ok()?;
        let field = |name| {
            status.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next()?.parse::<u64>().ok())
        };
        field("Threads:").filter(|_| field("Uid:") == Some(user.as_raw().into()))
    };
    Some(limit.saturating_sub(fs::read_dir("/proc").ok()?.flatten().filter_map(threads).sum()))
}

/// As in a container, or under systemd's `TasksMax`.
fn free_in_cgroup() -> Option<u64> {
    let groups = fs::read_to_string("/proc/self/cgroup").ok()?;
    let version_1 =
        groups.lines().find_map(|line| Some(format!("/sys/fs/cgroup/pids{}", line.split_once(":pids:")?.1)));
    let own = version_1
        .or_else(|| groups.lines().find_map(|line| Some(format!("/sys/fs/cgroup{}", line.strip_prefix("0::")?))))?;
    let free = |group: &Path| {
        let number = |file| fs::read_to_string(group.join(file)).ok()?.trim().parse::<u64>().ok();
        Some(number("pids.max")?.saturating_sub(number("pids.current")?))
    };
    Path::new(&own).ancestors().filter_map(free).min()
}
