//! The training jobs as the past of the scored ones: what they leave running and waiting.

use turnaround_core::admission::{Admission, ResourceRequest};
use turnaround_core::engine::{Inherited, Job, WarmStart};
use turnaround_core::error::Result;
use turnaround_core::oracle::JobView;
use turnaround_core::time::Nanos;

use super::cluster::Cluster;
use super::requests::BatchJobs;
use crate::protocol::split::Split;
use crate::workload::stretch;

pub struct EarlierJobs {
    warm_start: WarmStart,
    /// When the first scored job arrives, on the clock of the earlier jobs. Each part is stretched about its own first
    /// arrival, so the two clocks can differ.
    handover: Nanos,
}

impl EarlierJobs {
    /// With a `load`, the training jobs are stretched to it, and so is the gap after them.
    pub fn replay(cluster: &Cluster, split: &Split, load: Option<f64>, default_estimate: Nanos) -> Result<Self> {
        let (training, mut jobs) = (&split.training, split.training.to_vec());
        let span = |jobs: &[Job]| jobs[jobs.len() - 1].arrival - jobs[0].arrival;
        let mut gap = split.scored[0].arrival - training[training.len() - 1].arrival;
        if let Some(load) = load.filter(|_| span(training) > 0) {
            stretch(&mut jobs, cluster.as_one_cpu(training, load), 1)?;
            gap = (gap as f64 * span(&jobs) as f64 / span(training) as f64).round() as Nanos;
        }
        let handover = jobs[jobs.len() - 1].arrival.saturating_add(gap);
        let BatchJobs { jobs, requests } = BatchJobs::new(cluster, jobs, |_| default_estimate);
        let warm_start = WarmStart::new(jobs, requests, handover, split.scored.len(), cluster.capacity);
        Ok(Self { warm_start, handover })
    }

    /// With the time at which the first scored job arrives on their clock.
    pub fn jobs(&self) -> (&[Job], Nanos) {
        (self.warm_start.jobs(), self.handover)
    }

    pub fn inherited(&self) -> Inherited {
        self.warm_start.inherited()
    }

    /// When each scored job starts, and the size × time that the earlier jobs hold until the last of them ends.
    pub fn then(
        &self,
        policy: &mut impl Admission<Sees: JobView>,
        cluster: &Cluster,
        scored: &BatchJobs,
    ) -> Result<(Vec<Nanos>, f64)> {
        let first = scored.jobs[0].arrival;
        let shifted = |arrival: Nanos| self.handover.saturating_add(arrival - first);
        let jobs = Vec::from_iter(scored.jobs.iter().map(|job| Job { arrival: shifted(job.arrival), ..*job }));
        let request = |request: &ResourceRequest| ResourceRequest { submitted: shifted(request.submitted), ..*request };
        let requests = Vec::from_iter(scored.requests.iter().map(request));
        let [earlier_starts, mut starts] = self.warm_start.replay(policy, &jobs, &requests)?;
        let end = jobs.iter().zip(&starts).map(|(job, start)| start + job.run).max().unwrap_or(self.handover);
        let inherited_work = cluster.work_within(self.warm_start.jobs().iter().zip(earlier_starts), self.handover..end);
        starts.iter_mut().for_each(|start| *start = first.saturating_add(*start - self.handover));
        Ok((starts, inherited_work))
    }
}
