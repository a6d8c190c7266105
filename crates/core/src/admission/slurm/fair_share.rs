//! Usage that decays, and the fair-share factor that follows from it.

use super::accounts::Accounts;
use super::site::Priority;
use crate::time::{NEVER, Nanos, seconds};

/// By association, in billing × seconds. It is brought up to date once in each period.
#[derive(Clone)]
pub struct Usage {
    parents: Vec<usize>,
    period: Nanos,
    /// What is left of usage after a period.
    decay: f64,
    updated: Nanos,
    used: Vec<f64>,
    /// Of the running jobs.
    billing: Vec<f64>,
    running: Vec<u32>,
    /// What starts and ends since the update add to `billing` × the period.
    corrections: Vec<f64>,
}

impl Usage {
    pub fn new(accounts: &Accounts, priority: &Priority) -> Self {
        let parents = Vec::from_iter(accounts.associations.iter().map(|association| association.parent));
        let halvings =
            if priority.half_life == NEVER { 0.0 } else { priority.period as f64 / priority.half_life as f64 };
        let zeros = vec![0.0; parents.len()];
        Self {
            period: priority.period,
            decay: 0.5f64.powf(halvings),
            updated: 0,
            used: zeros.clone(),
            billing: zeros.clone(),
            running: vec![0; parents.len()],
            corrections: zeros,
            parents,
        }
    }

    pub fn of(&self, association: usize) -> f64 {
        self.used[association]
    }

    /// Goes on to the last update up to `now`.
    pub fn advance(&mut self, now: Nanos) {
        let periods = now.saturating_sub(self.updated) / self.period;
        if periods == 0 {
            return;
        }
        self.updated += periods * self.period;
        let left = if periods == 1 { self.decay } else { self.decay.powf(periods as f64) };
        let decayed_periods = if self.decay < 1.0 { (1.0 - left) / (1.0 - self.decay) } else { periods as f64 };
        let (billed, first_left) = (seconds(self.period) * decayed_periods, left / self.decay.max(f64::MIN_POSITIVE));
        for ((used, billing), correction) in self.used.iter_mut().zip(&self.billing).zip(&mut self.corrections) {
            *used = (*used * left + billing * billed + std::mem::take(correction) * first_left).max(0.0);
        }
    }

    /// What has been used up to `now`, as if no job ran from then on.
    pub fn so_far(&self, now: Nanos) -> Self {
        let mut usage = self.clone();
        usage.advance(now);
        let past = seconds(now.saturating_sub(usage.updated));
        for (billing, correction) in usage.billing.iter_mut().zip(&mut usage.corrections) {
            *correction += std::mem::take(billing) * past;
        }
        usage.running.fill(0);
        usage
    }

    /// A job with this billing starts or ends.
    pub fn change(&mut self, association: usize, billing: f64, starts: bool, now: Nanos) {
        self.advance(now);
        let (change, past) = (if starts { billing } else { -billing }, seconds(now.saturating_sub(self.updated)));
        for at in std::iter::successors(Some(association), |&at| (at > 0).then(|| self.parents[at])) {
            self.running[at] = if starts { self.running[at] + 1 } else { self.running[at] - 1 };
            // Rounding must not leave an idle association with a bill.
            self.billing[at] = if self.running[at] == 0 { 0.0 } else { self.billing[at] + change };
            self.corrections[at] -= change * past;
        }
    }
}

/// An association among its siblings.
#[derive(Clone, Copy)]
struct Sibling {
    association: usize,
    is_user: bool,
    /// Its part of their shares; `None` for a user who has the parent's.
    shares: Option<f64>,
    /// That ÷ its part of their usage.
    level: f64,
}

#[derive(Clone)]
pub struct FairShare {
    /// By association. An account whose shares are its parent's is left out, and its children move up.
    children: Vec<Vec<Sibling>>,
    users: usize,
    /// By association, from 0 to 1.
    pub factors: Vec<f64>,
}

impl FairShare {
    pub fn new(accounts: &Accounts) -> Self {
        let all = &accounts.associations;
        let mut children = vec![Vec::new(); all.len()];
        for (at, association) in all.iter().enumerate().skip(1).filter(|(_, one)| one.is_user() || one.shares.is_some())
        {
            let parent = accounts.ancestry(association.parent).find(|&above| all[above].shares.is_some()).unwrap_or(0);
            let (is_user, shares) = (association.is_user(), association.shares.map(f64::from));
            children[parent].push(Sibling { association: at, is_user, shares, level: 0.0 });
        }
        for siblings in &mut children {
            let sum = siblings.iter().filter_map(|sibling| sibling.shares).sum::<f64>().max(1.0);
            siblings.iter_mut().filter_map(|sibling| sibling.shares.as_mut()).for_each(|shares| *shares /= sum);
        }
        Self { children, users: all.iter().filter(|one| one.is_user()).count(), factors: vec![0.0; all.len()] }
    }

    pub fn update(&mut self, usage: &Usage, priority: &Priority) {
        if !priority.is_fair_tree {
            return self.classic(usage, priority.dampening);
        }
        for (parent, siblings) in self.children.iter_mut().enumerate().filter(|(_, siblings)| !siblings.is_empty()) {
            for sibling in siblings.iter_mut() {
                sibling.level = match (sibling.shares, usage.of(sibling.association)) {
                    (Some(0.0), _) => 0.0,
                    (None, _) | (_, 0.0) => f64::INFINITY,
                    (Some(shares), used) => shares * usage.of(parent) / used,
                };
            }
            // They are nearly in order from the last time.
            for next in 1..siblings.len() {
                if best_first(&siblings[next - 1], &siblings[next]).is_gt() {
                    let place = siblings[..next].partition_point(|one| best_first(one, &siblings[next]).is_le());
                    siblings[place..=next].rotate_right(1);
                }
            }
        }
        let mut ranking = Ranking { children: &self.children, factors: &mut self.factors, rank: 0, left: self.users };
        ranking.visit(&self.children[0], false, 1.0 / self.users as f64);
    }

    /// The algorithm before Fair Tree: 2 to the power of −usage ÷ shares, where usage leans toward the parent's.
    fn classic(&mut self, usage: &Usage, dampening: f64) {
        let mut parents = vec![(0, 1.0, 0.0)];
        while let Some((parent, parent_shares, parent_used)) = parents.pop() {
            for sibling in &self.children[parent] {
                let own = usage.of(sibling.association) / usage.of(0).max(f64::MIN_POSITIVE);
                let part = sibling.shares.unwrap_or(1.0);
                let used = if parent == 0 { own } else { own + (parent_used - own) * part };
                let shares = parent_shares * part;
                self.factors[sibling.association] =
                    if shares > 0.0 { (-used / shares / dampening).exp2() } else { 0.0 };
                parents.push((sibling.association, shares, used));
            }
        }
    }
}

fn best_first(one: &Sibling, other: &Sibling) -> std::cmp::Ordering {
    other.level.total_cmp(&one.level).then(other.is_user.cmp(&one.is_user))
}

/// Fair Tree's walk. Users who tie share a rank, and the children of accounts that tie are ranked together.
struct Ranking<'a> {
    children: &'a [Vec<Sibling>],
    factors: &'a mut [f64],
    rank: usize,
    left: usize,
}

impl Ranking<'_> {
    fn visit(&mut self, siblings: &[Sibling], first_is_tied: bool, scale: f64) {
        for (place, tied) in siblings.chunk_by(|one, next| one.level == next.level).enumerate() {
            let (users, accounts) = tied.split_at(tied.iter().take_while(|sibling| sibling.is_user).count());
            let goes_on = place == 0 && first_is_tied;
            if !goes_on {
                self.rank = self.left;
            }
            users.iter().for_each(|user| self.factors[user.association] = self.rank as f64 * scale);
            self.left -= users.len();
            let (children, is_tied) = (self.children, goes_on || !users.is_empty());
            match accounts {
                [] => {}
                [account] => self.visit(&children[account.association], is_tied, scale),
                _ => {
                    let mut merged =
                        Vec::from_iter(accounts.iter().flat_map(|one| &children[one.association]).copied());
                    merged.sort_by(best_first);
                    self.visit(&merged, is_tied, scale);
                }
            }
        }
    }
}
