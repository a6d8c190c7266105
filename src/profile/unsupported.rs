//! Stands in for `measure.rs` on systems without `wait4` and process groups.

use std::process::Command;

use super::blocking::Usage;
use crate::error::{Result, fail};
use crate::time::Nanos;

pub enum Runner {}

impl Runner {
    pub fn new(_time_limit: Nanos) -> Result<Self> {
        fail!("`profile` needs a Unix system; record the Pro-log on Linux, or in WSL, and copy it here")
    }

    pub fn interrupted(&self) -> bool {
        match *self {}
    }

    pub fn run(&self, _command: Command) -> Result<Usage, String> {
        match *self {}
    }
}
