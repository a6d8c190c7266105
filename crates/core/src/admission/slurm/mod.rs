//! Slurm's scheduler, as its manual describes it.
//!
//! A [`Site`] and the jobs' [`Request`]s make the [`Rules`]. A [`Controller`] follows them: it keeps the `queue` in
//! order of `priority` and `fair_share`, and in its `main_pass` and `backfill` pass gives jobs a `placement` within
//! their `limits`. An [`Adviser`] gives it `advice` on the waiting jobs.

pub mod accounts;
pub mod advice;
mod adviser;
mod backfill;
mod constraint;
mod controller;
mod fair_share;
mod limits;
mod main_pass;
mod occupancy;
mod placement;
mod plans;
mod priority;
mod queue;
mod request;
pub mod resources;
mod rough_plans;
mod rules;
mod shape;
pub mod site;
mod state;

pub use adviser::{Adviser, ROUND};
pub use controller::Controller;
pub use fair_share::Usage;
pub use request::{Rejection, Request};
pub use rules::{Class, Moving, Rules};
pub use site::Site;
pub use state::Submission;
