//! The one error type. Every message is a single line that a user can act on.

use std::fmt::Display;

/// Why a command or a library call failed.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Bad input, or a run that failed.
    #[error("{0}")]
    Failed(String),
    /// A flag or a policy that is spelled wrongly or makes no sense.
    #[error("{0}")]
    Usage(String),
    /// A run that is well formed but cannot be done as asked; a comparison goes on without it.
    #[error("{0}")]
    Refused(String),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Returns early with [`Error::Failed`].
#[macro_export]
macro_rules! fail {
    ($($message:tt)*) => { return Err($crate::error::Error::Failed(format!($($message)*))) };
}

/// Returns early with [`Error::Usage`].
#[macro_export]
macro_rules! misuse {
    ($($message:tt)*) => { return Err($crate::error::Error::Usage(format!($($message)*))) };
}

pub use fail;
pub use misuse;

/// Says where another library's error happened.
pub trait Context<T> {
    fn at(self, place: impl Display) -> Result<T>;
}

impl<T, E: Display> Context<T> for Result<T, E> {
    fn at(self, place: impl Display) -> Result<T> {
        self.map_err(|cause| Error::Failed(format!("{place}: {cause}")))
    }
}
