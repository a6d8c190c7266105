//! How policies are judged: split the jobs, fit to one part, replay the other, and state the gain.

pub mod batch;
pub mod built_in;
pub mod compare;
pub mod experiment;
pub mod fitted;
pub mod predictor;
pub mod split;
pub mod tune;
pub mod warnings;
pub mod workload;
