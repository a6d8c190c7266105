//! Why a run has no time.

use turnaround_core::error::Error;

#[cfg_attr(not(unix), allow(dead_code))]
pub enum Fault {
    Failed(String),
    /// By Ctrl-Z, SIGSTOP or a suspended machine, so it is worth another try.
    Paused,
}

impl Fault {
    pub fn within(self, step: &str) -> Self {
        if let Self::Failed(why) = self { Self::Failed(format!("{step}: {why}")) } else { self }
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Failed(error.to_string())
    }
}
