//! Starting a job's shell. The standard library would have to `fork` for this, a third of the runner's CPU time.

use std::ffi::{CString, OsString};
use std::fs::File;
use std::io::{self, PipeWriter};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use nix::sched::{CloneFlags, clone};
use nix::sys::resource::{Resource, getrlimit, rlim_t, setrlimit};
use nix::sys::signal::{SigHandler, SigSet, SigmaskHow, Signal, signal};
use nix::unistd::{Pid, dup2_stderr, dup2_stdin, dup2_stdout, setsid};

/// In each job's environment, with a value of its own.
pub const MARK: &str = "TURNAROUND_JOB";
/// The kernel's limit on one argument.
const LONGEST_COMMAND: usize = 128 << 10;
/// The exit code by which a shell says so.
const NOT_FOUND: isize = 127;

pub struct Spawner {
    shell: CString,
    environment: Vec<CString>,
    input: File,
    /// The limits on open files that jobs get, where the runner has raised its own.
    usual_files: Option<(rlim_t, rlim_t)>,
}

impl Spawner {
    pub fn new(shell: &Path) -> io::Result<Self> {
        let entry = |(name, value): (OsString, OsString)| {
            CString::new([name, "=".into(), value].map(OsString::into_vec).concat())
        };
        let environment = std::env::vars_os().filter(|(name, _)| name != MARK).map(entry).collect::<Result<_, _>>()?;
        let (soft, hard) = getrlimit(Resource::RLIMIT_NOFILE)?;
        let usual_files =
            (soft < hard && setrlimit(Resource::RLIMIT_NOFILE, hard, hard).is_ok()).then_some((soft, hard));
        Ok(Self {
            shell: CString::new(shell.as_os_str().as_bytes())?,
            environment,
            input: File::open("/dev/null")?,
            usual_files,
        })
    }

    /// A session of its own has no terminal to read. The child calls `before_exec`, which must not allocate.
    pub fn spawn(&self, command: &str, mark: &str, output: [PipeWriter; 2], before_exec: impl Fn()) -> io::Result<Pid> {
        if command.len() + 1 >= LONGEST_COMMAND {
            return Err(io::Error::from_raw_os_error(libc::E2BIG));
        }
        // Not every shell knows `--`.
        let not_an_option = if command.starts_with(['-', '+']) { " " } else { "" };
        let (command, mark) =
            (CString::new(format!("{not_an_option}{command}"))?, CString::new(format!("{MARK}={mark}"))?);
        let arguments = [self.shell.as_ptr(), c"-c".as_ptr(), command.as_ptr(), std::ptr::null()];
        let environment = self.environment.iter().chain([&mark]).map(|entry| entry.as_ptr());
        let environment = Vec::from_iter(environment.chain([std::ptr::null()]));
        // Until `execve` the child shares our memory, where one of our handlers would act on a signal meant for the job.
        let usual_mask = SigSet::all().thread_swap_mask(SigmaskHow::SIG_SETMASK)?;
        let child = || {
            _ = setsid();
            before_exec();
            _ = (dup2_stdin(&self.input), dup2_stdout(&output[0]), dup2_stderr(&output[1]));
            _ = self.usual_files.map(|(soft, hard)| setrlimit(Resource::RLIMIT_NOFILE, soft, hard));
            remove_handlers();
            _ = usual_mask.thread_set_mask();
            // SAFETY: both lists end with a null pointer. nix's `execve` would allocate.
            unsafe { libc::execve(arguments[0], arguments.as_ptr(), environment.as_ptr()) };
            NOT_FOUND
        };
        let (mut stack, flags) = ([0; 64 << 10], CloneFlags::CLONE_VM | CloneFlags::CLONE_VFORK);
        // SAFETY: the child allocates nothing and needs little stack, and this thread sleeps until it has left our memory.
        let started = unsafe { clone(Box::new(child), &mut stack, flags, Some(libc::SIGCHLD)) };
        _ = usual_mask.thread_set_mask();
        Ok(started?)
    }
}

/// An ignored signal stays ignored, as `nohup` needs. Only SIGPIPE does not, since it is Rust that ignores it.
fn remove_handlers() {
    for number in Signal::iterator() {
        // SAFETY: no handler is installed, and the one that is returned is not called.
        unsafe {
            if matches!(signal(number, SigHandler::SigDfl), Ok(SigHandler::SigIgn)) && number != Signal::SIGPIPE {
                _ = signal(number, SigHandler::SigIgn);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use nix::sys::wait::{WaitStatus, waitpid};

    use super::super::watchdog::Watchdog;
    use super::*;

    fn spawn(command: &str, output: [PipeWriter; 2], before_exec: impl Fn()) -> io::Result<Pid> {
        Spawner::new("/bin/sh".as_ref())?.spawn(command, "1", output, before_exec)
    }

    #[test]
    fn a_job_is_ended_though_the_runner_never_added_it() {
        let (mut watchdog, (_reader, writer)) = (Watchdog::start().unwrap(), io::pipe().unwrap());
        let output = || [(); 2].map(|()| writer.try_clone().unwrap());
        let added = spawn("exec sleep 20", output(), || ()).unwrap();
        watchdog.add(added).unwrap();
        let not_added = spawn("exec sleep 20", output(), watchdog.own_group_adder()).unwrap();
        drop(watchdog);
        for job in [added, not_added] {
            assert_eq!(waitpid(job, None).unwrap(), WaitStatus::Signaled(job, Signal::SIGTERM, false));
        }
    }

    #[test]
    fn the_job_and_its_parent_both_get_the_usual_signals_back() {
        let (before, (reader, writer)) = (SigSet::thread_get_mask().unwrap(), io::pipe().unwrap());
        let command = "exec grep -E 'SigBlk|SigIgn' /proc/self/status";
        let job = spawn(command, [writer.try_clone().unwrap(), writer], || ()).unwrap();
        let status = io::read_to_string(reader).unwrap();
        waitpid(job, None).unwrap();
        let masks = Vec::from_iter(status.lines().map(|line| u64::from_str_radix(&line[8..], 16).unwrap()));
        assert_eq!((masks[0], masks[1] & 1 << (libc::SIGPIPE - 1)), (0, 0), "{status}");
        assert_eq!(SigSet::thread_get_mask().unwrap(), before);
    }
}
