//! What the commands print: tables, JSON and HTML.

pub mod ablation;
pub mod accuracy;
pub mod adviser;
pub mod batch;
pub mod comparison;
pub mod eta;
mod format;
pub mod html;
pub mod live;
pub mod marking;
pub mod model;
pub mod ostep;
pub mod ostep_siblings;
pub mod paper;
pub mod prediction;
pub mod profile;
pub mod relay;
pub mod schedule;
mod slurm;
pub mod steps;
pub mod sweep;
mod terminal;
pub mod timeline;
pub mod trace;
mod verdict;

pub use format::{JSON_FORMAT, count, merged, printable, quanta_in_seconds, table};
pub use terminal::{
    note, print, print_aside, print_error, print_json, progress, training_progress, warn, warn_of_reading,
};
