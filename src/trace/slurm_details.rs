//! What Slurm's logs say beyond a trace's jobs, for a replay of Slurm itself.

use std::collections::BTreeSet;

use turnaround_core::admission::slurm::Request;
use turnaround_core::job::Declared;
use turnaround_core::time::{NEVER, Nanos};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct SlurmDetails {
    /// Each distinct one once.
    pub asked: Vec<Asked>,
    /// By row of the trace.
    pub rows: Vec<Detail>,
    /// The jobs that are not in the trace because they have no run time, though they were in the queue.
    pub unfinished: Vec<UnfinishedJob>,
    /// Its columns, in lower case.
    pub fields: BTreeSet<String>,
    /// What some of its jobs use, as in `reservations`, that Slurm's emulator has no model of.
    pub unmodelled: BTreeSet<&'static str>,
    /// The last time in it.
    pub end: Nanos,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Asked {
    /// With the nodes that the job had, and their memory.
    pub request: Request,
    pub name: String,
    /// Whether it let Slurm choose the number of its nodes; `None` if its row does not show.
    pub is_flexible: Option<bool>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Detail {
    /// An index into [`SlurmDetails::asked`].
    pub asked: u32,
    pub submitted: Nanos,
    /// The number that its ID starts with, which the tasks of an array share.
    pub number: u64,
    /// As a host list.
    pub nodes: Box<str>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct UnfinishedJob {
    pub detail: Detail,
    pub eligible: Nanos,
    /// Of one that is still running.
    pub start: Option<Nanos>,
    /// Of one that was cancelled while it waited.
    pub end: Option<Nanos>,
}

/// What a forecaster is told of a job that is not in a trace.
pub fn declared(request: &Request, name: &str) -> Declared {
    Declared {
        program: name.to_owned(),
        user: request.user.clone(),
        input_type: request.partition.clone(),
        requested: request.limit.filter(|&limit| limit != NEVER),
        width: Some(request.cpus),
        ..Declared::default()
    }
}
