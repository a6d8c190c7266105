//! What one of Slurm's rows says about its job.

use rustc_hash::FxHashMap;
use turnaround_core::error::{Error, Result, fail};
use turnaround_core::job::Declared;
use turnaround_core::time::{DAY, MINUTE, Nanos, SECOND};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::clock::Span;
use super::fields::{is_absent, says_no_limit};
use super::row::Row;
use crate::trace::text::dates::{Dates, clock_duration};
use crate::trace::text::lines::shown;
use crate::trace::text::number;
use crate::trace::text::number::Fault;

pub const STILL_RUNNING: &str = "still running";
/// Slurm's `NO_VAL`. Its `INFINITE` is the next number.
pub const NO_VALUE: u64 = u32::MAX as u64 - 1;
/// A limit of 68 years or more is such a marker, whether it counts seconds or minutes.
const ENDLESS: Nanos = i32::MAX as u64 * SECOND;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Limit {
    Of(Nanos),
    /// The job asked for no limit, or for its partition's.
    Unlimited,
    /// The log does not say.
    Unknown,
}

pub struct Job<'a> {
    pub row: &'a Row,
    pub positions: &'a FxHashMap<String, usize>,
    pub dates: &'a Dates,
}

impl Job<'_> {
    /// `name` is in lower case.
    pub fn cell(&self, name: &str) -> Option<&str> {
        self.positions.get(name).map(|&position| self.row.at(position))
    }

    /// The first of these columns that holds something.
    pub fn first(&self, names: &[&str]) -> &str {
        names.iter().filter_map(|name| self.cell(name)).find(|cell| !cell.is_empty()).unwrap_or("")
    }

    pub fn id(&self) -> &str {
        self.first(&["jobid", "jobidraw"])
    }

    /// Fixed-width output cuts a long ID, perhaps before the dot that marks a step.
    pub fn is_step(&self) -> Result<bool> {
        let id = self.id();
        if id.contains('.') || !id.ends_with('+') {
            return Ok(id.contains('.'));
        }
        match ["user", "partition", "timelimit"].into_iter().find_map(|name| self.cell(name)) {
            Some(only_jobs_have) => Ok(only_jobs_have.is_empty()),
            None => fail!("sacct has cut this JobID short, so it may be a step; record the log with -P"),
        }
    }

    /// A hash that is the same in every dump that has the job. IDs alone are used again. `None` without a whole ID.
    pub fn submission(&self) -> Option<u64> {
        let mut ids = ["jobid", "jobidraw"].into_iter().filter_map(|name| self.cell(name));
        let id = ids.find(|id| !id.is_empty() && !id.ends_with('+'))?;
        let parts = [id, self.first(&["cluster"]), self.first(&["submit"])];
        Some(parts.iter().fold(0, |hash, part| xxh3_64_with_seed(part.as_bytes(), hash)))
    }

    pub fn is_in(&self, states: &[&str]) -> bool {
        let state = self.first(&["state"]);
        states.iter().any(|name| state.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name)))
    }

    /// Why it has no final run time.
    pub fn unfinished(&self) -> Option<&'static str> {
        let lacks = |name: &str| self.cell(name).is_some_and(is_absent);
        match () {
            _ if lacks("start") || self.is_in(&["PENDING"]) => Some("never started"),
            _ if lacks("end") || self.is_in(&["RUNNING", "SUSPENDED"]) => Some(STILL_RUNNING),
            _ => None,
        }
    }

    fn parsed<T>(&self, name: &str, parse: impl Fn(&[u8]) -> Result<T, Fault>) -> Result<Option<T>> {
        let cell = self.cell(name).filter(|cell| !is_absent(cell)).map(str::as_bytes);
        let complain = |cell, fault| Error::Failed(format!("`{}` in column `{name}` {fault}", shown(cell)));
        cell.map(|cell| parse(cell).map_err(|fault| complain(cell, fault))).transpose()
    }

    /// `SLURM_TIME_FORMAT` may have made it seconds since 1970. A marker is printed as a day in 2106.
    pub fn instant(&self, name: &str) -> Result<Option<Nanos>> {
        let instant = self.parsed(name, |cell| match cell.get(4) {
            Some(b'-') => self.dates.instant(cell),
            _ => number::scaled(cell, SECOND).or_else(|_| self.dates.instant(cell)),
        })?;
        Ok(instant.filter(|instant| instant.abs_diff(NO_VALUE * SECOND) > DAY))
    }

    pub fn arrival(&self) -> Result<Option<Nanos>> {
        Ok(self.instant("eligible")?.or(self.instant("submit")?))
    }

    /// For a job that is still running, `elapsed` is its time so far.
    pub fn span(&self) -> Result<Span> {
        let raw = self.parsed("elapsedraw", |cell| number::scaled(cell, SECOND))?;
        let start = self.first(&["start"]);
        let has_zone = start.get(11..).is_some_and(|time| time.contains(['Z', '+', '-', 'U']));
        Ok(Span {
            start: self.instant("start")?,
            end: self.instant("end")?,
            elapsed: raw.or(self.parsed("elapsed", duration)?),
            suspended: self.parsed("suspended", duration)?.unwrap_or(0),
            is_local: start.contains(':') && !has_zone,
        })
    }

    /// The one place that tells no limit from an unknown one.
    fn limit(&self) -> Result<Limit> {
        let cell = self.first(&["timelimitraw", "timelimit"]);
        let days = cell.split_once('-').and_then(|(days, _)| days.parse::<u64>().ok());
        if says_no_limit(cell)
            || number::means_no_limit(cell.as_bytes())
            || days.is_some_and(|days| days >= ENDLESS / DAY)
        {
            return Ok(Limit::Unlimited);
        }
        let raw = self.parsed("timelimitraw", |cell| number::scaled(cell, MINUTE))?;
        // `sacct -c` prints bare minutes.
        let clock = self.parsed("timelimit", |cell| duration(cell).or_else(|_| number::scaled(cell, MINUTE)))?;
        Ok(match raw.or(clock) {
            None | Some(0) => Limit::Unknown,
            Some(ENDLESS..) => Limit::Unlimited,
            Some(limit) => Limit::Of(limit),
        })
    }

    fn resource(&self, name: &str) -> Option<&str> {
        self.first(&["alloctres", "reqtres"]).split(',').find_map(|item| item.strip_prefix(name)?.strip_prefix('='))
    }

    fn count(&self, names: &[&str], resource: &str) -> Option<f64> {
        let cells = names.iter().filter_map(|name| self.cell(name)).chain(self.resource(resource));
        cells.filter_map(|cell| with_suffix(cell, 1.0)).find(|count| (1.0..NO_VALUE as f64).contains(count))
    }

    /// A count that is there and cannot be read is an error, or the job would pass for one of a single processor.
    fn width(&self) -> Result<Option<f64>> {
        const COUNTS: [&str; 3] = ["alloccpus", "ncpus", "reqcpus"];
        let width = self.count(&COUNTS, "cpu");
        for name in COUNTS.into_iter().chain(["alloctres", "reqtres"]).filter(|_| width.is_none()) {
            let cell = self.first(&[name]);
            let quoted = || format!("`{}` in column `{name}`", shown(cell.as_bytes()));
            if cell.ends_with('+') {
                fail!("sacct has cut {} short, so the job's processors are unknown; record the log with -P", quoted());
            }
            if COUNTS.contains(&name) && !is_absent(cell) && with_suffix(cell, 1.0).is_none() {
                fail!("{} is not a number of processors", quoted());
            }
        }
        Ok(width)
    }

    pub fn declared(&self) -> Result<Declared> {
        let (width, nodes) = (self.width()?, self.count(&["nnodes", "allocnodes", "reqnodes"], "node"));
        let requested = self.first(&["reqmem"]);
        let memory = match (requested.strip_suffix('c'), requested.strip_suffix('n')) {
            (Some(each), _) => with_suffix(each, MIB).zip(width).map(|(each, count)| each * count),
            (_, Some(each)) => with_suffix(each, MIB).map(|each| each * nodes.unwrap_or(1.0)),
            _ => with_suffix(requested, MIB),
        };
        let memory = memory.filter(|&bytes| bytes > 0.0).or_else(|| with_suffix(self.resource("mem")?, MIB));
        let limit = self.limit()?;
        Ok(Declared {
            program: self.first(&["jobname"]).to_owned(),
            user: self.first(&["user", "uid"]).to_owned(),
            input_type: self.first(&["partition"]).to_owned(),
            requested: if let Limit::Of(time) = limit { Some(time) } else { None },
            unlimited: limit == Limit::Unlimited,
            width: width.map(|width| width as u32),
            storage: memory.map(|bytes| bytes / 1024.0).filter(|kib| kib.is_finite()),
            ..Declared::default()
        })
    }
}

/// `[[D-]HH:]MM:SS`.
fn duration(cell: &[u8]) -> Result<Nanos, Fault> {
    clock_duration(cell).or_else(|_| match cell {
        // Fixed-width output cuts the seconds from ten days or more.
        [kept @ .., b':', b'+'] | [kept @ .., b'+'] => clock_duration(&[kept, b":0"].concat()),
        _ => clock_duration(&[b"0:", cell].concat()),
    })
}

const MIB: f64 = 1024.0 * 1024.0;

/// Slurm's K, M, G, T and P are powers of 1024, for counts too.
fn with_suffix(cell: &str, bare: f64) -> Option<f64> {
    let digits = cell.strip_suffix(['K', 'M', 'G', 'T', 'P']).unwrap_or(cell);
    let power = "KMGTP".find(&cell[digits.len()..]).filter(|_| digits.len() < cell.len());
    Some(number::amount(digits.as_bytes()).ok()? * power.map_or(bare, |power| 1024f64.powi(power as i32 + 1)))
}
