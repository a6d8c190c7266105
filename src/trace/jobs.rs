//! A trace in memory.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use turnaround_core::engine::{BurstLists, Job};
use turnaround_core::job::Declared;
use turnaround_core::time::{NEVER, Nanos};

use super::slurm_details::SlurmDetails;
use crate::printable::printable;

/// Job names by row. Rows that are simply numbered from 1 take no memory.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Names {
    numbered: usize,
    text: String,
    ends: Vec<usize>,
}

impl Names {
    /// Names the next row. An empty name stands for the row's number.
    pub fn push(&mut self, name: &str) {
        let is_next_number = || !name.starts_with(['0', '+']) && name.parse() == Ok(self.numbered + 1);
        if self.ends.is_empty() && (name.is_empty() || is_next_number()) {
            self.numbered += 1;
        } else {
            self.text.push_str(name);
            self.ends.push(self.text.len());
        }
    }

    pub fn get(&self, row: u32) -> Cow<'_, str> {
        let stored = (row as usize).checked_sub(self.numbered).and_then(|index| {
            let start = index.checked_sub(1).map_or(Some(&0), |before| self.ends.get(before))?;
            self.text.get(*start..*self.ends.get(index)?)
        });
        stored.filter(|name| !name.is_empty()).map_or_else(|| (row + 1).to_string().into(), Cow::from)
    }
}

/// Times that name no unit, in a file that does not speak against milliseconds.
#[derive(Debug, Clone, PartialEq)]
pub struct BareTimes {
    pub note: String,
    /// A small table with no unit anywhere, whose results are best printed without one.
    pub is_exercise: bool,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Trace {
    /// The file's name, for messages.
    pub source: String,
    /// Never empty, and sorted stably by arrival. Without recorded arrivals all are 0.
    pub jobs: Vec<Job>,
    pub declared: Vec<Declared>,
    pub burst_lists: BurstLists,
    pub names: Names,
    /// Rows that are not jobs, counted by reason, such as `no run time`.
    pub skipped: BTreeMap<&'static str, u64>,
    /// The headings of a CSV's columns that were not read.
    pub ignored_columns: Vec<String>,
    /// The names of [`Declared::features`].
    pub features: Vec<String>,
    /// Those that it was read with.
    pub flags: Vec<String>,
    /// What the reader had to assume.
    pub doubts: Vec<String>,
    pub bare_times: Option<BareTimes>,
    /// That of a table's run times.
    pub run_unit: Option<Nanos>,
    /// By row, and only up to the last that has one: how long a job that has not ended has run.
    pub(crate) elapsed: Vec<Nanos>,
    /// Of the machine, if the file says.
    pub processors: Option<u32>,
    /// By row, and only up to the last that has one; `NEVER` where unknown. No forecast may use them.
    pub(crate) waits: Vec<Nanos>,
    /// The rows, rising, of jobs that may not have held their processors from their recorded start for their run time,
    /// because they were suspended or the clock changed.
    pub irregular_rows: Vec<u32>,
    /// Of a log of Slurm, if they were asked for.
    pub slurm: Option<Arc<SlurmDetails>>,
}

impl Trace {
    /// Such as `skipped 9 rows: incomplete last line (1), no run time (8)`; `None` if there were none.
    pub fn skipped_rows(&self) -> Option<String> {
        let reasons: Vec<_> = self.skipped.iter().map(|(reason, rows)| format!("{reason} ({rows})")).collect();
        let rows: u64 = self.skipped.values().sum();
        (rows > 0).then(|| format!("skipped {rows} row{}: {}", if rows == 1 { "" } else { "s" }, reasons.join(", ")))
    }

    pub fn warnings(&self) -> Vec<String> {
        let skipped = self.skipped_rows().map(|skipped| format!("{}: {skipped}", self.source));
        skipped.into_iter().chain(self.doubts_with_source()).collect()
    }

    pub fn doubts_with_source(&self) -> Vec<String> {
        self.doubts.iter().map(|doubt| format!("{}: {doubt}", self.source)).collect()
    }

    /// The file and its flags, for a printed command that reads it again.
    pub fn as_arguments(&self) -> String {
        let path = match self.source.as_str() {
            "standard input" => "-".to_owned(),
            path if path.starts_with('-') => format!("./{path}"),
            path => path.to_owned(),
        };
        printable(&shlex::try_join([&path].into_iter().chain(&self.flags).map(String::as_str)).unwrap_or_default())
    }

    pub fn declared_by(&self, job: &Job) -> &Declared {
        &self.declared[job.known.declared as usize]
    }

    /// How long the job waited on the machine that the log is from.
    pub fn recorded_wait(&self, job: &Job) -> Option<Nanos> {
        self.waits.get(job.known.row as usize).copied().filter(|&wait| wait != NEVER)
    }

    pub fn elapsed(&self, job: &Job) -> Nanos {
        self.elapsed.get(job.known.row as usize).copied().unwrap_or(0)
    }

    pub fn is_exercise(&self) -> bool {
        self.bare_times.as_ref().is_some_and(|bare| bare.is_exercise)
    }

    pub fn unit_note(&self) -> Option<String> {
        self.bare_times.as_ref().map(|bare| format!("{}: {}", self.source, bare.note))
    }

    /// The length of a list by row. It is the number of jobs, unless some have been taken out.
    pub fn rows(&self) -> usize {
        self.jobs.iter().map(|job| job.known.row as usize + 1).max().unwrap_or(0)
    }

    pub fn name_of(&self, job: &Job) -> Cow<'_, str> {
        self.names.get(job.known.row)
    }

    /// False when there are none, or all are equal.
    pub fn has_arrivals(&self) -> bool {
        self.jobs.first().map(|job| job.arrival) != self.jobs.last().map(|job| job.arrival)
    }
}
