//! Who asks for how much more time than they use.

use rustc_hash::FxHashMap;
use serde::Serialize;
use turnaround_core::engine::Job;
use turnaround_core::job::Declared;
use turnaround_core::metrics::quantile;
use turnaround_core::time::seconds;

use crate::trace::Trace;

const MOST_NAMED: usize = 20;

/// Of jobs with a time limit. Field names are the keys of `--json`.
#[derive(Serialize)]
pub struct Requester {
    pub name: String,
    pub jobs: usize,
    /// Of the limit ÷ the run time.
    pub median_factor: f64,
    /// Of CPUs × time.
    pub used_share: f64,
    pub unused_cpu_s: f64,
}

#[derive(Serialize)]
pub struct OverRequests {
    pub all: Requester,
    /// Those who leave the most unused come first.
    pub users: Vec<Requester>,
    pub programs: Vec<Requester>,
}

impl OverRequests {
    /// `None` if no job has a limit.
    pub fn of(trace: &Trace, jobs: &[Job]) -> Option<Self> {
        let by = |name: fn(&Declared) -> &str| {
            let mut groups = FxHashMap::<&str, (Vec<f64>, f64, f64)>::default();
            for (job, declared) in
                jobs.iter().map(|job| (job, trace.declared_by(job))).filter(|(_, declared)| !name(declared).is_empty())
            {
                let Some(limit) = declared.requested_time() else { continue };
                let (factors, asked, used) = groups.entry(name(declared)).or_default();
                let cpus = f64::from(declared.width.unwrap_or(1).max(1));
                factors.push(limit as f64 / job.run as f64);
                (*asked, *used) = (*asked + cpus * seconds(limit), *used + cpus * seconds(job.run.min(limit)));
            }
            let requester = |(name, (mut factors, asked, used)): (&str, (Vec<f64>, f64, f64))| Requester {
                name: name.to_owned(),
                jobs: factors.len(),
                median_factor: quantile(&mut factors, 50),
                used_share: used / asked,
                unused_cpu_s: asked - used,
            };
            let mut found = Vec::from_iter(groups.into_iter().map(requester));
            found.sort_by(|one, other| {
                other.unused_cpu_s.total_cmp(&one.unused_cpu_s).then_with(|| one.name.cmp(&other.name))
            });
            found.truncate(MOST_NAMED);
            found
        };
        Some(Self { all: by(|_| "all").pop()?, users: by(|job| &job.user), programs: by(|job| &job.program) })
    }
}
