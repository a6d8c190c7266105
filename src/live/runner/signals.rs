//! Sleeping until a job exits, the run is interrupted or paused, or some time has passed.

use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use nix::poll::{PollFd, PollFlags, ppoll};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};

use crate::interrupt::{Catcher, StopCatcher, is_ignored};

pub struct SignalWaiter {
    receiver: UnixStream,
    interrupted: Arc<AtomicBool>,
    exits: Arc<AtomicBool>,
    pub ctrl_z: StopCatcher,
    /// Once the jobs are gone, a signal may end this process as usual.
    _catcher: Catcher,
}

impl SignalWaiter {
    pub fn new() -> io::Result<Self> {
        let (receiver, sender) = UnixStream::pair()?;
        receiver.set_nonblocking(true)?;
        let (interrupted, exits) = Default::default();
        let signals = Self { receiver, interrupted, exits, ctrl_z: StopCatcher::new(), _catcher: Catcher::new() };
        if !is_ignored(SIGTSTP) {
            signal_hook::low_level::pipe::register(SIGTSTP, sender.try_clone()?)?;
        }
        for signal in [SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGCHLD]
            .into_iter()
            .filter(|&signal| signal != SIGHUP || !is_ignored(SIGHUP))
        {
            signal_hook::flag::register(
                signal,
                if signal == SIGCHLD { &signals.exits } else { &signals.interrupted }.clone(),
            )?;
            signal_hook::low_level::pipe::register(signal, sender.try_clone()?)?;
        }
        hear_only_of_exits();
        Ok(signals)
    }

    /// It also ends when one of `pipes` can be read.
    pub fn wait<'a>(&mut self, longest: Duration, pipes: impl Iterator<Item = BorrowedFd<'a>>) {
        let mut watched = vec![PollFd::new(self.receiver.as_fd(), PollFlags::POLLIN)];
        pipes.for_each(|pipe| watched.push(PollFd::new(pipe, PollFlags::POLLIN)));
        if ppoll(&mut watched, Some(longest.into()), None) != Ok(0) {
            _ = self.receiver.read(&mut [0; 256]);
        }
    }

    pub fn was_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }

    /// Whether a child has exited since the last call.
    pub fn take_exits(&self) -> bool {
        self.exits.swap(false, Ordering::Relaxed)
    }
}

/// Otherwise each stop and each continuation of a job would wake the runner. nix can only replace an action whole, and
/// rustix has no safe way to touch one.
fn hear_only_of_exits() {
    // SAFETY: all zeroes are a valid `sigaction`, and the handler that is written back is the one that was read.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(SIGCHLD, std::ptr::null(), &raw mut action);
        action.sa_flags |= libc::SA_NOCLDSTOP;
        libc::sigaction(SIGCHLD, &raw const action, std::ptr::null_mut());
    }
}
