//! What becomes of a job that has ended: its rows in the logs, and its output's turn to be printed.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::Sender;

use turnaround_core::error::{Context, Result};
use turnaround_core::time::Nanos;

use super::findings::io;
use super::halt::Halt;
use super::joblog::{JobLog, Skipped};
use super::outputs::{OutputFolder, Unprinted, lengths};
use super::plan::CommandList;
use super::runner::{Course, Listener, Measured, Output, Progress};
use super::time_left::TimeLeft;
use crate::profile::{History, Row};

/// For the thread that prints.
pub enum News {
    Output(Unprinted),
    Progress { ended: usize, failed: usize, time_left: Option<Nanos> },
}

pub struct Logs {
    pub history: Option<History>,
    pub joblog: Option<JobLog>,
}

pub struct Recorder<'a> {
    list: &'a CommandList<'a>,
    logs: Logs,
    halt: Halt,
    /// Only where someone watches.
    pub time_left: Option<TimeLeft>,
    news: Sender<News>,
    /// How many open outputs have been sent and not printed.
    backlog: Arc<AtomicUsize>,
    folder: Option<OutputFolder>,
    /// With `--keep-order`, the number of the command whose output comes next.
    next: Option<usize>,
    /// By command, those that ended before their turn.
    early: BTreeMap<usize, Option<Unprinted>>,
    ended: usize,
    failed: usize,
    warnings: Vec<String>,
}

impl<'a> Recorder<'a> {
    pub fn new(list: &'a CommandList, logs: Logs, halt: Halt, keeps_order: bool, news: Sender<News>) -> Result<Self> {
        let folder = match logs.joblog.as_ref().filter(|joblog| joblog.is_regular) {
            Some(joblog) => Some(OutputFolder::beside(&joblog.path)),
            None => keeps_order.then(OutputFolder::temporary).transpose().at("cannot make a temporary folder")?,
        };
        let (time_left, backlog, early, ended, failed, warnings) = Default::default();
        let next = keeps_order.then_some(1);
        Ok(Self { list, logs, halt, time_left, news, backlog, folder, next, early, ended, failed, warnings })
    }

    pub fn backlog_counter(&self) -> Arc<AtomicUsize> {
        self.backlog.clone()
    }

    /// Starts the joblog, and passes on the outputs that a killed run had no time to print.
    pub fn begin(&mut self, skipped: &[Skipped]) -> Result<()> {
        let Some(joblog) = &mut self.logs.joblog else { return Ok(()) };
        joblog.begin()?;
        let mut left_over = self.folder.as_ref().map(OutputFolder::left_over).unwrap_or_default();
        // Without a row, the job runs again.
        left_over.split_off(&joblog.rows).into_values().for_each(Unprinted::discard);
        let of_skipped = Vec::from_iter(skipped.iter().map(|job| (job.command.number, left_over.remove(&job.row))));
        left_over.into_values().for_each(|output| self.print(output));
        of_skipped.into_iter().for_each(|(number, output)| self.print_in_turn(number, output));
        Ok(())
    }

    fn print(&self, output: Unprinted) {
        self.backlog.fetch_add(usize::from(matches!(output, Unprinted::Open(_))), Ordering::Relaxed);
        _ = self.news.send(News::Output(output));
    }

    fn print_in_turn(&mut self, number: usize, output: Option<Unprinted>) {
        let Some(mut next) = self.next else { return output.into_iter().for_each(|output| self.print(output)) };
        self.early.insert(number, output);
        while let Some(due) = self.early.remove(&next) {
            due.into_iter().for_each(|output| self.print(output));
            next += 1;
        }
        self.next = Some(next);
    }

    /// Passes on the outputs that wait for jobs that will never end. The folder must last until they are printed.
    pub fn finish(mut self) -> (Vec<String>, Option<OutputFolder>) {
        std::mem::take(&mut self.early).into_values().flatten().for_each(|output| self.print(output));
        self.warnings.extend(self.logs.joblog.and_then(|joblog| joblog.fault));
        (self.warnings, self.folder)
    }

    fn add_to_history(&mut self, task: usize, measured: &Measured) {
        let Some(history) = &mut self.logs.history else { return };
        let Measured { cpu, wall, peak_kib, .. } = *measured;
        let (command, file_bytes) = (self.list.commands[task].text.clone(), self.list.file_bytes[task].clone());
        let declared = self.list.declared(task).clone();
        if let Err(cause) = history.append(Row { declared, cpu, wall, peak_kib, io: io(measured), command, file_bytes })
        {
            self.warnings.push(format!("{cause}; no more runs are added to it"));
            self.logs.history = None;
        }
    }
}

impl Listener for Recorder<'_> {
    /// The output is saved before the joblog says that the job is done, so that a kill at any moment loses neither.
    fn ended(&mut self, task: usize, measured: &Measured, mut output: Option<Output>) -> Course {
        let command = &self.list.commands[task];
        let [received, errors] = output.as_mut().map_or([0; 2], lengths);
        let row = self.logs.joblog.as_ref().map(|joblog| joblog.rows);
        let must_last = row.is_some() || self.next != Some(command.number);
        let output = output.filter(|_| received + errors > 0).map(|output| match &self.folder {
            Some(folder) if must_last => folder.save(row.unwrap_or(command.number), output),
            _ => Unprinted::Open(Box::new(output)),
        });
        if let Some(joblog) = &mut self.logs.joblog {
            joblog.append(command, measured, received);
        }
        if measured.has_succeeded() {
            self.add_to_history(task, measured);
        }
        self.print_in_turn(command.number, output);
        (self.ended, self.failed) = (self.ended + 1, self.failed + usize::from(!measured.has_succeeded()));
        self.time_left.iter_mut().for_each(|time_left| time_left.ended(task, measured.wall));
        self.halt.course(self.failed, self.list.commands.len())
    }

    fn backlog(&self) -> usize {
        self.backlog.load(Ordering::Relaxed)
    }

    fn progress(&mut self, now: Nanos, started: &[Progress]) {
        if let Some(time_left) = &self.time_left {
            _ = self.news.send(News::Progress {
                ended: self.ended,
                failed: self.failed,
                time_left: time_left.at(now, started),
            });
        }
    }
}
