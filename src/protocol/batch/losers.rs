//! Who pays for a gain.

use std::collections::BTreeMap;

use serde::Serialize;
use turnaround_core::time::{HOUR, MINUTE, Nanos, readable, seconds};

use super::cluster::Resource;
use super::experiment::BatchExperiment;
use super::scoring::BatchReplay;

/// A group is named if its mean wait grows by this factor.
const NOTICEABLE: f64 = 1.05;
const MOST_NAMED: usize = 4;

#[derive(Serialize)]
pub struct Losers {
    /// Of all jobs.
    pub share: f64,
    /// The most added waiting first.
    pub groups: Vec<Group>,
}

#[derive(Serialize)]
pub struct Group {
    pub group: String,
    pub jobs: usize,
    pub mean_wait_s: f64,
    pub against_mean_wait_s: f64,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Key<'a> {
    Class(&'a str),
    /// A power of eight.
    Size(u32),
    /// An index into [`LENGTHS`].
    Length(usize),
    User(&'a str),
}

const LENGTHS: [Nanos; 4] = [0, MINUTE, HOUR, 12 * HOUR];

impl Key<'_> {
    fn name(&self, resource: Resource) -> String {
        let unit = if resource == Resource::Memory { "KiB" } else { "processors" };
        match *self {
            Self::Class(class) => format!("class {class}"),
            Self::Size(power) => format!("jobs of {} to {} {unit}", 8u64.pow(power), 8u64.pow(power + 1) - 1),
            Self::Length(index) => match LENGTHS.get(index + 1) {
                Some(&most) => {
                    format!("jobs that run {} to {}", readable(seconds(LENGTHS[index])), readable(seconds(most)))
                }
                None => format!("jobs that run over {}", readable(seconds(LENGTHS[index]))),
            },
            Self::User(user) => format!("user {user}"),
        }
    }
}

impl Losers {
    pub fn of(experiment: &BatchExperiment, sides: [&BatchReplay; 2]) -> Self {
        let [ours, theirs] = sides.map(|replay| &replay.outcome.responses);
        let mut sums = BTreeMap::<Key, (usize, f64, f64)>::new();
        for (index, job) in experiment.scored.jobs.iter().enumerate() {
            let declared = experiment.cluster.trace.declared_by(job);
            let keys = match experiment.cluster.synthetic {
                Some(_) => [Some(Key::Class(&declared.program)), None, None],
                None => [
                    Some(Key::Size(experiment.scored.requests[index].need.amount.ilog(8))),
                    Some(Key::Length(LENGTHS.partition_point(|&least| least <= job.run) - 1)),
                    (!declared.user.is_empty()).then_some(Key::User(&declared.user)),
                ],
            };
            for key in keys.into_iter().flatten() {
                let sum = sums.entry(key).or_default();
                *sum = (sum.0 + 1, sum.1 + seconds(ours[index]), sum.2 + seconds(theirs[index]));
            }
        }
        let mut losers = Vec::from_iter(sums.into_iter().filter(|(_, sum)| sum.1 > NOTICEABLE * sum.2));
        losers.sort_by(|(_, a), (_, b)| (b.1 - b.2).total_cmp(&(a.1 - a.2)));
        let group = |(key, (jobs, ours, theirs)): (Key, (usize, f64, f64))| Group {
            group: key.name(experiment.cluster.resource),
            jobs,
            mean_wait_s: ours / jobs as f64,
            against_mean_wait_s: theirs / jobs as f64,
        };
        let longer = ours.iter().zip(theirs).filter(|(ours, theirs)| ours > theirs).count();
        Self {
            share: longer as f64 / ours.len() as f64,
            groups: losers.into_iter().take(MOST_NAMED).map(group).collect(),
        }
    }
}
