//! The bursts of a Linux trace, joined into tasks that sleep and wake.

use rustc_hash::FxHashMap;
use turnaround_core::engine::{Job, Tasks};
use turnaround_core::error::{Result, misuse};
use turnaround_core::time::Nanos;

use crate::trace::{TASK_PREFIX, Trace};

/// Each sleep is as long as it was recorded, and is stretched as much as the arrivals of `jobs` have been.
pub fn tasks(trace: &Trace, jobs: &[Job]) -> Result<Tasks> {
    let (first, last) = (&jobs[0], &jobs[jobs.len() - 1]);
    let stretch = (last.arrival - first.arrival) as f64 / (last.known.submitted - first.known.submitted).max(1) as f64;
    let (mut next, mut latest) = (vec![None; jobs.len()], FxHashMap::default());
    for (index, job) in jobs.iter().enumerate() {
        let task = &trace.declared_by(job).input_type;
        if !task.starts_with(TASK_PREFIX) || job.blocks() {
            misuse!("--tasks needs a trace of Linux's scheduler, and {} is not one", trace.source);
        }
        if let Some(before) = latest.insert(task, index) {
            let earlier = &jobs[before];
            let awake = trace.recorded_wait(earlier).unwrap_or(0).saturating_add(earlier.run);
            let sleep = (job.known.submitted - earlier.known.submitted).saturating_sub(awake);
            next[before] = Some((index as u32, (sleep as f64 * stretch).round() as Nanos));
        }
    }
    Ok(Tasks::new(next))
}
