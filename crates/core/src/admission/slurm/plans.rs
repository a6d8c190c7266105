//! The plans of one backfill pass: which whole nodes are promised to which waiting jobs, and when.

use super::occupancy::Occupancy;
use super::placement::Placement;
use super::resources::{NodeSet, Resources, Share};
use super::rough_plans::RoughPlans;
use super::shape::Shape;
use super::site::Site;
use crate::time::{NEVER, Nanos, SECOND};

/// The span of the first group of ends; see [`super::site::Backfill::linear_step`].
const FIRST_SPAN: Nanos = 30 * SECOND;

/// When a plan begins or ends, and where its nodes are in [`Plans::nodes`].
#[derive(Clone, Copy)]
struct Edge {
    time: Nanos,
    nodes: [usize; 2],
}

pub struct Plans<'a> {
    site: &'a Site,
    /// Both in order of time.
    starts: Vec<Edge>,
    ends: Vec<Edge>,
    nodes: Vec<usize>,
    /// By node: when its first plan starts.
    pub promised_from: Vec<Nanos>,
    outlook: Outlook,
    rough: RoughPlans,
}

impl<'a> Plans<'a> {
    pub fn new(site: &'a Site) -> Self {
        let (count, (starts, ends, nodes, rough)) = (site.nodes.len(), Default::default());
        let outlook = Outlook {
            nodes: vec![Prospect::default(); count],
            usable: NodeSet::with_capacity(count),
            search: 0,
            room: 0,
            steps: 0,
        };
        Self { site, starts, ends, nodes, promised_from: vec![NEVER; count], outlook, rough }
    }

    pub fn clear(&mut self) {
        self.nodes.drain(..).for_each(|node| self.promised_from[node] = NEVER);
        self.outlook.steps = 0;
        self.rough.clear();
        self.starts.clear();
        self.ends.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    /// Whether the searches have taken so long that further plans are rough.
    pub fn are_rough(&self) -> bool {
        self.outlook.steps > self.site.passes.backfill.exact_steps
    }

    /// Plans a job that cannot start `now` and would take `count` nodes of an empty machine. Returns whether that brings
    /// the first plan of an open node forward, or `None` if there is no start within the window.
    pub fn add(
        &mut self,
        shape: &Shape,
        count: usize,
        length: Nanos,
        now: Nanos,
        occupancy: &Occupancy,
        placement: &mut Placement,
    ) -> Option<bool> {
        let settings = &self.site.passes.backfill;
        let (period, first) = ([now, now.saturating_add(settings.window).min(NEVER - 1)], self.nodes.len());
        let is_rough = self.are_rough();
        let start = if is_rough {
            let start = self.rough.take(&shape.allowed, count, period, occupancy, &self.promised_from)?;
            self.nodes.extend(&self.rough.first_taken);
            start
        } else {
            let (start, shares) = self.earliest(shape, length, period, occupancy, placement)?;
            self.nodes.extend(shares.iter().map(|share| share.node));
            start
        };
        let end = start.saturating_add(length).checked_next_multiple_of(settings.resolution).unwrap_or(NEVER);
        let (start, nodes) = (start - start % settings.resolution, [first, self.nodes.len()]);
        let (mut narrows, mut first_plans) = (false, 0);
        for &node in &self.nodes[first..] {
            narrows |= occupancy.open.contains(node) && self.promised_from[node] > start;
            first_plans += usize::from(self.promised_from[node] == NEVER);
            self.promised_from[node] = self.promised_from[node].min(start);
        }
        self.rough.give_back(&shape.allowed, end, if is_rough { count } else { first_plans });
        for (edges, time) in [(&mut self.starts, start), (&mut self.ends, end)].into_iter().filter(|_| !is_rough) {
            edges.insert(edges.partition_point(|edge| edge.time <= time), Edge { time, nodes });
        }
        Some(narrows)
    }

    /// The earliest start up to `latest`, and the nodes, of a job that cannot start `now`.
    fn earliest(
        &mut self,
        shape: &Shape,
        length: Nanos,
        [now, latest]: [Nanos; 2],
        occupancy: &Occupancy,
        placement: &mut Placement,
    ) -> Option<(Nanos, Vec<Share>)> {
        let Self { site, starts, ends, nodes, outlook, .. } = self;
        outlook.restart();
        let mut search = Search { outlook, site, shape, occupancy };
        occupancy.open_among(&shape.allowed).for_each(|(node, _)| search.change(node, |_| {}));
        let (mut starts, mut ends) = (starts.iter().peekable(), ends.iter().peekable());
        let mut running = occupancy.running.iter().peekable();
        let (mut time, mut not_before) = (now, None);
        loop {
            while let Some(plan) = starts.next_if(|plan| plan.time <= time.saturating_add(length)) {
                nodes[plan.nodes[0]..plan.nodes[1]]
                    .iter()
                    .for_each(|&node| search.change(node, |node| node.plans += 1));
            }
            while let Some(plan) = ends.next_if(|plan| plan.time <= time) {
                nodes[plan.nodes[0]..plan.nodes[1]]
                    .iter()
                    .for_each(|&node| search.change(node, |node| node.plans -= 1));
            }
            let fits_without_an_end = search.fits();
            while let Some((_, job)) = running.next_if(|((end, _), _)| *end <= time) {
                job.shares.iter().for_each(|share| search.change(share.node, |node| node.free += share.held));
            }
            if search.fits() && not_before.is_none() {
                not_before = Some(if fits_without_an_end { time } else { search.end_of_group(now, time) });
            }
            if search.fits() && not_before <= Some(time) {
                let usable = outlook.usable.ones().map(|node| (node, outlook.nodes[node].free));
                return Some((time, placement.place(shape, &site.nodes, usable)?));
            }
            let next = [running.peek().map(|((end, _), _)| *end), ends.peek().map(|plan| plan.time)];
            time = next.into_iter().chain([not_before.filter(|&start| start > time)]).flatten().min()?;
            if time > latest {
                return None;
            }
        }
    }
}

/// A node at the time that a search has reached.
#[derive(Clone, Copy, Default)]
struct Prospect {
    /// The search that this is of. What an earlier one left is void.
    search: u64,
    free: Resources,
    /// How many plans the job would run into.
    plans: u32,
    room: u32,
}

struct Outlook {
    nodes: Vec<Prospect>,
    /// The nodes that have room.
    usable: NodeSet,
    room: u64,
    search: u64,
    steps: u64,
}

impl Outlook {
    fn restart(&mut self) {
        self.usable.clear();
        (self.room, self.search) = (0, self.search + 1);
    }
}

struct Search<'a> {
    outlook: &'a mut Outlook,
    site: &'a Site,
    shape: &'a Shape,
    occupancy: &'a Occupancy,
}

impl Search<'_> {
    fn fits(&self) -> bool {
        self.outlook.room >= self.shape.units()
    }

    fn may_use(&self, node: usize) -> bool {
        self.shape.allowed.contains(node) && self.occupancy.up.contains(node)
    }

    #[inline]
    fn change(&mut self, node: usize, change: impl FnOnce(&mut Prospect)) {
        self.outlook.steps += 1;
        if !self.may_use(node) {
            return;
        }
        let Outlook { nodes, usable, room, search, .. } = self.outlook;
        let prospect = &mut nodes[node];
        if prospect.search != *search {
            *prospect = Prospect { search: *search, free: self.occupancy.free[node], plans: 0, room: 0 };
        }
        change(prospect);
        let new_room = if prospect.plans > 0 { 0 } else { self.shape.room(&self.site.nodes[node], prospect.free) };
        if new_room != prospect.room {
            *room = *room + u64::from(new_room) - u64::from(prospect.room);
            prospect.room = new_room;
            usable.set(node, new_room > 0);
        }
    }

    /// Slurm takes the running jobs off in groups, and so finds room only at the last end in the group of the one that
    /// is `needed`. For a job that is past its limit, it has to guess.
    fn end_of_group(&self, now: Nanos, needed: Nanos) -> Nanos {
        let passes = &self.site.passes;
        let is_unpromised = |node: usize| {
            let prospect = &self.outlook.nodes[node];
            self.may_use(node) && (prospect.search != self.outlook.search || prospect.plans == 0)
        };
        let mut relevant = (self.occupancy.running.iter())
            .filter(|(_, job)| job.shares.iter().any(|share| is_unpromised(share.node)))
            .map(|(&(end, _), job)| (end, job.limit))
            .peekable();
        let Some(mut last) = relevant.peek().copied() else { return needed };
        let (origin, mut span) = ((last.0 - last.0 % FIRST_SPAN).saturating_add(FIRST_SPAN), FIRST_SPAN);
        for (end, limit) in relevant {
            if end > origin.saturating_add(span) && end > needed {
                break;
            }
            while end > origin.saturating_add(span) {
                let by_step = |step: Nanos| span.saturating_add((end - origin - span).next_multiple_of(step));
                span = passes.backfill.linear_step.map_or(span.saturating_mul(2), by_step);
            }
            last = (end, limit);
        }
        match last {
            (end, _) if end > now => end,
            (_, limit) if passes.over_time == NEVER => now.saturating_add(limit),
            (end, _) => end.saturating_add(passes.over_time).saturating_add(passes.kill_wait).max(now + SECOND),
        }
    }
}
