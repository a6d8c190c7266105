//! Slurm's controller: it hears of submissions and ends, and makes each pass that could start a job.

use super::advice::Advice;
use super::backfill::{BackfillPass, Prospects};
use super::fair_share::Usage;
use super::main_pass::MainPass;
use super::queue::Waiting;
use super::resources::{NodeSet, Share};
use super::rules::Rules;
use super::shape::Shape;
use super::state::{Record, State, Submission};
use crate::time::{NEVER, Nanos};

pub struct Controller<'a> {
    state: State<'a>,
    main: MainPass,
    backfill: BackfillPass<'a>,
    /// When the next pass of each kind is due; `NEVER` while it could start nothing.
    short_due: Nanos,
    full_due: Nanos,
    backfill_due: Nanos,
    last_main: Option<Nanos>,
}

/// The first multiple of `interval` from `time` on.
fn tick(time: Nanos, interval: Nanos) -> Nanos {
    time.checked_next_multiple_of(interval).filter(|_| interval != NEVER).unwrap_or(NEVER)
}

impl<'a> Controller<'a> {
    pub fn new(rules: &'a Rules, usage: Usage) -> Self {
        Self {
            state: State::new(rules, usage),
            main: MainPass::default(),
            backfill: BackfillPass::new(&rules.site, rules.shapes.len()),
            short_due: NEVER,
            full_due: NEVER,
            backfill_due: NEVER,
            last_main: None,
        }
    }

    /// Jobs are numbered from 0 as they are submitted or resumed. Those that wait come in order of eligibility.
    pub fn submit(&mut self, submission: Submission, now: Nanos) {
        let Submission { class, serial, eligible } = submission;
        let own_priority = self.state.rules.own_priority(&class);
        self.state.queue.add(self.state.jobs.len(), Waiting { lane: class.lane, serial, eligible, own_priority });
        self.state.jobs.push(Record { submission, start: NEVER, advice: Advice::default() });
        self.expect_short_pass(self.state.rules.site.passes.batch_delay, now);
    }

    /// Takes a job that has run since `start`, on `nodes` if those are known and have room. If no nodes have, the
    /// job holds nothing.
    pub fn resume(&mut self, submission: Submission, start: Nanos, nodes: Option<&NodeSet>, now: Nanos) {
        let (job, state) = (self.state.jobs.len(), &mut self.state);
        state.jobs.push(Record { submission, start, advice: Advice::default() });
        let (_, shape) = state.lane_and_shape(job);
        let spread = |nodes: &NodeSet| shape.spread_over(nodes.count_ones(..) as u32);
        let mut place = |shape: &Shape, nodes: &NodeSet| {
            let free = nodes.ones().map(|node| (node, state.occupancy.free[node]));
            state.placement.place(shape, &state.rules.site.nodes, free)
        };
        let shares = nodes.and_then(|nodes| place(&spread(nodes), nodes).or_else(|| place(shape, nodes)));
        let shares = shares.or_else(|| place(shape, &shape.allowed)).unwrap_or_default();
        state.hold(job, shares, now);
    }

    /// Of a job that waits. As any update does, it brings on a pass.
    pub fn advise(&mut self, job: usize, advice: Advice, now: Nanos) {
        if std::mem::replace(&mut self.state.jobs[job].advice, advice) != advice {
            let own_priority = self.state.rules.own_priority(self.state.class(job)) + f64::from(advice.site_factor);
            self.state.queue.set_own_priority(job, own_priority);
            self.expect_short_pass(self.state.rules.site.passes.batch_delay, now);
        }
    }

    pub fn waits_for_nodes(&self, job: usize) -> bool {
        self.state.waits_for_nodes(job)
    }

    pub fn is_waiting(&self, job: usize) -> bool {
        self.state.queue.has(job)
    }

    /// Of a job that waits.
    pub fn cancel(&mut self, job: usize, now: Nanos) {
        if self.state.queue.remove(job).is_some() {
            self.expect_regular_passes(now);
        }
    }

    pub fn finish(&mut self, job: usize, now: Nanos) {
        self.state.finish(job, now);
        let passes = &self.state.rules.site.passes;
        self.expect_short_pass(if passes.defers { passes.batch_delay } else { 0 }, now);
    }

    pub fn set_down(&mut self, nodes: &NodeSet, is_down: bool, now: Nanos) {
        self.state.occupancy.set_down(nodes, is_down);
        self.expect_short_pass(0, now);
    }

    pub fn waiting(&self) -> usize {
        self.state.queue.len()
    }

    /// See [`super::site::Backfill::exact_steps`].
    pub fn has_planned_roughly(&self) -> bool {
        self.backfill.was_rough
    }

    /// What each running job holds.
    pub fn running(&self) -> impl Iterator<Item = (usize, &[Share])> {
        self.state.occupancy.running.iter().map(|(&(_, job), running)| (job, &running.shares[..]))
    }

    /// The waiting jobs in order, each with its priority and its fair-share factor.
    pub fn priorities(&mut self, now: Nanos) -> Vec<(usize, u32, f64)> {
        self.state.begin_walk(now);
        let state = &mut self.state;
        let next = || {
            let queued = state.next_in_walk()?;
            Some((queued.job, queued.priority, state.fair_share.factors[state.rules.lanes[queued.lane].association]))
        };
        std::iter::from_fn(next).collect()
    }

    fn expect_short_pass(&mut self, delay: Nanos, now: Nanos) {
        let delay = delay.max(self.state.rules.site.passes.min_interval);
        self.short_due = self.short_due.min(self.last_main.map_or(now, |last| last.saturating_add(delay).max(now)));
        self.expect_regular_passes(now);
    }

    fn expect_regular_passes(&mut self, from: Nanos) {
        let passes = &self.state.rules.site.passes;
        self.full_due = self.full_due.min(tick(from, passes.interval));
        self.backfill_due = self.backfill_due.min(tick(from, passes.backfill.interval));
    }

    pub fn next_pass(&self) -> Nanos {
        self.short_due.min(self.full_due).min(self.backfill_due)
    }

    /// Makes the passes that are due, and adds the jobs that start to `started`.
    pub fn pass(&mut self, now: Nanos, started: &mut Vec<usize>) {
        let (site, earlier_starts) = (&self.state.rules.site, started.len());
        let mut prospects = Prospects::Open;
        if self.short_due.min(self.full_due) <= now && self.could_start() {
            // A short pass that could reach every job stands for the full one.
            let is_full = self.full_due <= now || self.waiting() <= site.passes.depth && site.passes.interval != NEVER;
            self.main.run(&mut self.state, (!is_full).then_some(site.passes.depth), now);
            self.take_started(started);
            (self.short_due, self.last_main) = (NEVER, Some(now));
            self.full_due = if is_full { NEVER } else { self.full_due };
        }
        if self.backfill_due <= now {
            self.backfill_due = NEVER;
            let (before, settings) = (started.len(), &site.passes.backfill);
            while self.could_start() && started.len() - before < settings.max_tests.min(settings.max_starts) {
                prospects = self.backfill.run(&mut self.state, now);
                self.take_started(started);
                if prospects != Prospects::MoreTasks {
                    break;
                }
            }
        }
        if !self.could_start() || prospects == Prospects::NoneFits {
            (self.short_due, self.full_due, self.backfill_due) = (NEVER, NEVER, NEVER);
        } else if started.len() > earlier_starts {
            self.expect_regular_passes(now + 1);
        } else if self.next_pass() == NEVER {
            self.expect_regular_passes(self.next_change(now));
        }
    }

    fn could_start(&self) -> bool {
        self.waiting() > 0 && !self.state.occupancy.open.is_clear()
    }

    fn take_started(&mut self, started: &mut Vec<usize>) {
        self.state.started.iter().for_each(|&job| _ = self.state.queue.remove(job));
        started.append(&mut self.state.started);
    }

    /// When priorities are next worked out, or a running job reaches its limit. On an empty machine, a job that could
    /// not start now never will.
    fn next_change(&self, now: Nanos) -> Nanos {
        let running = &self.state.occupancy.running;
        let next_limit = running.range((now + 1, 0)..).next().map_or(NEVER, |(&(end, _), _)| end);
        if running.is_empty() { NEVER } else { tick(now + 1, self.state.rules.site.priority.period).min(next_limit) }
    }
}
