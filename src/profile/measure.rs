//! Runs one command under a time limit, and asks the kernel what it used.

use std::fs::{self, File};
use std::io::{self, Seek};
use std::mem::MaybeUninit;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use nix::errno::Errno;
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use signal_hook::consts::{SIGCONT, SIGINT, SIGTERM};
use turnaround_core::error::{Context, Result};
use turnaround_core::time::{self, MICROSECOND, Nanos, SECOND};

use super::blocking::Usage;
use super::fault::Fault;
use crate::interrupt::{Catcher, StopCatcher};

const WATCH_EVERY: Duration = Duration::from_millis(20);
/// A longer gap between two looks means that the machine, or its container, stood still.
const LONGEST_GAP: Duration = Duration::from_secs(2);
const MOST_STDERR_BYTES: u64 = 1 << 20;
const LONGEST_COMPLAINT: usize = 200;

pub struct Runner {
    time_limit: Nanos,
    interrupted: Arc<AtomicBool>,
    continued: Arc<AtomicBool>,
    catcher: Catcher,
}

impl Runner {
    /// From now on, Ctrl-C, SIGTERM and SIGHUP end the command that is running, and not this process.
    pub fn new(time_limit: Nanos) -> Result<Self> {
        let (interrupted, continued) = (Arc::default(), Arc::default());
        for (signal, flag) in [(SIGINT, &interrupted), (SIGTERM, &interrupted), (SIGCONT, &continued)] {
            signal_hook::flag::register(signal, Arc::clone(flag)).at("cannot catch Ctrl-C")?;
        }
        Ok(Self { time_limit, interrupted, continued, catcher: Catcher::new() })
    }

    pub fn interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed) || self.catcher.has_caught()
    }

    /// Nothing in the command's process group outlives this call. Ctrl-Z takes effect at its end.
    pub fn run(&self, command: Command, exit_codes: &[u8]) -> Result<Usage, Fault> {
        let stderr = tempfile::Builder::new().append(true).tempfile().at("cannot be run")?.into_file();
        let (status, usage) = self.supervise(command, &stderr).at("cannot be run")?.ok_or(Fault::Paused)?;
        let cause = match (status.code(), status.signal().map(Signal::try_from)) {
            (Some(code), _) if exit_codes.contains(&(code as u8)) => return Ok(usage),
            (Some(code), _) => format!("exit code {code}"),
            (_, Some(Ok(Signal::SIGKILL))) if usage.wall >= self.time_limit => {
                return Err(Fault::Failed(format!("timed out after {} (--timeout)", time::exact(self.time_limit))));
            }
            (_, Some(Ok(signal))) => format!("crashed with {signal}"),
            _ => format!("crashed with {status}"),
        };
        Err(Fault::Failed(last_line(stderr).map_or_else(|| cause.clone(), |line| format!("{cause}: {line}"))))
    }

    /// `None` if the run was paused.
    fn supervise(&self, mut command: Command, stderr: &File) -> io::Result<Option<(ExitStatus, Usage)>> {
        command.stderr(stderr.try_clone()?).process_group(0);
        // A child's peak memory starts at what it held before `exec`. This hook makes the standard library
        // fork, which copies only our few private pages, where `posix_spawn` would lend it all of our memory.
        // SAFETY: the hook does nothing.
        unsafe { command.pre_exec(|| Ok(())) };

        let ctrl_z = StopCatcher::new();
        self.continued.store(false, Ordering::Relaxed);
        let start = Instant::now();
        let child = Pid::from_raw(command.spawn()?.id().cast_signed());
        let (exited, watched) = mpsc::channel::<()>();
        let (wall, was_paused) = thread::scope(|scope| {
            let watcher = scope.spawn(|| self.watch(child, start, stderr, &ctrl_z, watched));
            let wall = time_until_exit(child, start);
            drop(exited);
            (wall, watcher.join().unwrap_or(true))
        });
        // The child is not reaped yet, so its id cannot have passed to another group.
        let _ = killpg(child, Signal::SIGKILL);
        let (main_thread, switches) = (schedstat(child), voluntary_switches(child));
        let (_, status, used) = reap(child, 0)?.ok_or(io::ErrorKind::NotFound)?;

        let cpu = cpu_time(&used).max(MICROSECOND);
        let (main_cpu, queued) = main_thread.unwrap_or((cpu, 0));
        let voluntary_switches = switches.unwrap_or(used.ru_nvcsw as u64);
        let peak_kib = used.ru_maxrss as u64 / if cfg!(target_vendor = "apple") { 1024 } else { 1 };
        let (wall, our_delay) = wall?;
        let usage = Usage { cpu, wall, peak_kib, main_cpu, queued: queued + our_delay, voluntary_switches };
        Ok((!was_paused).then_some((status, usage)))
    }

    /// Kills the child's group at the time limit, on Ctrl-C or after a pause. It returns once the child has exited, and
    /// says whether there was a pause.
    fn watch(&self, child: Pid, start: Instant, stderr: &File, ctrl_z: &StopCatcher, exited: Receiver<()>) -> bool {
        // Unlike an `Instant`, it goes on while the machine is suspended.
        let (mut looked, mut was_paused) = (SystemTime::now(), false);
        loop {
            let has_exited = exited.recv_timeout(WATCH_EVERY) != Err(RecvTimeoutError::Timeout);
            was_paused |= ctrl_z.has_caught()
                || self.continued.load(Ordering::Relaxed)
                || std::mem::replace(&mut looked, SystemTime::now()).elapsed().is_ok_and(|gap| gap > LONGEST_GAP)
                || has_changed(child, libc::WCONTINUED | libc::WNOHANG).unwrap_or(false);
            if has_exited {
                return was_paused;
            }
            if was_paused || self.interrupted() || start.elapsed() >= Duration::from_nanos(self.time_limit) {
                let _ = killpg(child, Signal::SIGKILL);
                // It may have moved to another group.
                let _ = nix::sys::signal::kill(child, Signal::SIGKILL);
            }
            // Only the last line is wanted, and a program that complains forever must not fill the disk.
            if stderr.metadata().is_ok_and(|file| file.len() > MOST_STDERR_BYTES) {
                let _ = stderr.set_len(0);
            }
        }
    }
}

/// The wall time, and how much of it passed while we queued for a CPU to notice the exit.
/// The child stays a zombie, so that `/proc` still describes it.
fn time_until_exit(child: Pid, start: Instant) -> io::Result<(Nanos, Nanos)> {
    let queued = || schedstat("thread-self").map_or(0, |(_, queued)| queued);
    let queued_before = queued();
    has_changed(child, libc::WEXITED)?;
    let wall = start.elapsed().as_nanos() as Nanos;
    Ok((wall, queued().saturating_sub(queued_before)))
}

/// Whether the child is in one of the states that `flags` name. It is not reaped. rustix lacks `waitid` on OpenBSD.
fn has_changed(child: Pid, flags: libc::c_int) -> io::Result<bool> {
    let (id, mut info) = (child.as_raw() as libc::id_t, MaybeUninit::<libc::siginfo_t>::zeroed());
    // SAFETY: `info` is valid for writing.
    retry(|| unsafe { libc::waitid(libc::P_PID, id, info.as_mut_ptr(), flags | libc::WNOWAIT) })?;
    // SAFETY: zeroes, and whatever the kernel wrote, are both valid.
    Ok(unsafe { info.assume_init() }.si_signo != 0)
}

pub fn cpu_time(used: &libc::rusage) -> Nanos {
    [used.ru_utime, used.ru_stime]
        .iter()
        .map(|time| time.tv_sec as Nanos * SECOND + time.tv_usec as Nanos * MICROSECOND)
        .sum()
}

/// `child` may be −1, for any. `None` if `flags` say not to wait, and none has ended.
pub fn reap(child: Pid, flags: libc::c_int) -> io::Result<Option<(Pid, ExitStatus, libc::rusage)>> {
    let mut status = 0;
    let mut used = MaybeUninit::<libc::rusage>::zeroed();
    // Neither nix nor rustix has `wait4`, which alone tells what one child used.
    // SAFETY: both pointers are valid for writing.
    let reaped = retry(|| unsafe { libc::wait4(child.as_raw(), &raw mut status, flags, used.as_mut_ptr()) })?;
    // SAFETY: `rusage` holds only integers, so zeroes and whatever the kernel wrote are both valid.
    Ok((reaped > 0).then(|| (Pid::from_raw(reaped), ExitStatus::from_raw(status), unsafe { used.assume_init() })))
}

fn retry(mut system_call: impl FnMut() -> libc::c_int) -> io::Result<libc::c_int> {
    loop {
        match Errno::result(system_call()) {
            Err(Errno::EINTR) => {}
            result => return Ok(result?),
        }
    }
}

/// A thread's time on a CPU, and its time queuing for one. Only Linux tells.
fn schedstat(thread: impl std::fmt::Display) -> Option<(Nanos, Nanos)> {
    let line = fs::read_to_string(format!("/proc/{thread}/schedstat")).ok()?;
    let mut figures = line.split_whitespace().map(|figure| figure.parse().ok());
    Some((figures.next()??, figures.next()??))
}

/// Those of the main thread alone; `wait4` adds those of other threads and children.
fn voluntary_switches(child: Pid) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{child}/status")).ok()?;
    status.lines().find_map(|line| line.strip_prefix("voluntary_ctxt_switches:"))?.trim().parse().ok()
}

/// Short and without control characters, so that it is safe on a terminal.
fn last_line(mut stderr: File) -> Option<String> {
    let mut bytes = Vec::new();
    stderr.rewind().and_then(|()| io::copy(&mut stderr, &mut bytes)).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let line = text.lines().map(str::trim).rfind(|line| !line.is_empty())?;
    Some(line.chars().filter(|letter| !letter.is_control()).take(LONGEST_COMPLAINT).collect())
}
