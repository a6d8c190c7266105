//! Starting a job's shell. The standard library would have to `fork` for this, a third of the runner's CPU time.

use std::ffi::CString;
use std::fs::File;
use std::io::{self, PipeWriter};
use std::os::fd::AsRawFd;

use nix::sched::{CloneFlags, clone};
use nix::unistd::Pid;

/// The kernel's limit on one argument.
const LONGEST_COMMAND: usize = 128 << 10;

/// A session of its own has no terminal to read. As a subreaper, the job keeps the descendants that daemonise.
pub fn spawn(command: &str, output: [PipeWriter; 2]) -> io::Result<Pid> {
    if command.len() >= LONGEST_COMMAND {
        return Err(io::Error::from_raw_os_error(libc::E2BIG));
    }
    let (command, input) = (CString::new(command)?, File::open("/dev/null")?);
    let arguments = [c"/bin/sh".as_ptr(), c"-c".as_ptr(), c"--".as_ptr(), command.as_ptr(), std::ptr::null()];
    let streams = [input.as_raw_fd(), output[0].as_raw_fd(), output[1].as_raw_fd()];
    // SAFETY: these are plain system calls, and `arguments` ends with a null pointer.
    let child = || unsafe {
        libc::setsid();
        libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1 as libc::c_ulong);
        libc::signal(libc::SIGPIPE, libc::SIG_DFL);
        for (standard, stream) in (0..).zip(streams) {
            libc::dup2(stream, standard);
        }
        libc::execv(arguments[0], arguments.as_ptr());
        libc::_exit(127)
    };
    let mut stack = [0; 64 << 10];
    // SAFETY: the child allocates nothing and needs little stack, and this thread sleeps until it has left our memory.
    Ok(unsafe {
        clone(Box::new(child), &mut stack, CloneFlags::CLONE_VM | CloneFlags::CLONE_VFORK, Some(libc::SIGCHLD))
    }?)
}
