//! What Slurm's database says: who has which share, and which limits.

use rustc_hash::FxHashMap;

use super::resources::Tres;
use crate::time::{NEVER, Nanos};

pub const ROOT: &str = "root";
pub const NO_LIMIT: u64 = u64::MAX;

/// The most that a group of running jobs may hold.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Cap {
    pub jobs: u64,
    pub tres: Tres,
}

impl Cap {
    pub const NONE: Self = Self { jobs: NO_LIMIT, tres: [NO_LIMIT; 4] };

    /// Each limit that this sets, and else the other's.
    pub fn or(self, other: Self) -> Self {
        let first = |own: u64, other: u64| if own == NO_LIMIT { other } else { own };
        Self {
            jobs: first(self.jobs, other.jobs),
            tres: std::array::from_fn(|at| first(self.tres[at], other.tres[at])),
        }
    }

    /// Only the limits that `stronger` does not set.
    pub fn unless(self, stronger: Self) -> Self {
        let left = |own: u64, stronger: u64| if stronger == NO_LIMIT { own } else { NO_LIMIT };
        let tres = std::array::from_fn(|at| left(self.tres[at], stronger.tres[at]));
        Self { jobs: left(self.jobs, stronger.jobs), tres }
    }
}

/// Of a QOS or an association.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Caps {
    pub group: Cap,
    pub user: Cap,
    pub account: Cap,
    pub job: Cap,
    pub wall: Nanos,
}

impl Caps {
    pub const NONE: Self = Self { group: Cap::NONE, user: Cap::NONE, account: Cap::NONE, job: Cap::NONE, wall: NEVER };

    pub fn or(self, other: Self) -> Self {
        Self {
            group: self.group.or(other.group),
            user: self.user.or(other.user),
            account: self.account.or(other.account),
            job: self.job.or(other.job),
            wall: if self.wall == NEVER { other.wall } else { self.wall },
        }
    }
}

#[derive(Debug, Clone)]
pub struct Qos {
    pub name: String,
    pub priority: u32,
    pub usage_factor: f64,
    pub caps: Caps,
    /// Slurm's flags `OverPartQOS`, `PartitionTimeLimit`, `PartitionMaxNodes`, `PartitionMinNodes` and `NoReserve`.
    pub overrides_partition_qos: bool,
    pub overrides_time: bool,
    pub overrides_max_nodes: bool,
    pub overrides_min_nodes: bool,
    pub never_reserves: bool,
}

impl Qos {
    pub fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            priority: 0,
            usage_factor: 1.0,
            caps: Caps::NONE,
            overrides_partition_qos: false,
            overrides_time: false,
            overrides_max_nodes: false,
            overrides_min_nodes: false,
            never_reserves: false,
        }
    }
}

/// An account, or a user in an account, perhaps for one partition. All in lower case; what it is not is empty.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Member {
    pub account: String,
    pub user: String,
    pub partition: String,
}

impl Member {
    pub fn new(account: &str, user: &str, partition: &str) -> Self {
        Self { account: account.to_lowercase(), user: user.to_lowercase(), partition: partition.to_lowercase() }
    }
}

#[derive(Debug, Clone)]
pub struct Association {
    pub member: Member,
    /// An earlier one; the root is its own.
    pub parent: usize,
    /// `None` is Slurm's `parent`.
    pub shares: Option<u32>,
    pub priority: Option<u32>,
    pub default_qos: Option<String>,
    pub caps: Caps,
}

impl Association {
    pub fn is_user(&self) -> bool {
        !self.member.user.is_empty()
    }
}

#[derive(Debug, Clone)]
pub struct Accounts {
    /// The first is the root.
    pub associations: Vec<Association>,
    pub qos: Vec<Qos>,
    by_member: FxHashMap<Member, usize>,
    /// A user's first association.
    by_user: FxHashMap<String, usize>,
}

impl Default for Accounts {
    fn default() -> Self {
        let (associations, qos, by_member, by_user) = Default::default();
        let mut accounts = Self { associations, qos, by_member, by_user };
        accounts.add(Member::new(ROOT, "", ""), 0);
        accounts
    }
}

impl Accounts {
    pub fn find(&self, member: &Member) -> Option<usize> {
        self.by_member.get(member).copied()
    }

    /// With one share and no limits, unless it is there already.
    pub fn add(&mut self, member: Member, parent: usize) -> usize {
        let index = *self.by_member.entry(member.clone()).or_insert(self.associations.len());
        if index == self.associations.len() {
            self.by_user.entry(member.user.clone()).or_insert(index);
            let (shares, caps) = (Some(1), Caps::NONE);
            self.associations.push(Association { member, parent, shares, priority: None, default_qos: None, caps });
        }
        index
    }

    /// The association of a job, which is added if it is new. A job without an account has its user's first.
    pub fn of_job(&mut self, account: &str, user: &str, partition: &str) -> usize {
        let user = if user.is_empty() { "unknown" } else { user };
        let usual = || self.by_user.get(&user.to_lowercase()).map_or(ROOT, |&at| &self.associations[at].member.account);
        let account = if account.is_empty() { usual() } else { account }.to_owned();
        self.find(&Member::new(&account, user, partition)).unwrap_or_else(|| {
            let parent = self.add(Member::new(&account, "", ""), 0);
            self.add(Member::new(&account, user, ""), parent)
        })
    }

    /// A QOS that is new is added, with no priority and no limits.
    pub fn qos_named(&mut self, name: &str) -> usize {
        self.qos.iter().position(|qos| qos.name.eq_ignore_ascii_case(name)).unwrap_or_else(|| {
            self.qos.push(Qos::new(name));
            self.qos.len() - 1
        })
    }

    /// An association and those above it, up to the root.
    pub fn ancestry(&self, association: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(association), |&at| (at > 0).then(|| self.associations[at].parent))
    }

    /// What the nearest of its ancestry sets.
    pub fn inherited<'a, T>(&'a self, association: usize, get: impl Fn(&'a Association) -> Option<T>) -> Option<T> {
        self.ancestry(association).find_map(|at| get(&self.associations[at]))
    }
}
