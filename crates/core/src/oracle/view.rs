//! What a policy is shown of an arriving job.

use crate::job::Arrival;
use crate::time::Nanos;

/// The type decides whether the policy is an oracle.
pub trait JobView {
    const ORACLE: bool;

    fn of(known: Arrival, run: Nanos) -> Self;
}

impl JobView for Arrival {
    const ORACLE: bool = false;

    #[inline]
    fn of(known: Arrival, _run: Nanos) -> Self {
        known
    }
}

impl<S: JobView> JobView for (Arrival, S) {
    const ORACLE: bool = S::ORACLE;

    fn of(known: Arrival, run: Nanos) -> Self {
        (known, S::of(known, run))
    }
}
