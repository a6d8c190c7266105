//! What batch jobs ask for, and what stands in where they request no time.

use turnaround_core::admission::{ResourceRequest, Scale};
use turnaround_core::engine::Job;
use turnaround_core::metrics::quantile;
use turnaround_core::time::{HOUR, MINUTE, Nanos};

use super::cluster::Cluster;
use super::parameters::Parameters;
use crate::protocol::split::Split;

/// Jobs, and what each asks for.
pub struct BatchJobs {
    pub jobs: Vec<Job>,
    pub requests: Vec<ResourceRequest>,
}

impl BatchJobs {
    /// `stand_in` gives the estimate of a job without a request.
    pub fn new(cluster: &Cluster, jobs: Vec<Job>, stand_in: impl Fn(&Job) -> Nanos) -> Self {
        let request = |(id, job): (usize, &Job)| ResourceRequest {
            id,
            submitted: job.arrival,
            need: cluster.need(job),
            estimate: cluster.requested(job).unwrap_or_else(|| stand_in(job)),
            limit: cluster.limit(job),
        };
        Self { requests: jobs.iter().enumerate().map(request).collect(), jobs }
    }

    /// What Taylor's policies measure jobs against.
    pub fn scale(&self, cluster: &Cluster, parameters: &Parameters) -> Scale {
        let scale = match &cluster.synthetic {
            Some((rules, _)) => {
                let most = rules
                    .classes
                    .iter()
                    .fold([1; 2], |most, class| [most[0].max(class.storage[1]), most[1].max(class.minutes[1])]);
                let (most_amount, most_estimate) = (u64::from(most[0]), u64::from(most[1]) * MINUTE);
                Scale { most_amount, most_estimate, large: most_amount / 2, long: most_estimate / 2, period: HOUR }
            }
            None => self.own_scale(),
        };
        let long = parameters.long.map_or(scale.long, |minutes| (minutes * MINUTE as f64) as Nanos);
        Scale { large: parameters.large.unwrap_or(scale.large), long, ..scale }
    }

    fn own_scale(&self) -> Scale {
        let (mut amounts, mut estimates): (Vec<u64>, Vec<Nanos>) =
            self.requests.iter().map(|request| (request.need.amount, request.estimate)).unzip();
        let span = self.jobs[self.jobs.len() - 1].arrival - self.jobs[0].arrival;
        let long = quantile(&mut estimates, 50);
        Scale {
            most_amount: quantile(&mut amounts, 99),
            most_estimate: quantile(&mut estimates, 99),
            large: quantile(&mut amounts, 50),
            long,
            // Eight jobs arrive in Taylor's hour.
            period: if span > 0 { (span / self.jobs.len() as u64).saturating_mul(8).max(1) } else { long },
        }
    }
}

/// The one estimate of all jobs without a request, which takes no forecast. Where requests are limits, such a job has
/// its partition's, for which the longest request stands. Elsewhere it is the median training run.
pub fn default_estimate(cluster: &Cluster, split: &Split) -> Nanos {
    let longest_request = || split.for_fitting().0.iter().filter_map(|job| cluster.requested(job)).max();
    let mut runs = Vec::from_iter(split.training.iter().map(|job| job.run));
    let median_run = || if runs.is_empty() { HOUR } else { quantile(&mut runs, 50) };
    cluster.limited.then(longest_request).flatten().unwrap_or_else(median_run)
}
