//! The files that describe a Slurm cluster: `slurm.conf`, and the listings of `sacctmgr`.

mod accounts;
pub mod config;
pub mod hostlist;
pub mod keys;
mod listing;
mod nodes;
mod outages;
mod partitions;
mod scheduling;
pub mod syntax;
pub mod values;
mod what_if;

pub use accounts::ASSOCIATION_FIELDS;
pub use config::{Config, Description, SiteFiles};
pub use nodes::Nodes;
pub use outages::{Downtime, EVENT_FIELDS};
pub use what_if::WhatIf;
