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

    const COLUMN: Option<WholeColumn> = None;

    /// It does so little at each event that an engine compiled for it is much faster.
    const IS_QUICK: bool = false;

    fn parse(options: &Options) -> Result<Self>;

    /// Called once, with what the jobs of a replay declare. It refuses jobs that lack what the policy needs.
    fn suit(self, declared: &[&Declared]) -> Result<Self> {
        Self::COLUMN.map_or(Ok(()), |column| column.check(declared)).map(|()| self)
    }

    fn build<'a>(&self, surroundings: Surroundings<'a>) -> Self::Policy<'a>;
}

/// A column in which a policy needs whole numbers, wherever a job has one.
pub struct WholeColumn {
    pub name: &'static str,
    read: fn(&Declared) -> Option<f64>,
    range: RangeInclusive<f64>,
}

impl WholeColumn {
    pub(super) const NICE: Self = Self { name: "nice", read: |job| job.nice, range: -20.0..=19.0 };
    pub(super) const TICKETS: Self = Self { name: "tickets", read: |job| job.tickets, range: 1.0..=1e9 };

    fn check(self, declared: &[&Declared]) -> Result<()> {
        let Self { name, read, range } = self;
        let is_odd = |value: &f64| !range.contains(value) || value.fract() != 0.0;
        let Some(odd) = declared.iter().copied().filter_map(read).find(is_odd) else { return Ok(()) };
        let odd = if odd.is_nan() { "text".to_owned() } else { odd.to_string() };
        let (least, most) = range.into_inner();
        Err(Error::Refused(format!("it needs whole numbers from {least} to {most} in the column `{name}`, not {odd}")))
    }
}
