//! CPU policies. Each takes plain, already fitted values, is told the time, and cannot name a true run time.

mod adaptive_rr;
mod bands;
mod custom;
mod defaults;
mod dtq;
mod fcfs;
mod gittins;
mod heap;
mod interface;
mod las;
mod mlfq;
mod queue_assignment;
mod queues;
mod round_robin;
mod shortest;
mod table;

pub use adaptive_rr::{AdaptiveRr, AdaptiveRrOptions, Middle};
pub use bands::Bands;
pub use custom::{CustomPolicy, Job, Scheduler};
pub use defaults::{DefaultQuanta, PlainOptions};
pub use dtq::{Dtq, DtqOptions, Proposals};
pub use fcfs::{Fcfs, FcfsOptions};
pub use gittins::{GittinsMlfq, GittinsOptions};
pub use interface::{Place, Policy, Stop, Turn};
pub use las::{Las, LasOptions};
pub use mlfq::{Mlfq, MlfqOptions};
pub use queue_assignment::{QueueAssignment, Rules};
pub use round_robin::{RoundRobin, RoundRobinOptions};
pub use shortest::{Estimator, Shortest, SprptOptions};
pub use table::{Level, Table};
