//! What a job needs of each node.

use super::resources::{NodeSet, Resources, Share, Tres};
use super::site::Node;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Shape {
    /// Those of its partition that have its features.
    pub allowed: std::sync::Arc<NodeSet>,
    pub cpus: u32,
    pub gpus: u32,
    /// `None` if its CPUs may be spread in any way.
    pub nodes: Option<u32>,
    /// The least that a node must have free.
    pub each: Resources,
    pub memory_per_cpu: u64,
    pub whole_nodes: bool,
    /// It takes all the memory of its nodes.
    pub all_memory: bool,
    pub least_loaded: bool,
}

impl Shape {
    /// It needs this many units: nodes if their number is fixed, and else CPUs.
    pub fn units(&self) -> u64 {
        self.nodes.unwrap_or(self.cpus).into()
    }

    /// The units that a node can give.
    #[inline]
    pub fn room(&self, node: &Node, free: Resources) -> u32 {
        let is_taken =
            self.whole_nodes && free != node.capacity || self.all_memory && free.memory != node.capacity.memory;
        match self.nodes {
            _ if is_taken || !self.each.fits(free) => 0,
            Some(_) => 1,
            None if u64::from(free.cpus).saturating_mul(self.memory_per_cpu) <= free.memory => free.cpus,
            None => (free.memory / self.memory_per_cpu) as u32,
        }
    }

    /// What it holds of a node that gives `units` after others gave `given`.
    pub fn share(&self, index: usize, node: &Node, free: Resources, given: u64, units: u32) -> Share {
        let even = |all: u32, nodes: u32| all / nodes + u32::from(given < u64::from(all % nodes));
        let (cpus, gpus) = self.nodes.map_or((units, 0), |nodes| (even(self.cpus, nodes), even(self.gpus, nodes)));
        let memory = match self.memory_per_cpu {
            _ if self.all_memory => free.memory,
            0 => self.each.memory,
            per_cpu => per_cpu * u64::from(cpus),
        };
        let held = match self.whole_nodes {
            true => Resources { memory, ..free },
            false => Resources { cpus: cpus.next_multiple_of(node.granule).min(free.cpus), gpus, memory },
        };
        Share { node: index, held }
    }

    /// The same job, evenly on this many nodes.
    pub fn spread_over(&self, nodes: u32) -> Self {
        let nodes = nodes.max(1);
        let cpus = self.cpus.div_ceil(nodes);
        let memory = if self.memory_per_cpu > 0 { self.memory_per_cpu * u64::from(cpus) } else { self.each.memory };
        Self { nodes: Some(nodes), each: Resources { cpus, gpus: self.gpus.div_ceil(nodes), memory }, ..self.clone() }
    }

    /// What Slurm records as requested. A job that may be spread asks for one node.
    pub fn requested(&self) -> Tres {
        let nodes = u64::from(self.nodes.unwrap_or(1));
        let memory = match self.memory_per_cpu {
            0 => self.each.memory.saturating_mul(nodes),
            per_cpu => per_cpu.saturating_mul(self.cpus.into()),
        };
        [self.cpus.into(), memory, nodes, self.gpus.into()]
    }
}
