//! The updates that bring the queue to the advice, and that leave alone what anybody else has set.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;
use turnaround_core::admission::slurm::advice::Advice;
use turnaround_core::time::MINUTE;

use crate::saved::adviser::Given;
use crate::slurm::queue::QueuedJob;

/// `scontrol` reads lines of a few thousand bytes.
const LONGEST_ID: usize = 1000;

/// 0 takes a value away. Field names are the keys of `--json`.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Change {
    pub job: String,
    pub site_factor: Option<u32>,
    pub soft_limit_s: Option<u64>,
    /// See [`QueuedJob::number`].
    #[serde(skip)]
    pub number: u64,
    /// The greatest is made first.
    #[serde(skip)]
    pub urgency: u64,
}

impl Change {
    /// It holds nothing but numbers and the job's ID.
    pub fn command(&self) -> String {
        let factor = self.site_factor.map_or(String::new(), |factor| format!(" SiteFactor={factor}"));
        let soft = self.soft_limit_s.map_or(String::new(), |soft| format!(" TimeMin={}", soft / 60));
        format!("update JobId={}{factor}{soft}", self.job)
    }

    pub fn record(&self, given: &mut BTreeMap<u64, Given>) {
        let given = given.entry(self.number).or_default();
        given.site_factors.extend(self.site_factor.filter(|&factor| factor > 0));
        given.soft_minutes.extend(self.soft_limit_s.map(|soft| soft / 60).filter(|&minutes| minutes > 0));
    }
}

/// What takes a waiting job to the `advice`. A value is ours to change if it is unset, or is one that we gave the job or
/// its array.
pub fn toward(
    advice: Advice,
    job: &QueuedJob,
    factors: &HashMap<u64, i64>,
    given: &BTreeMap<u64, Given>,
) -> Option<Change> {
    let (none, factor) = (Given::default(), factors.get(&job.record).copied());
    let given = given.get(&job.number()).unwrap_or(&none);
    let site_factor = match factor {
        Some(factor) if factor == i64::from(advice.site_factor) => None,
        Some(0) => Some(advice.site_factor),
        Some(factor) => {
            u32::try_from(factor).is_ok_and(|factor| given.site_factors.contains(&factor)).then_some(advice.site_factor)
        }
        None => None,
    };
    let [has, wants] = [job.soft_limit, advice.soft_limit].map(|soft| soft.unwrap_or(0) / MINUTE);
    let soft_limit_s = (has != wants && (has == 0 || given.soft_minutes.contains(&has))).then_some(60 * wants);
    let urgency = match soft_limit_s {
        // Taking a soft limit away may be a matter of safety.
        Some(0) => u64::MAX,
        _ => site_factor.map_or(0, |new| factor.unwrap_or(0).abs_diff(new.into())),
    };
    let is_needed = (site_factor.is_some() || soft_limit_s.is_some()) && job.id.len() <= LONGEST_ID;
    is_needed.then(|| Change { job: job.id.clone(), site_factor, soft_limit_s, number: job.number(), urgency })
}
