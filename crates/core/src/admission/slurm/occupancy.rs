//! What the running jobs hold, and until when by their limits.

use std::collections::BTreeMap;

use super::resources::{NodeSet, Resources, Share};
use super::site::Node;
use crate::time::Nanos;

pub struct Running {
    pub shares: Vec<Share>,
    pub limit: Nanos,
}

pub struct Occupancy {
    pub free: Vec<Resources>,
    /// By node.
    pub jobs: Vec<u32>,
    /// The nodes that are up and have a free CPU.
    pub open: NodeSet,
    pub up: NodeSet,
    /// By expected end, and then by job.
    pub running: BTreeMap<(Nanos, usize), Running>,
    /// It grows with every change.
    pub version: u64,
    /// By node: how many outages it is in.
    outages: Vec<u32>,
}

impl Occupancy {
    pub fn new(nodes: &[Node]) -> Self {
        let all = NodeSet::from_iter(0..nodes.len());
        let free = nodes.iter().map(|node| node.capacity).collect();
        Self {
            free,
            jobs: vec![0; nodes.len()],
            open: all.clone(),
            up: all,
            running: BTreeMap::new(),
            version: 0,
            outages: vec![0; nodes.len()],
        }
    }

    /// The open nodes among `nodes`, with what each has free.
    pub fn open_among<'a>(&'a self, nodes: &'a NodeSet) -> impl Iterator<Item = (usize, Resources)> + 'a {
        self.open.ones().filter(|&node| nodes.contains(node)).map(|node| (node, self.free[node]))
    }

    pub fn hold(&mut self, end_and_job: (Nanos, usize), running: Running) {
        for share in &running.shares {
            self.free[share.node] -= share.held;
            self.jobs[share.node] += 1;
            self.update(share.node);
        }
        self.running.insert(end_and_job, running);
    }

    pub fn release(&mut self, end_and_job: (Nanos, usize)) -> Vec<Share> {
        let shares = self.running.remove(&end_and_job).map(|running| running.shares).unwrap_or_default();
        for share in &shares {
            self.free[share.node] += share.held;
            self.jobs[share.node] -= 1;
            self.update(share.node);
        }
        shares
    }

    /// An outage begins or ends. Jobs that run on its nodes go on.
    pub fn set_down(&mut self, nodes: &NodeSet, is_down: bool) {
        for node in nodes.ones() {
            self.outages[node] = if is_down { self.outages[node] + 1 } else { self.outages[node] - 1 };
            self.up.set(node, self.outages[node] == 0);
            self.update(node);
        }
    }

    fn update(&mut self, node: usize) {
        self.version += 1;
        self.open.set(node, self.free[node].cpus > 0 && self.up.contains(node));
    }
}
