//! What a job asks Slurm for.

use super::site::Memory;
use crate::time::Nanos;

/// Text that is not known is empty.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Request {
    pub user: String,
    pub account: String,
    pub qos: String,
    /// Of several, with commas between them, the job gets the first that can run it.
    pub partition: String,
    pub cpus: u32,
    pub gpus: u32,
    /// The number of its nodes, unless its CPUs may be spread in any way.
    pub nodes: Option<u32>,
    pub memory: Option<Memory>,
    pub constraint: String,
    pub exclusive: bool,
    /// `NEVER` for as long as it may run; `None` for the partition's default.
    pub limit: Option<Nanos>,
    /// The site factor less the nice value.
    pub bonus: i64,
}

/// Why a site could never start a job.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rejection {
    NoPartition,
    PartitionDown,
    NoNodes,
    PartitionLimit,
    AccountLimit,
}

impl Rejection {
    pub const ALL: [Self; 5] =
        [Self::NoPartition, Self::PartitionDown, Self::NoNodes, Self::PartitionLimit, Self::AccountLimit];

    pub fn words(self) -> &'static str {
        match self {
            Self::NoPartition => "in no partition of slurm.conf",
            Self::PartitionDown => "in a partition that is not up",
            Self::NoNodes => "too large for its partition's nodes",
            Self::PartitionLimit => "outside its partition's limits",
            Self::AccountLimit => "outside the limits of its account or QOS",
        }
    }
}
