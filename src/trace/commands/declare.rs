//! What a command declares, as far as this machine can tell.

use rustc_hash::FxHashMap;
use turnaround_core::job::{Declared, Sections};

use super::reader::Command;
use crate::elf;
use crate::files::find_program;
use crate::trace::command_line::CommandLine;

/// Adds what only this machine can tell: the program's sections, and its input's bytes where no argument is a number.
pub fn declare(commands: &[Command]) -> Vec<Declared> {
    let mut sections = FxHashMap::<String, Sections>::default();
    let declare = |command: &Command| {
        let line = CommandLine::parse(&command.text);
        let read = || find_program(line.executable.as_ref()).and_then(|path| elf::read(&path).ok()).unwrap_or_default();
        let bytes = || {
            line.files
                .iter()
                .chain(&line.words)
                .find_map(|name| Some(std::fs::metadata(name).ok().filter(|file| file.is_file())?.len() as f64))
        };
        let [priority, nice, tickets, queue] = command.claims;
        Declared {
            priority: priority.filter(|priority| !priority.is_nan()),
            nice,
            tickets,
            queue,
            sections: *sections.entry(line.executable.clone()).or_insert_with(read),
            input_size: line.number.or_else(bytes),
            ..line.declared()
        }
    };
    commands.iter().map(declare).collect()
}
