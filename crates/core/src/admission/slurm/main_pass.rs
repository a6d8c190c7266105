//! The main pass: jobs start in order, and the first that must wait closes its partition's nodes to the rest.

use super::resources::NodeSet;
use super::state::State;
use crate::time::Nanos;

/// It only keeps its memory from one pass to the next.
#[derive(Default)]
pub struct MainPass {
    usable: NodeSet,
    /// By partition: how many jobs were looked at, and whether it is closed.
    partitions: Vec<(usize, bool)>,
}

impl MainPass {
    /// Looks at `depth` jobs, or at all.
    pub fn run(&mut self, state: &mut State, depth: Option<usize>, now: Nanos) {
        let site = &state.rules.site;
        self.usable.clone_from(&state.occupancy.open);
        self.partitions.clear();
        self.partitions.resize(site.partitions.len(), (0, false));
        let mut left = depth.unwrap_or(usize::MAX);
        state.begin_walk(now);
        while left > 0
            && state.started.len() < site.passes.max_starts
            && let Some(queued) = state.next_in_walk()
        {
            let (lane, shape) = state.lane_and_shape(queued.job);
            let (seen, is_closed) = &mut self.partitions[lane.partition];
            *seen += 1;
            if *seen > site.passes.partition_depth {
                state.skip_lane();
                continue;
            }
            left -= 1;
            if *is_closed || !state.holdings.may_allow(&lane.limits, lane.least) {
                // Where the depth is limited, the lane's other jobs use it up too.
                if depth.is_none() {
                    state.skip_lane()
                } else {
                    state.skip_array()
                }
                continue;
            }
            let State { placement, occupancy, holdings, .. } = state;
            let usable = self.usable.ones().filter(|&node| shape.allowed.contains(node));
            let shares = (holdings.may_allow(&lane.limits, shape.requested()))
                .then(|| placement.place(shape, &site.nodes, usable.map(|node| (node, occupancy.free[node]))))
                .flatten();
            match shares {
                Some(shares) if state.holdings.allow_shares(&lane.limits, &shares) => {
                    state.start(queued.job, shares, now);
                    self.usable.intersect_with(&state.occupancy.open);
                }
                None if state.may_reserve(&queued, now) && state.waits_for_nodes(queued.job) => {
                    *is_closed = true;
                    self.usable.difference_with(&site.partitions[lane.partition].nodes);
                }
                _ => state.skip_array(),
            }
            if self.usable.is_clear() {
                return;
            }
        }
    }
}
