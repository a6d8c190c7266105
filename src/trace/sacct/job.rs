//! What one of Slurm's rows says about its job.

use std::num::NonZeroU64;

use turnaround_core::error::{Error, Result, fail};
use turnaround_core::job::Declared;
use turnaround_core::time::{DAY, MINUTE, Nanos, SECOND};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::clock::Span;
use super::fields::Field::*;
use super::fields::{Field, is_absent, says_no_limit};
use super::row::Row;
use crate::trace::text::dates::{Dates, clock_duration};
use crate::trace::text::lines::shown;
use crate::trace::text::number;
use crate::trace::text::number::Fault;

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

/// Why a job has no final run time.
#[derive(Clone, Copy, PartialEq)]
pub enum Unfinished {
    NeverStarted,
    StillRunning,
}

/// Of each [`Field`] in a row.
pub type Positions = [Option<usize>; Field::NAMES.len()];

pub struct Job<'a> {
    pub row: &'a Row,
    pub positions: &'a Positions,
    pub dates: &'a Dates,
}

impl Job<'_> {
    pub fn cell(&self, field: Field) -> Option<&str> {
        self.positions[field as usize].map(|position| self.row.at(position))
    }

    /// The first of these columns that holds something.
    pub fn first(&self, fields: &[Field]) -> &str {
        fields.iter().filter_map(|&field| self.cell(field)).find(|cell| !cell.is_empty()).unwrap_or("")
    }

    pub fn id(&self) -> &str {
        self.first(&[JobId, JobIdRaw])
    }

    /// Fixed-width output cuts a long ID, perhaps before the dot that marks a step.
    pub fn is_step(&self) -> Result<bool> {
        let id = self.id();
        if id.contains('.') || !id.ends_with('+') {
            return Ok(id.contains('.'));
        }
        match [User, Partition, Timelimit].into_iter().find_map(|field| self.cell(field)) {
            Some(only_jobs_have) => Ok(only_jobs_have.is_empty()),
            None => fail!("sacct has cut this JobID short, so it may be a step; record the log with -P"),
        }
    }

    /// A hash that is the same in every dump that has the job. IDs alone are used again. `None` without a whole ID.
    pub fn submission(&self) -> Option<NonZeroU64> {
        let mut ids = [JobId, JobIdRaw].into_iter().filter_map(|field| self.cell(field));
        let id = ids.find(|id| !id.is_empty() && !id.ends_with('+'))?;
        let parts = [id, self.first(&[Cluster]), self.first(&[Submit])];
        NonZeroU64::new(parts.iter().fold(0, |hash, part| xxh3_64_with_seed(part.as_bytes(), hash)))
    }

    pub fn is_in(&self, states: &[&str]) -> bool {
        let state = self.first(&[State]);
        states.iter().any(|name| state.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name)))
    }

    pub fn unfinished(&self) -> Option<Unfinished> {
        let lacks = |field| self.cell(field).is_some_and(is_absent);
        match () {
            _ if lacks(Start) || self.is_in(&["PENDING"]) => Some(Unfinished::NeverStarted),
            _ if lacks(End) || self.is_in(&["RUNNING", "SUSPENDED"]) => Some(Unfinished::StillRunning),
            _ => None,
        }
    }

    fn parsed<T>(&self, field: Field, parse: impl Fn(&[u8]) -> Result<T, Fault>) -> Result<Option<T>> {
        let cell = self.cell(field).filter(|cell| !is_absent(cell)).map(str::as_bytes);
        let complain = |cell, fault| Error::Failed(format!("`{}` in column `{}` {fault}", shown(cell), field.name()));
        cell.map(|cell| parse(cell).map_err(|fault| complain(cell, fault))).transpose()
    }

    /// `SLURM_TIME_FORMAT` may have made it seconds since 1970. A marker is printed as a day in 2106.
    pub fn instant(&self, field: Field) -> Result<Option<Nanos>> {
        let instant = self.parsed(field, |cell| match cell.get(4) {
            Some(b'-') => self.dates.instant(cell),
            _ => number::scaled(cell, SECOND).or_else(|_| self.dates.instant(cell)),
        })?;
        Ok(instant.filter(|instant| instant.abs_diff(NO_VALUE * SECOND) > DAY))
    }

    pub fn arrival(&self) -> Result<Option<Nanos>> {
        self.instant(Eligible)?.map_or_else(|| self.instant(Submit), |eligible| Ok(Some(eligible)))
    }

    /// For a job that is still running, `elapsed` is its time so far.
    pub fn span(&self) -> Result<Span> {
        let raw = self.parsed(ElapsedRaw, |cell| number::scaled(cell, SECOND))?;
        let start = self.first(&[Start]);
        let has_zone = start.get(11..).is_some_and(|time| time.contains(['Z', '+', '-', 'U']));
        Ok(Span {
            start: self.instant(Start)?,
            end: self.instant(End)?,
            elapsed: raw.or(self.parsed(Elapsed, duration)?),
            suspended: self.parsed(Suspended, duration)?.unwrap_or(0),
            is_local: start.contains(':') && !has_zone,
        })
    }

    /// The one place that tells no limit from an unknown one.
    fn limit(&self) -> Result<Limit> {
        let cell = self.first(&[TimelimitRaw, Timelimit]);
        let days = cell.split_once('-').and_then(|(days, _)| days.parse::<u64>().ok());
        if says_no_limit(cell)
            || number::means_no_limit(cell.as_bytes())
            || days.is_some_and(|days| days >= ENDLESS / DAY)
        {
            return Ok(Limit::Unlimited);
        }
        let raw = self.parsed(TimelimitRaw, |cell| number::scaled(cell, MINUTE))?;
        // `sacct -c` prints bare minutes.
        let clock = self.parsed(Timelimit, |cell| duration(cell).or_else(|_| number::scaled(cell, MINUTE)))?;
        Ok(match raw.or(clock) {
            None | Some(0) => Limit::Unknown,
            Some(ENDLESS..) => Limit::Unlimited,
            Some(limit) => Limit::Of(limit),
        })
    }

    pub fn resource_in(&self, field: Field, name: &str) -> Option<&str> {
        self.cell(field)?.split(',').find_map(|item| item.strip_prefix(name)?.strip_prefix('='))
    }

    fn resource(&self, name: &str) -> Option<&str> {
        self.resource_in(if self.first(&[AllocTres]).is_empty() { ReqTres } else { AllocTres }, name)
    }

    pub fn nodes(&self) -> Option<u32> {
        self.count(&[NNodes, AllocNodes, ReqNodes], "node").map(|nodes| nodes as u32)
    }

    /// A site may count each type apart, as in `gres/gpu:a100=2`. Before 20.11 there was `gpu:a100:2`, for each node if
    /// requested and in all if allocated.
    fn gpus(&self) -> u32 {
        let items = |field| self.first(&[field]).split(',');
        let typed = |field| {
            let counts = items(field).filter_map(|item| item.strip_prefix("gres/gpu:")?.rsplit_once('='));
            counts.filter_map(|(_, count)| with_suffix(count, 1.0)).reduce(|sum, count| sum + count)
        };
        let listed = |field| {
            let item = items(field)
                .map(|item| item.trim_start_matches("gres:"))
                .find(|item| item.split(':').next() == Some("gpu"))?;
            Some(item.rsplit(':').next().and_then(|count| with_suffix(count, 1.0)).unwrap_or(1.0))
        };
        let requested = || Some(listed(ReqGres)? * f64::from(self.nodes().unwrap_or(1)));
        let of_tres = self.count(&[], "gres/gpu").or_else(|| typed(AllocTres)).or_else(|| typed(ReqTres));
        of_tres.or_else(|| listed(AllocGres)).or_else(requested).unwrap_or(0.0) as u32
    }

    fn count(&self, fields: &[Field], resource: &str) -> Option<f64> {
        let cells = fields.iter().filter_map(|&field| self.cell(field)).chain(self.resource(resource));
        cells.filter_map(|cell| with_suffix(cell, 1.0)).find(|count| (1.0..NO_VALUE as f64).contains(count))
    }

    /// A count that is there and cannot be read is an error, or the job would pass for one of a single processor.
    fn width(&self) -> Result<Option<f64>> {
        const COUNTS: [Field; 3] = [AllocCpus, NCpus, ReqCpus];
        let width = self.count(&COUNTS, "cpu");
        for field in COUNTS.into_iter().chain([AllocTres, ReqTres]).filter(|_| width.is_none()) {
            let cell = self.first(&[field]);
            let quoted = || format!("`{}` in column `{}`", shown(cell.as_bytes()), field.name());
            if cell.ends_with('+') {
                fail!("sacct has cut {} short, so the job's processors are unknown; record the log with -P", quoted());
            }
            if COUNTS.contains(&field) && !is_absent(cell) && with_suffix(cell, 1.0).is_none() {
                fail!("{} is not a number of processors", quoted());
            }
        }
        Ok(width)
    }

    pub fn declared(&self) -> Result<Declared> {
        let (width, nodes) = (self.width()?, self.nodes().map(f64::from));
        let requested = self.first(&[ReqMem]);
        let memory = match (requested.strip_suffix('c'), requested.strip_suffix('n')) {
            (Some(each), _) => with_suffix(each, MIB).zip(width).map(|(each, count)| each * count),
            (_, Some(each)) => with_suffix(each, MIB).map(|each| each * nodes.unwrap_or(1.0)),
            _ => with_suffix(requested, MIB),
        };
        let memory = memory.filter(|&bytes| bytes > 0.0).or_else(|| with_suffix(self.resource("mem")?, MIB));
        let limit = self.limit()?;
        Ok(Declared {
            program: self.first(&[JobName]).to_owned(),
            user: self.first(&[User, Uid]).to_owned(),
            input_type: self.first(&[Partition]).to_owned(),
            requested: if let Limit::Of(time) = limit { Some(time) } else { None },
            unlimited: limit == Limit::Unlimited,
            width: width.map(|width| width as u32),
            gpus: self.gpus(),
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
