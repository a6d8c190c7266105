//! Which jobs train, and which are scored.

use std::borrow::Cow;

use turnaround_core::engine::Job;

use crate::trace::Trace;

pub const DEFAULT_HOLDOUT: f64 = 0.3;
/// A smaller trace is scored whole.
pub const LEAST_JOBS: usize = 50;

/// Both parts keep the trace's order.
pub struct Split<'a> {
    pub training: Cow<'a, [Job]>,
    pub scored: Cow<'a, [Job]>,
    /// Why no job trains, when none does.
    pub why_whole: Option<String>,
}

impl<'a> Split<'a> {
    /// `holdout` is the scored share, in [0, 1); 0 scores all.
    pub fn new(trace: &'a Trace, holdout: f64) -> Self {
        let jobs = &trace.jobs[..];
        let whole = |why: String| Self { training: Cow::default(), scored: jobs.into(), why_whole: Some(why) };
        if holdout == 0.0 {
            return whole("every job is scored".to_owned());
        }
        if jobs.len() < LEAST_JOBS {
            return whole(format!("a trace of under {LEAST_JOBS} jobs is scored whole"));
        }
        // In integers, so that 0.3 leaves exactly 7n ÷ 10.
        const MILLION: usize = 1_000_000;
        let wanted =
            (jobs.len() * (MILLION - (holdout * MILLION as f64).round() as usize) / MILLION).clamp(1, jobs.len() - 1);
        if trace.has_arrivals() {
            return Self { training: jobs[..wanted].into(), scored: jobs[wanted..].into(), why_whole: None };
        }
        let mut keys: Vec<u64> = jobs.iter().map(|job| trace.repeat_key(job)).collect();
        keys.sort_unstable();
        let Some(&first_scored) = keys[wanted..].iter().find(|&&key| key > keys[0]) else {
            return whole("all jobs repeat one program and input, and repeats stay on one side".to_owned());
        };
        let (training, scored): (Vec<Job>, Vec<Job>) =
            jobs.iter().partition(|job| trace.repeat_key(job) < first_scored);
        Self { training: training.into(), scored: scored.into(), why_whole: None }
    }

    /// Whether there are training jobs, and they come before the scored ones in time.
    pub fn has_earlier_jobs(&self, trace: &Trace) -> bool {
        trace.has_arrivals() && !self.training.is_empty()
    }

    /// The jobs to fit to and those held out, for a command that scores nothing and so may fit to a whole trace.
    pub fn for_fitting(&self) -> (&[Job], &[Job]) {
        if self.training.is_empty() { (&self.scored, &[]) } else { (&self.training, &self.scored) }
    }
}
