//! A policy from outside the crate, in the full table of `compare`:
//! `cargo run --release --example own_policy [TRACE]`

use std::collections::BTreeMap;
use std::time::Duration;

use turnaround::{Compare, Job, Scheduler};

/// Runs the job with the least time left, by the median of what remains of its forecast.
#[derive(Default)]
struct LeastLeft(BTreeMap<(Duration, u64), Job>);

impl Scheduler for LeastLeft {
    fn ready(&mut self, job: Job, _now: Duration) {
        let end = job.quantile(1.0 - job.outlasts(job.served()) / 2.0);
        let left = end.saturating_sub(job.served()).max(job.served() / 10);
        self.0.insert((left, job.number()), job);
    }

    fn pick(&mut self, _now: Duration) -> Option<(Job, Duration)> {
        self.0.pop_first().map(|((left, _), job)| (job, left))
    }
}

fn main() -> Result<(), turnaround::Error> {
    let compare = std::env::args().nth(1).map_or_else(Compare::built_in, Compare::trace);
    println!("{}", compare.load(0.8).add("least-left", LeastLeft::default).run()?);
    Ok(())
}
