//! Limits on the running jobs of a user, an account or a QOS.

use rustc_hash::FxHashMap;

use super::accounts::{Accounts, Cap, Caps, NO_LIMIT};
use super::resources::{NODES, Share, Tres, total};

/// A group of jobs whose resources are added up.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Scope {
    Qos(usize),
    UserInQos(usize, String),
    AccountInQos(usize, String),
    Association(usize),
    /// Its own jobs, without those of the associations under it.
    AssociationAlone(usize),
}

/// The groups that count a job, each with the limits that apply, and what applies to the job alone. A limit is that of
/// the first QOS that sets it, and else the associations'.
pub fn of_job(accounts: &Accounts, association: usize, qos: &[usize]) -> (Vec<(Scope, Cap)>, Caps) {
    let (member, mut stronger, mut counted) = (&accounts.associations[association].member, Caps::NONE, Vec::new());
    let mut count = |scope: Scope, cap: Cap, stronger: Cap| {
        counted.extend((cap != Cap::NONE).then(|| (scope, cap.unless(stronger))));
    };
    for &qos in qos {
        let caps = accounts.qos[qos].caps;
        count(Scope::Qos(qos), caps.group, stronger.group);
        count(Scope::UserInQos(qos, member.user.clone()), caps.user, stronger.user);
        count(Scope::AccountInQos(qos, member.account.clone()), caps.account, stronger.account);
        stronger = stronger.or(caps);
    }
    let mut inherited = Caps::NONE;
    for above in accounts.ancestry(association) {
        count(Scope::Association(above), accounts.associations[above].caps.group, stronger.group);
        inherited = inherited.or(accounts.associations[above].caps);
    }
    count(Scope::AssociationAlone(association), inherited.user, stronger.user);
    (counted, stronger.or(inherited))
}

/// A group by its number, and its limits.
pub type Limit = (usize, Cap);

#[derive(Clone, Default)]
struct Held {
    jobs: u64,
    tres: Tres,
    /// A node counts once, however many of the group's jobs share it.
    jobs_by_node: FxHashMap<usize, u32>,
}

/// What each group holds.
pub struct Holdings(Vec<Held>);

impl Holdings {
    pub fn new(groups: usize) -> Self {
        Self(vec![Held::default(); groups])
    }

    pub fn allow_a_job(&self, limits: &[Limit]) -> bool {
        limits.iter().all(|(group, cap)| self.0[*group].jobs < cap.jobs)
    }

    pub fn allow(&self, limits: &[Limit], more: Tres) -> bool {
        limits.iter().all(|(group, cap)| self.allows(*group, cap, more))
    }

    /// Its nodes may be among those that the group has already.
    pub fn may_allow(&self, limits: &[Limit], mut more: Tres) -> bool {
        more[NODES] = 0;
        self.allow(limits, more)
    }

    pub fn allow_shares(&self, limits: &[Limit], shares: &[Share]) -> bool {
        limits.iter().all(|(group, cap)| {
            let mut more = total(shares.iter().map(|share| share.held));
            if cap.tres[NODES] != NO_LIMIT {
                let is_new = |share: &&Share| !self.0[*group].jobs_by_node.contains_key(&share.node);
                more[NODES] = shares.iter().filter(is_new).count() as u64;
            }
            self.allows(*group, cap, more)
        })
    }

    fn allows(&self, group: usize, cap: &Cap, more: Tres) -> bool {
        let held = &self.0[group];
        held.jobs < cap.jobs && (0..more.len()).all(|at| held.tres[at].saturating_add(more[at]) <= cap.tres[at])
    }

    pub fn change(&mut self, limits: &[Limit], shares: &[Share], starts: bool) {
        let changed = |old: u64, by: u64| if starts { old.saturating_add(by) } else { old.saturating_sub(by) };
        for &(group, _) in limits {
            let (held, tres) = (&mut self.0[group], total(shares.iter().map(|share| share.held)));
            for share in shares {
                let jobs = held.jobs_by_node.entry(share.node).or_default();
                *jobs = changed((*jobs).into(), 1) as u32;
                if *jobs == 0 {
                    held.jobs_by_node.remove(&share.node);
                }
            }
            held.jobs = changed(held.jobs, 1);
            held.tres = std::array::from_fn(|at| changed(held.tres[at], tres[at]));
            held.tres[NODES] = held.jobs_by_node.len() as u64;
        }
    }
}
