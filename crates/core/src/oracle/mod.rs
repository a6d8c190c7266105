//! What knows a run time before the job ends. Every output marks the policies that use it.

mod any;
mod clairvoyant;
mod view;

pub use any::AnyPolicy;
pub use clairvoyant::{TrueBursts, exact_limit, hrrn, lpt, sjf, srpt};
pub use view::JobView;
