//! The joblog of a run, and resuming from it.

use std::collections::VecDeque;
use std::fs::{File, OpenOptions, TryLockError};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use turnaround_core::error::{Context, Result, fail, misuse};

use super::runner::{Ending, Measured};
use crate::trace::commands::Command;
use crate::trace::joblog::{HEADER, Record, records};
use crate::trace::text::lines::shown;

/// GNU parallel's, for a job that it killed or could not run.
const NO_EXIT_CODE: i32 = -1;
const SIGKILL: i32 = 9;

pub struct JobLog {
    pub path: PathBuf,
    file: File,
    pub is_regular: bool,
    /// Those that it keeps from earlier runs.
    pub earlier: Vec<Record>,
    /// The bytes that it keeps, and what must follow them.
    kept: (u64, &'static str),
    /// With the earlier ones.
    pub rows: usize,
    /// Why it has stopped growing.
    pub fault: Option<String>,
}

impl JobLog {
    /// Nothing in it changes before [`Self::begin`].
    pub fn open(path: &Path, appends: bool) -> Result<Self> {
        // `/dev/stderr` may lead to a file, which is not ours to empty.
        let is_stream = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|start| path.starts_with(start));
        let is_regular = !is_stream && (path.is_file() || !path.exists());
        if appends && !is_regular {
            misuse!("{} is no regular file, so nothing can be read from it", path.display());
        }
        let cannot_write = format!("cannot write {}", path.display());
        let mut file = OpenOptions::new().read(appends).append(true).create(true).open(path).at(cannot_write)?;
        if is_regular && matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
            fail!("{} is the joblog of a run that is still going on", path.display());
        }
        let mut text = Vec::new();
        if appends {
            file.read_to_end(&mut text).at(path.display())?;
        }
        let (earlier, length) = records(&path.display().to_string(), &text)?;
        let sequel = match text[..length].last() {
            None => HEADER,
            Some(b'\n') => "",
            Some(_) => "\n",
        };
        Ok(Self {
            path: path.to_owned(),
            file,
            is_regular,
            rows: earlier.len(),
            earlier,
            kept: (length as u64, sequel),
            fault: None,
        })
    }

    pub fn begin(&mut self) -> Result<()> {
        let cut = if self.is_regular { self.file.set_len(self.kept.0) } else { Ok(()) };
        cut.and_then(|()| self.file.write_all(self.kept.1.as_bytes()))
            .at(format_args!("cannot write {}", self.path.display()))
    }

    /// One write, so that not even SIGKILL leaves half a row.
    pub fn append(&mut self, command: &Command, measured: &Measured, received: u64) {
        let (exit_code, signal) = match measured.ending {
            Ending::Exited(code) => (code, 0),
            Ending::Signalled(signal, _) => (0, signal),
            Ending::TimedOut => (NO_EXIT_CODE, SIGKILL),
            Ending::NotStarted(_) | Ending::OutputLost(_) => (NO_EXIT_CODE, 0),
        };
        let record = Record { seq: command.number, exit_code, signal, command: command.text.clone() };
        self.rows += 1;
        if self.fault.is_none()
            && let Err(cause) = self.file.write_all(record.line(measured.began, measured.wall, received).as_bytes())
        {
            self.fault = Some(format!(
                "cannot write {}: {cause}; --resume will repeat the jobs that it lacks",
                self.path.display()
            ));
        }
    }

    /// For each command, the place of its earlier row. A row belongs to a command by its text, so the list may have been
    /// edited; its `Seq` only tells equal commands apart.
    fn rows_of(&self, commands: &[Command]) -> Vec<Option<usize>> {
        let key = |seq: usize, text| (seq, str::trim(text));
        // A later row of the same job replaces a failed one.
        let mut latest = FxHashMap::<_, Vec<usize>>::default();
        for (row, record) in self.earlier.iter().enumerate() {
            let rows = latest.entry(key(record.seq, &record.command)).or_default();
            rows.pop_if(|before| !self.earlier[*before].has_succeeded());
            rows.push(row);
        }
        let mut found =
            Vec::from_iter(commands.iter().map(|command| latest.get_mut(&key(command.number, &command.text))?.pop()));
        let mut unclaimed = Vec::from_iter(latest.into_values().flatten());
        unclaimed.sort_unstable_by_key(|&row| (!self.earlier[row].has_succeeded(), row));
        let mut by_text = FxHashMap::<&str, VecDeque<usize>>::default();
        unclaimed
            .into_iter()
            .for_each(|row| by_text.entry(self.earlier[row].command.trim()).or_default().push_back(row));
        for (row, command) in found.iter_mut().zip(commands).filter(|(row, _)| row.is_none()) {
            *row = by_text.get_mut(command.text.trim()).and_then(VecDeque::pop_front);
        }
        found
    }
}

/// If the joblog holds commands that the list lacks. They may have been changed by mistake, and would then run again.
pub fn strangers(joblog: &JobLog, commands: &[Command]) -> Option<String> {
    let listed = FxHashSet::from_iter(commands.iter().map(|command| command.text.trim()));
    let mut strangers = joblog.earlier.iter().filter(|record| !listed.contains(record.command.trim()));
    let (first, more) = (shown(strangers.next()?.command.as_bytes()), strangers.count());
    let more = if more > 0 { format!(" and {more} more") } else { String::new() };
    Some(format!(
        "{} holds `{first}`{more}, which the list does not; a changed command is a new job",
        joblog.path.display()
    ))
}

/// A command that an earlier run has ended.
pub struct Skipped {
    pub command: Command,
    /// Its place among the joblog's earlier rows.
    pub row: usize,
    pub ending: Ending,
}

/// Takes out the commands that need not run again. The others keep the gaps between their arrivals.
pub fn resume(joblog: &JobLog, commands: &mut Vec<Command>, repeats_failed: bool) -> Vec<Skipped> {
    let (rows, mut skipped) = (joblog.rows_of(commands), Vec::new());
    for (command, row) in std::mem::take(commands).into_iter().zip(rows) {
        let Some(row) = row.filter(|&row| !repeats_failed || joblog.earlier[row].has_succeeded()) else {
            commands.push(command);
            continue;
        };
        let ending = match joblog.earlier[row] {
            Record { exit_code: NO_EXIT_CODE, signal: 1.., .. } => Ending::TimedOut,
            Record { exit_code, signal: 0, .. } => Ending::Exited(exit_code),
            Record { signal, .. } => Ending::Signalled(signal, format!("signal {signal}")),
        };
        skipped.push(Skipped { command, row, ending });
    }
    let first = commands.first().filter(|_| !skipped.is_empty()).map_or(0, |command| command.arrival);
    commands.iter_mut().for_each(|command| command.arrival -= first);
    skipped
}
