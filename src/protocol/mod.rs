//! How policies are judged: split the jobs, fit to one part, replay the other, and state the gain.

pub mod batch;
pub mod built_in;
pub mod compare;
pub mod cpu;
pub mod doubt;
pub mod experiment;
pub mod gain;
pub mod goal;
pub mod pooled;
pub mod predictor;
pub mod scorer;
pub mod spec;
pub mod split;
pub mod tune;
pub mod warnings;
pub mod workload;
