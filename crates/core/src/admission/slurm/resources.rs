//! What a node has, and what a job holds of it.

use std::ops::{AddAssign, SubAssign};

/// By a node's place in its site.
pub type NodeSet = fixedbitset::FixedBitSet;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Resources {
    pub cpus: u32,
    pub gpus: u32,
    /// In MiB.
    pub memory: u64,
}

impl Resources {
    pub fn fits(self, free: Self) -> bool {
        self.cpus <= free.cpus && self.gpus <= free.gpus && self.memory <= free.memory
    }
}

impl AddAssign for Resources {
    fn add_assign(&mut self, more: Self) {
        *self = Self { cpus: self.cpus + more.cpus, gpus: self.gpus + more.gpus, memory: self.memory + more.memory };
    }
}

impl SubAssign for Resources {
    fn sub_assign(&mut self, less: Self) {
        *self = Self { cpus: self.cpus - less.cpus, gpus: self.gpus - less.gpus, memory: self.memory - less.memory };
    }
}

/// One node's part of a job.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Share {
    pub node: usize,
    pub held: Resources,
}

/// Slurm's trackable resources, in the order of [`TRES_NAMES`].
pub type Tres<T = u64> = [T; 4];
pub const TRES_NAMES: Tres<&str> = ["cpu", "mem", "node", "gres/gpu"];
pub const CPUS: usize = 0;
pub const MEMORY: usize = 1;
pub const NODES: usize = 2;
pub const GPUS: usize = 3;

/// The sum over nodes.
pub fn total(by_node: impl IntoIterator<Item = Resources>) -> Tres {
    by_node.into_iter().fold([0; 4], |[cpus, memory, nodes, gpus], node| {
        [cpus + u64::from(node.cpus), memory.saturating_add(node.memory), nodes + 1, gpus + u64::from(node.gpus)]
    })
}
