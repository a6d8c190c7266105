//! Quanta for a policy whose options name none.

use super::interface::Policy;
use crate::error::Result;
use crate::job::Arrival;
use crate::options::Options;
use crate::time::{Nanos, rounded};

#[derive(Debug, Clone, Copy)]
pub enum DefaultQuanta {
    /// They follow this mean run time, so that 10 ms is never applied to jobs of hours.
    ScaledTo(f64),
    /// For real jobs, whose run times are unknown.
    Ladder { top: Nanos, levels: usize },
}

impl DefaultQuanta {
    /// Where it is scaled, a job of the mean length needs `turns` of it.
    pub fn quantum(self, turns: f64) -> Nanos {
        match self {
            Self::ScaledTo(mean_run) => rounded(mean_run / turns),
            Self::Ladder { top, .. } => top,
        }
    }
}

/// The options of a policy that needs nothing fitted but its default quanta.
pub trait PlainOptions: Sized {
    type Policy: Policy<Sees = Arrival>;

    fn parse(options: &Options) -> Result<Self>;

    fn build(&self, defaults: DefaultQuanta) -> Self::Policy;
}
