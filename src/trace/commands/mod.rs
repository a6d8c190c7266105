//! The jobs of `run`: a shell command a line, or a CSV with a `command` column.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use turnaround_core::error::{Result, fail};
use turnaround_core::job::{Declared, Sections};
use turnaround_core::time::Nanos;

use super::columns::Column;
use super::command_line::CommandLine;
use super::text::heading::Heading;
use super::text::lines::{INCOMPLETE_LAST_LINE, Lines, Place, lines_of};
use super::text::table::Table;
use super::text::{number, unpack};
use crate::elf;

const MOST_COMMANDS: usize = 1_000_000;

pub struct Command {
    /// Its `job`, or else its number from 1.
    pub name: String,
    pub text: String,
    pub arrival: Nanos,
}

fn names_command(heading: &Heading) -> bool {
    ["command", "cmd"].contains(&heading.name.as_str())
}

/// A header is mere names, which a shell command with a separator in it hardly is.
fn is_header(line: &[u8]) -> bool {
    let headings = Vec::from_iter(line.split(|byte| b",;\t".contains(byte)).map(Heading::parse));
    headings.iter().any(names_command)
        && (headings.len() == 1 || headings.iter().any(|heading| Column::headed(heading).is_some()))
}

/// The file's name for messages, and its commands in order of arrival.
pub fn read(path: &Path) -> Result<(String, Vec<Command>)> {
    let (source, input) = unpack::open(path)?;
    let commands = read_from(&source, input)?;
    Ok((source, commands))
}

pub fn read_from(source: &str, input: impl std::io::Read) -> Result<Vec<Command>> {
    let (mut lines, mut commands) = (Lines::new(source, input)?, Vec::new());
    let mut add = |name: &str, text: &str, arrival: Nanos, place: Place| {
        if text.contains('\0') || commands.len() == MOST_COMMANDS {
            return Err(place.error(if text.contains('\0') {
                "the command holds a NUL byte"
            } else {
                "more than the limit of a million commands"
            }));
        }
        let name = if name.is_empty() { (commands.len() + 1).to_string() } else { name.to_owned() };
        commands.push(Command { name, text: text.to_owned(), arrival });
        Ok(())
    };
    if lines_of(lines.head()).take(10).any(is_header) {
        let mut table = Table::open(lines, |heading| {
            usize::from(names_command(heading)) + usize::from(Column::headed(heading).is_some())
        })?;
        let find = |column| table.headings().iter().position(|heading| Column::headed(heading) == Some(column));
        let (name, arrival) = (find(Column::Job), find(Column::Arrival));
        let text =
            table.headings().iter().position(names_command).ok_or_else(|| table.missing("no `command` column"))?;
        let unit = arrival
            .map_or(Some(1), |at| table.headings()[at].time_unit())
            .ok_or_else(|| table.missing("the arrival has an unknown unit"))?;
        while table.advance()? {
            let arrival = arrival.map(|at| table.number(at, |cell| number::scaled(cell, unit))).transpose()?.flatten();
            match table.text(text)? {
                "" => return Err(table.place().error("the command is empty")),
                text => add(name.map_or(Ok(""), |at| table.text(at))?, text, arrival.unwrap_or(0), table.place())?,
            }
        }
        if table.finish()?.contains_key(INCOMPLETE_LAST_LINE) {
            fail!("{source}: the last row lacks cells");
        }
    } else {
        while lines.advance()? {
            let text =
                str::from_utf8(lines.current()).map_err(|_| lines.place().error("the command is not UTF-8"))?.trim();
            if !text.is_empty() && !text.starts_with('#') {
                add("", text, 0, lines.place())?;
            }
        }
    }
    if commands.is_empty() {
        fail!("{source} has no commands");
    }
    commands.sort_by_key(|command| command.arrival);
    Ok(commands)
}

fn executable(name: &str) -> Option<PathBuf> {
    let folders = if name.contains('/') {
        vec![PathBuf::new()]
    } else {
        std::env::split_paths(&std::env::var_os("PATH")?).collect()
    };
    folders.into_iter().map(|folder| folder.join(name)).find(|path| path.is_file())
}

/// Adds what only this machine can tell: the program's sections, and its input's bytes where no argument is a number.
pub fn declare(commands: &[Command]) -> Vec<Declared> {
    let mut sections = FxHashMap::<String, Sections>::default();
    let declare = |command: &Command| {
        let line = CommandLine::parse(&command.text);
        let read = || executable(&line.executable).and_then(|path| elf::read(&path).ok()).unwrap_or_default();
        let bytes = || {
            line.files
                .iter()
                .chain(&line.words)
                .find_map(|name| Some(std::fs::metadata(name).ok().filter(|file| file.is_file())?.len() as f64))
        };
        Declared {
            sections: *sections.entry(line.executable.clone()).or_insert_with(read),
            input_size: line.number.or_else(bytes),
            ..line.declared()
        }
    };
    commands.iter().map(declare).collect()
}
