//! Reports: one HTML file each, with no script and nothing to fetch.

mod axis;
mod chart;
mod forecasts;
mod jobs;
mod page;
pub mod pages;
mod queues;
pub mod sweep;
