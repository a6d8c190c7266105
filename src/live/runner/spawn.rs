//! Starting a job's shell. The standard library would have to `fork` for this, a third of the runner's CPU time.

use std::ffi::CString;
use std::fs::File;
use std::io::{self, PipeWriter};

use nix::sched::{CloneFlags, clone};
use nix::sys::prctl::set_child_subreaper;
use nix::sys::signal::{SigHandler, SigSet, SigmaskHow, Signal, signal};
use nix::unistd::{Pid, dup2_stderr, dup2_stdin, dup2_stdout, setsid};

/// The kernel's limit on one argument.
const LONGEST_COMMAND: usize = 128 << 10;
/// The exit code by which a shell says so.
const NOT_FOUND: isize = 127;

/// A session of its own has no terminal to read. As a subreaper, the job keeps the descendants that daemonise.
/// The child calls `before_exec`, which must not allocate.
pub fn spawn(command: &str, output: [PipeWriter; 2], before_exec: impl Fn()) -> io::Result<Pid> {
    if command.len() >= LONGEST_COMMAND {
        return Err(io::Error::from_raw_os_error(libc::E2BIG));
    }
    let (command, input) = (CString::new(command)?, File::open("/dev/null")?);
    let arguments = [c"/bin/sh".as_ptr(), c"-c".as_ptr(), c"--".as_ptr(), command.as_ptr(), std::ptr::null()];
    // Until `execv` the child shares our memory, where one of our handlers would act on a signal meant for the job.
    let usual_mask = SigSet::all().thread_swap_mask(SigmaskHow::SIG_SETMASK)?;
    let child = || {
        _ = (setsid(), set_child_subreaper(true));
        before_exec();
        _ = (dup2_stdin(&input), dup2_stdout(&output[0]), dup2_stderr(&output[1]));
        remove_handlers();
        _ = usual_mask.thread_set_mask();
        // SAFETY: `arguments` ends with a null pointer. nix's `execv` would allocate.
        unsafe { libc::execv(arguments[0], arguments.as_ptr()) };
        NOT_FOUND
    };
    let (mut stack, flags) = ([0; 64 << 10], CloneFlags::CLONE_VM | CloneFlags::CLONE_VFORK);
    // SAFETY: the child allocates nothing and needs little stack, and this thread sleeps until it has left our memory.
    let started = unsafe { clone(Box::new(child), &mut stack, flags, Some(libc::SIGCHLD)) };
    _ = usual_mask.thread_set_mask();
    Ok(started?)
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
