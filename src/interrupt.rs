//! Ctrl-C and its kin end the program only after its temporary files are gone.
#![cfg_attr(not(unix), allow(dead_code))]

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

/// The signal that has come, or 0.
static PENDING: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);
static CLEANUP: Mutex<Cleanup> = Mutex::new(Cleanup { files: Vec::new(), catchers: 0 });

pub struct Cleanup {
    pub files: Vec<PathBuf>,
    catchers: usize,
}

/// The program is not interrupted while this is held. If it already has been, it ends here.
pub fn cleanup() -> MutexGuard<'static, Cleanup> {
    let cleanup = CLEANUP.lock().unwrap_or_else(PoisonError::into_inner);
    let signal = PENDING.load(Ordering::SeqCst);
    if signal != 0 && cleanup.catchers == 0 {
        cleanup.files.iter().for_each(|file| _ = std::fs::remove_file(file));
        // Dying of the signal, unlike an exit code, also stops a shell's loop.
        _ = signal_hook::low_level::emulate_default_handler(signal as libc::c_int);
    }
    cleanup
}

/// While one exists, a signal does not end the program, so that a command can wind up by itself.
pub struct Catcher(());

impl Catcher {
    pub fn new() -> Self {
        cleanup().catchers += 1;
        Self(())
    }

    pub fn has_caught(&self) -> bool {
        PENDING.load(Ordering::SeqCst) != 0
    }
}

impl Drop for Catcher {
    fn drop(&mut self) {
        let mut cleanup = cleanup();
        PENDING.store(0, Ordering::SeqCst);
        cleanup.catchers -= 1;
    }
}

/// While one exists, Ctrl-Z does not stop the program, so that a command can first see to its children. The program stops
/// when it is dropped.
#[cfg(unix)]
pub struct StopCatcher(());

#[cfg(unix)]
#[derive(Default)]
struct StopFlags {
    is_pending: Arc<std::sync::atomic::AtomicBool>,
    acts_at_once: Arc<std::sync::atomic::AtomicBool>,
}

#[cfg(unix)]
static STOP: LazyLock<StopFlags> = LazyLock::new(|| {
    let flags = StopFlags::default();
    if !is_ignored(libc::SIGTSTP) {
        _ = signal_hook::flag::register(libc::SIGTSTP, flags.is_pending.clone());
        _ = signal_hook::flag::register_conditional_default(libc::SIGTSTP, flags.acts_at_once.clone());
    }
    flags
});

#[cfg(unix)]
impl StopCatcher {
    pub fn new() -> Self {
        STOP.is_pending.store(false, Ordering::SeqCst);
        STOP.acts_at_once.store(false, Ordering::SeqCst);
        Self(())
    }

    pub fn has_caught(&self) -> bool {
        STOP.is_pending.load(Ordering::SeqCst)
    }

    /// Stops the program now, if Ctrl-Z has come, and returns when it is continued.
    pub fn obey(&self) {
        if STOP.is_pending.swap(false, Ordering::SeqCst) {
            _ = signal_hook::low_level::emulate_default_handler(libc::SIGTSTP);
        }
    }
}

#[cfg(unix)]
impl Drop for StopCatcher {
    fn drop(&mut self) {
        STOP.acts_at_once.store(true, Ordering::SeqCst);
        self.obey();
    }
}

/// For the command line only: a library must leave its host's signals alone.
#[cfg(unix)]
pub fn watch() -> std::io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

    let mut arrivals = signal_hook::iterator::Signals::new([0; 0])?;
    let subscriptions = arrivals.handle();
    // A handler may not take a lock, and the main thread may be computing for minutes.
    std::thread::Builder::new().spawn(move || arrivals.forever().for_each(|_| drop(cleanup())))?;
    for signal in [SIGINT, SIGTERM, SIGHUP, SIGQUIT].into_iter().filter(|&signal| !is_ignored(signal)) {
        signal_hook::flag::register_usize(signal, PENDING.clone(), signal as usize)?;
        subscriptions.add_signal(signal)?;
    }
    Ok(())
}

#[cfg(not(unix))]
pub fn watch() -> std::io::Result<()> {
    Ok(())
}

/// As SIGHUP is under `nohup`. nix cannot read an action without replacing it.
#[cfg(unix)]
pub fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: all zeroes are a valid `sigaction`, and the call only reads the present one into it.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}
