//! Who wins from a change, and who pays for it.

use std::collections::BTreeMap;

use serde::Serialize;
use turnaround_core::admission::slurm::accounts::ROOT;
use turnaround_core::time::{HOUR, MINUTE, Nanos, readable, seconds};

use super::cluster::Resource;
use super::experiment::BatchExperiment;
use super::scoring::BatchReplay;
use super::slurm::site::OwnSite;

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
    /// What the jobs are grouped by.
    pub by: &'static str,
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
    Account(&'a str),
    User(&'a str),
}

const LENGTHS: [Nanos; 4] = [0, MINUTE, HOUR, 12 * HOUR];

impl Key<'_> {
    fn kind(&self) -> &'static str {
        match self {
            Self::Class(_) => "class",
            Self::Size(_) => "width",
            Self::Length(_) => "length",
            Self::Account(_) => "account",
            Self::User(_) => "user",
        }
    }

    fn name(&self, resource: Resource) -> String {
        let unit = resource.unit();
        match *self {
            Self::Class(class) => format!("class {class}"),
            Self::Size(power) => format!("jobs of {} to {} {unit}", 8u64.pow(power), 8u64.pow(power + 1) - 1),
            Self::Length(index) => match LENGTHS.get(index + 1) {
                Some(&most) => {
                    format!("jobs that run {} to {}", readable(seconds(LENGTHS[index])), readable(seconds(most)))
                }
                None => format!("jobs that run over {}", readable(seconds(LENGTHS[index]))),
            },
            Self::Account(account) => format!("account {account}"),
            Self::User(user) => format!("user {user}"),
        }
    }
}

impl Group {
    /// By width, by length, by account and by user, under the first of the `sides` and the second.
    pub fn all(experiment: &BatchExperiment, sides: [&BatchReplay; 2]) -> Vec<Self> {
        let ([ours, theirs], cluster) = (sides.map(|replay| &replay.outcome.responses), experiment.cluster);
        let mut sums = BTreeMap::<Key, (usize, f64, f64)>::new();
        for (index, job) in experiment.scored.jobs.iter().enumerate() {
            let (declared, account) =
                (cluster.trace.declared_by(job), |site| OwnSite::account_of(site, &cluster.trace, job));
            let keys = match cluster.synthetic {
                Some(_) => [Some(Key::Class(&declared.program)), None, None, None],
                None => [
                    Some(Key::Size(experiment.scored.requests[index].need.amount.ilog(8))),
                    Some(Key::Length(LENGTHS.partition_point(|&least| least <= job.run) - 1)),
                    cluster.site.as_ref().map(account).filter(|&account| account != ROOT).map(Key::Account),
                    (!declared.user.is_empty()).then_some(Key::User(&declared.user)),
                ],
            };
            for key in keys.into_iter().flatten() {
                let sum = sums.entry(key).or_default();
                *sum = (sum.0 + 1, sum.1 + seconds(ours[index]), sum.2 + seconds(theirs[index]));
            }
        }
        let group = |(key, (jobs, ours, theirs)): (Key, (usize, f64, f64))| Self {
            by: key.kind(),
            group: key.name(cluster.resource),
            jobs,
            mean_wait_s: ours / jobs as f64,
            against_mean_wait_s: theirs / jobs as f64,
        };
        sums.into_iter().map(group).collect()
    }

    /// Of all its jobs together.
    pub fn added_wait_s(&self) -> f64 {
        self.jobs as f64 * (self.mean_wait_s - self.against_mean_wait_s)
    }
}

impl Losers {
    /// Of the jobs, those that wait longer under the first of the `sides`.
    pub fn share(sides: [&BatchReplay; 2]) -> f64 {
        let [ours, theirs] = sides.map(|replay| &replay.outcome.responses);
        ours.iter().zip(theirs).filter(|(ours, theirs)| ours > theirs).count() as f64 / ours.len() as f64
    }

    pub fn of(experiment: &BatchExperiment, sides: [&BatchReplay; 2]) -> Self {
        let mut groups = Group::all(experiment, sides);
        groups.retain(|group| group.mean_wait_s > NOTICEABLE * group.against_mean_wait_s);
        groups.sort_by(|one, other| other.added_wait_s().total_cmp(&one.added_wait_s()));
        groups.truncate(MOST_NAMED);
        Self { share: Self::share(sides), groups }
    }
}
