//! Replays of synthetic jobs that are never stored.

use turnaround_core::engine;
use turnaround_core::engine::{BATCH, Job, Source};
use turnaround_core::error::{Result, misuse};
use turnaround_core::job::Declared;
use turnaround_core::metrics::Means;

use crate::protocol::cpu::scoring::CpuSpec;
use crate::protocol::experiment::{Experiment, Setup};
use crate::trace::Trace;
use crate::workload::synthetic::Synthetic;

/// Policies are fitted to a separate draw of this many jobs.
const SAMPLE: usize = 30_000;

impl Source for Synthetic<'_> {
    fn refill(&mut self, batch: &mut Vec<Job>) {
        self.draw(BATCH, batch);
    }
}

/// Whether the policy is an oracle, and its figures.
pub fn replay(spec: &CpuSpec, mut jobs: Synthetic, setup: Setup) -> Result<(bool, Means)> {
    if spec.learns {
        misuse!("{}: synthetic jobs declare nothing to forecast from", spec.label);
    }
    let sample = Trace { jobs: jobs.another_draw(SAMPLE), declared: vec![Declared::default()], ..Trace::default() };
    let experiment = Experiment::new(&sample, setup, None)?;
    let fitted = spec.fit_to(&experiment).map_err(|cause| spec.named(cause))?;
    let scale = jobs.jobs_left() as f64 / sample.jobs.len() as f64;
    engine::check_budget(&fitted.policy(), &sample.jobs, scale, setup.machine)?;
    Ok((fitted.oracle, Means::of(&fitted.stream(&mut jobs, setup.machine)?)))
}
