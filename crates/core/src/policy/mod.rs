//! CPU policies. Each takes plain, already fitted values, is told the time, and cannot name a true run time.

mod adaptive_rr;
mod bands;
mod deal;
mod dtq;
mod fcfs;
mod heap;
mod hosted;
mod interface;
mod las;
mod mlfq;
mod queues;
mod ranked;
mod round_robin;
mod shortest;
mod table;

pub use adaptive_rr::{AdaptiveRr, Middle};
pub use bands::Bands;
pub use deal::{Deal, Rules};
pub use dtq::{Dtq, Proposals};
pub use fcfs::Fcfs;
pub use hosted::{Hosted, Job, Scheduler};
pub use interface::{Place, Policy, Stop, Turn};
pub use las::Las;
pub use mlfq::Mlfq;
pub use ranked::Ranked;
pub use round_robin::RoundRobin;
pub use shortest::Shortest;
pub use table::{Level, Table};
