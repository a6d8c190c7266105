//! CPU policies. Each takes plain, already fitted values, is told the time, and cannot name a true run time.

mod adaptive_rr;
mod bands;
mod custom;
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

pub use adaptive_rr::{AdaptiveRr, Middle};
pub use bands::Bands;
pub use custom::{CustomPolicy, Job, Scheduler};
pub use dtq::{Dtq, Proposals};
pub use fcfs::Fcfs;
pub use gittins::GittinsMlfq;
pub use interface::{Place, Policy, Stop, Turn};
pub use las::Las;
pub use mlfq::Mlfq;
pub use queue_assignment::{QueueAssignment, Rules};
pub use round_robin::RoundRobin;
pub use shortest::Shortest;
pub use table::{Level, Table};
