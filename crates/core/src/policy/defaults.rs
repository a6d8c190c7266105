//! What a policy is built from, besides its options.

use std::ops::RangeInclusive;

use super::interface::Policy;
use crate::error::{Error, Result};
use crate::job::{Arrival, Declared};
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

/// What a policy's defaults follow, and where it looks up what jobs declare.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub quanta: DefaultQuanta,
    pub declared: &'a [Declared],
    pub cpus: usize,
    pub seed: u64,
}

/// The options of a policy that needs neither training nor forecasts.
pub trait PlainOptions: Sized {
    type Policy<'a>: Policy<Sees = Arrival>;

    /// The column that it reads, if any.
    const COLUMN: &str = "";

    /// It does so little at each event that an engine compiled for it is much faster.
    const IS_QUICK: bool = false;

    fn parse(options: &Options) -> Result<Self>;

    /// Called once, with what the jobs of a replay declare. It refuses jobs that lack what the policy needs.
    fn suit(self, _declared: &[&Declared]) -> Result<Self> {
        Ok(self)
    }

    fn build<'a>(&self, surroundings: Surroundings<'a>) -> Self::Policy<'a>;
}

/// Refuses a `column` that holds anything but whole numbers in the `range`.
pub(super) fn check_whole(column: &str, values: impl Iterator<Item = f64>, range: RangeInclusive<f64>) -> Result<()> {
    let Some(odd) = values.into_iter().find(|value| !range.contains(value) || value.fract() != 0.0) else {
        return Ok(());
    };
    let odd = if odd.is_nan() { "text".to_owned() } else { odd.to_string() };
    let (least, most) = range.into_inner();
    Err(Error::Refused(format!("it needs whole numbers from {least} to {most} in the column `{column}`, not {odd}")))
}
