//! The backfill pass: in order, each job gets a plan, and starts now if that delays no earlier plan.
//!
//! A plan matters only to a later job that could start now. So plans are made only when such a job is found, and only
//! until one of them stops it.

use rustc_hash::FxHashMap;

use super::plans::Plans;
use super::queue::Queued;
use super::resources::NODES;
use super::site::Site;
use super::state::State;
use crate::time::{NEVER, Nanos};

pub struct BackfillPass<'a> {
    plans: Plans<'a>,
    tested: Vec<Queued>,
    /// What the last pass began with: the version of the occupancy, and the tested jobs with their lengths.
    last: (u64, Vec<(usize, Nanos)>),
    /// Whether any plan has been rough.
    pub was_rough: bool,
    /// How many jobs were tested, by the kind of group and its number.
    tests: FxHashMap<(usize, usize), usize>,
    plans_by_partition: Vec<usize>,
    /// By shape: the pass, and the least length that was found not to fit now in it.
    too_long: Vec<(u64, Nanos)>,
    pass: u64,
    /// No open node is free of plans up to this time.
    longest_gap_end: Nanos,
}

/// What a pass has found out about the passes to come.
#[derive(PartialEq)]
pub enum Prospects {
    /// No job has room, in any order.
    NoneFits,
    /// Another order, or another time, may let a job start.
    Open,
    /// An array has more tasks that may start now.
    MoreTasks,
}

impl<'a> BackfillPass<'a> {
    pub fn new(site: &'a Site, shapes: usize) -> Self {
        Self {
            plans: Plans::new(site),
            tested: Vec::new(),
            last: Default::default(),
            was_rough: false,
            tests: FxHashMap::default(),
            plans_by_partition: vec![0; site.partitions.len()],
            too_long: vec![(0, 0); shapes],
            pass: 0,
            longest_gap_end: NEVER,
        }
    }

    pub fn run(&mut self, state: &mut State, now: Nanos) -> Prospects {
        let settings = &state.rules.site.passes.backfill;
        self.choose_jobs(state, now);
        let (occupancy, tested) =
            (&state.occupancy, self.tested.iter().map(|queued| (queued.job, state.planned_length(queued.job))));
        let is_overdue = occupancy.running.first_key_value().is_some_and(|(&(end, _), _)| end <= now);
        // The plans would be the same, and the gaps before them have only shrunk.
        if self.last.0 == occupancy.version && tested.clone().eq(self.last.1.iter().copied()) && !is_overdue {
            return Prospects::Open;
        }
        self.last.0 = occupancy.version;
        self.last.1.splice(.., tested);
        self.plans.clear();
        self.plans_by_partition.fill(0);
        (self.pass, self.longest_gap_end) = (self.pass + 1, NEVER);
        let mut prospects = if self.tested.len() < state.queue.len() { Prospects::Open } else { Prospects::NoneFits };
        let mut planned = 0;
        for index in 0..self.tested.len() {
            let Queued { job, serial, .. } = self.tested[index];
            let mut fits = self.fits_now(state, job, now);
            if fits && prospects == Prospects::NoneFits {
                prospects = Prospects::Open;
            }
            while fits && planned < index {
                let takes_an_open_node = self.plan(state, self.tested[planned], now);
                fits = !takes_an_open_node || self.fits_now(state, job, now);
                planned += 1;
            }
            if fits && self.start(state, job, now) {
                planned += 1;
                let tasks = self.tested[..=index].iter().rev().take_while(|other| other.serial == serial);
                if tasks.count() >= settings.max_plans_by_array.max(1) {
                    return Prospects::MoreTasks;
                }
                if state.started.len() >= settings.max_starts || state.occupancy.open.is_clear() {
                    break;
                }
            }
        }
        prospects
    }

    fn choose_jobs(&mut self, state: &mut State, now: Nanos) {
        let settings = &state.rules.site.passes.backfill;
        self.tested.clear();
        self.tests.clear();
        state.begin_walk(now);
        let mut tasks = 0;
        while self.tested.len() < settings.max_tests
            && let Some(queued) = state.next_in_walk()
        {
            let lane = &state.rules.lanes[queued.lane];
            let groups = [
                (settings.max_tests_by_user, (0, lane.user)),
                (settings.max_tests_by_partition, (1, lane.partition)),
                (settings.max_tests_by_user_and_partition, (2, lane.user_in_partition)),
                (settings.max_tests_by_association, (3, lane.association)),
            ];
            let groups = || groups.iter().filter(|(most, _)| *most != usize::MAX);
            if !state.holdings.allow_a_job(&lane.limits)
                || groups().any(|(most, group)| self.tests.get(group) >= Some(most))
            {
                state.skip_lane();
                continue;
            }
            groups().for_each(|(_, group)| *self.tests.entry(*group).or_default() += 1);
            tasks = if self.tested.last().is_some_and(|last| last.serial == queued.serial) { tasks + 1 } else { 1 };
            self.tested.push(queued);
            if tasks >= settings.max_plans_by_array {
                state.skip_array();
            }
        }
    }

    /// Under the plans so far.
    fn fits_now(&mut self, state: &State, job: usize, now: Nanos) -> bool {
        let (class, (lane, shape)) = (state.class(job), state.lane_and_shape(job));
        let length = state.planned_length(job);
        let (end, too_long) = (now.saturating_add(length).min(NEVER - 1), &mut self.too_long[class.shape]);
        if end >= self.longest_gap_end
            || too_long.0 == self.pass && length >= too_long.1
            || !state.holdings.may_allow(&lane.limits, shape.requested())
        {
            return false;
        }
        let mut missing = shape.units();
        for (node, free) in state.occupancy.open_among(&shape.allowed) {
            if self.plans.promised_from[node] > end {
                missing = missing.saturating_sub(shape.room(&state.rules.site.nodes[node], free).into());
            }
            if missing == 0 {
                return true;
            }
        }
        *too_long = (self.pass, if self.plans.is_empty() { 0 } else { length });
        false
    }

    fn start(&mut self, state: &mut State, job: usize, now: Nanos) -> bool {
        let ((lane, shape), end) =
            (state.lane_and_shape(job), now.saturating_add(state.planned_length(job)).min(NEVER - 1));
        let usable =
            state.occupancy.open_among(&shape.allowed).filter(|&(node, _)| self.plans.promised_from[node] > end);
        let shares = state.placement.place(shape, &state.rules.site.nodes, usable);
        let shares = shares.filter(|shares| state.holdings.allow_shares(&lane.limits, shares));
        shares.map(|shares| state.start(job, shares, now)).is_some()
    }

    /// Returns whether the plan takes an open node sooner than any other does.
    fn plan(&mut self, state: &mut State, queued: Queued, now: Nanos) -> bool {
        let (site, class, (lane, shape)) =
            (&state.rules.site, *state.class(queued.job), state.lane_and_shape(queued.job));
        let settings = &site.passes.backfill;
        if !state.may_reserve(&queued, now)
            || site.accounts.qos[lane.qos].never_reserves
            || self.plans_by_partition[lane.partition] >= settings.max_plans_by_partition
            || !state.holdings.allow(&lane.limits, class.holds)
        {
            return false;
        }
        self.was_rough |= self.plans.are_rough();
        let length = state.planned_length(queued.job);
        let (count, State { occupancy, placement, .. }) = (class.holds[NODES] as usize, state);
        let Some(narrows) = self.plans.add(shape, count, length, now, occupancy, placement) else { return false };
        self.plans_by_partition[lane.partition] += 1;
        if narrows {
            self.longest_gap_end = occupancy.open.ones().map(|node| self.plans.promised_from[node]).max().unwrap_or(0);
        }
        narrows
    }
}
