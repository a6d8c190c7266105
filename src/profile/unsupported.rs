//! Stands in for `measure.rs` on systems without `wait4` and process groups.

use std::process::Command;

use turnaround_core::error::{Result, fail};
use turnaround_core::time::Nanos;

use super::blocking::Usage;
use super::fault::Fault;

pub enum Runner {}

impl Runner {
    pub fn new(_time_limit: Nanos) -> Result<Self> {
        fail!("`profile` needs a Unix system; record the Pro-log on Linux, or in WSL, and copy it here")
    }

    pub fn interrupted(&self) -> bool {
        match *self {}
    }

    pub fn run(&self, _command: Command, _exit_codes: &[u8]) -> Result<Usage, Fault> {
        match *self {}
    }
}
