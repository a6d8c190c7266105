//! The event-driven CPU emulator.
//!
//! At one instant, in this order: slices end (lowest CPU first), the policy's timer fires, jobs arrive (in trace
//! order), I/O returns (in the order issued), and CPUs pick. Under [`Ties::ArrivalsFirst`], the ends of quanta and the
//! timer come just before the picks.

pub mod batch;
mod cpus;
mod emulator;
mod in_order;
mod job;
mod jobs;
mod ledger;
mod machine;
pub mod naive;
mod observer;
mod one_cpu;
mod outcome;
mod replay;
mod sleepers;
pub mod slurm;
mod source;
mod tournament;
mod warm_start;

pub use job::Job;
pub use jobs::{BurstLists, Jobs, Tasks};
pub use machine::{EVENT_BUDGET, MOST_CPUS, Machine, Ties};
pub use observer::{Event, Observer};
pub use outcome::{Keep, Outcome};
pub use replay::{check_budget, replay, stream, watch};
pub use source::{BATCH, Source};
pub use warm_start::{Inherited, WarmStart};
