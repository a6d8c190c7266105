//! Which of `sacct`'s rows are jobs, and what they declare.

use std::collections::BTreeSet;

use turnaround_core::error::{Result, fail};
use turnaround_core::job::Declared;
use turnaround_core::time::{MINUTE, Nanos, SECOND};

use super::fields::{RECORD, is_absent};
use super::rows::Rows;
use crate::trace::builder::{Builder, Entry};
use crate::trace::text::dates::{Dates, clock_duration};
use crate::trace::text::lines::{Lines, Place, shown};
use crate::trace::text::number;
use crate::trace::text::number::Fault;

/// How the names start of the columns that tell how a job went.
const OUTCOMES: [&str; 14] = [
    "start",
    "end",
    "elapsed",
    "state",
    "exitcode",
    "derived",
    "cputime",
    "totalcpu",
    "usercpu",
    "systemcpu",
    "max",
    "ave",
    "consumed",
    "tresusage",
];
/// Together these say all that a job declares.
const DECLARING: [&str; 15] = [
    "jobname",
    "user",
    "uid",
    "partition",
    "timelimit",
    "timelimitraw",
    "alloccpus",
    "ncpus",
    "reqcpus",
    "alloctres",
    "reqtres",
    "reqmem",
    "nnodes",
    "allocnodes",
    "reqnodes",
];

pub fn read(lines: Lines, builder: &mut Builder) -> Result<()> {
    let dates = Dates::new(lines.head(), None);
    let mut rows = Rows::open(lines)?;
    let has = |name: &str| rows.position(name).is_some();
    if !(has("elapsed") || has("elapsedraw") || has("start") && has("end") || builder.options.run_times_optional) {
        fail!("{}: this sacct output has neither Elapsed nor Start and End; record it with `{RECORD}`", rows.place());
    }
    if !has("jobid") && !has("jobidraw") {
        fail!("{}: without JobID, a job's steps cannot be told from jobs; record it with `{RECORD}`", rows.place());
    }
    let wanted = builder.options.partition.as_deref();
    if wanted.is_some() && !has("partition") {
        fail!("{}: --partition needs a Partition column", rows.place());
    }
    let tells_outcome = |name: &&String| OUTCOMES.iter().any(|start| name.to_lowercase().starts_with(start));
    let outcome = Vec::from_iter(builder.options.features.iter().filter(tells_outcome).map(|name| rows.position(name)));
    let features = builder
        .choose_features(&builder.options.features, |name| rows.position(name), &outcome)
        .map_err(|what| rows.place().error(what))?;
    let declaring = Vec::from_iter(
        DECLARING.iter().filter_map(|name| rows.position(name)).chain(features.iter().flatten().copied()),
    );
    let mut partitions = BTreeSet::new();
    while rows.advance(builder)? {
        let row = Row { rows: &rows, dates: &dates, place: rows.place() };
        let (id, partition, state) =
            (row.first(&["jobid", "jobidraw"]), row.first(&["partition"]), row.first(&["state"]).to_uppercase());
        let lacks = |name: &str| rows.cell(name).is_some_and(is_absent) && !builder.options.run_times_optional;
        let is_in =
            |states: &[&str]| states.iter().any(|name| state.starts_with(name)) && !builder.options.run_times_optional;
        let reason = match () {
            _ if row.is_step(id)? => "job step",
            _ if wanted.is_some_and(|wanted| !wanted.split(',').any(|name| name.eq_ignore_ascii_case(partition))) => {
                partitions.extend((partitions.len() < 30).then(|| shown(partition.as_bytes())));
                "other partition"
            }
            _ if lacks("start") || is_in(&["PENDING"]) => "never started",
            _ if lacks("end") || is_in(&["RUNNING", "SUSPENDED"]) => "still running",
            _ => {
                let declared = || {
                    Ok(Declared {
                        features: features.iter().map(|at| at.map_or("", |at| rows.at(at)).to_owned()).collect(),
                        ..row.declared()?
                    })
                };
                if let Some(entry) = row.entry(builder)? {
                    let declared = builder.declare(declaring.iter().map(|&at| rows.at(at).as_bytes()), declared)?;
                    builder.push(id, Entry { declared, ..entry }, row.place)?;
                }
                continue;
            }
        };
        builder.skip(reason, 1);
    }
    if let Some(wanted) = wanted.filter(|_| builder.trace().jobs.is_empty()) {
        fail!(
            "{}: no job ran in partition `{wanted}`; the others are {}",
            rows.place().source,
            Vec::from_iter(partitions).join(", ")
        );
    }
    Ok(())
}

struct Row<'a> {
    rows: &'a Rows<'a>,
    dates: &'a Dates,
    place: Place<'a>,
}

impl Row<'_> {
    /// Fixed-width output cuts a long ID, perhaps before the dot that marks a step.
    fn is_step(&self, id: &str) -> Result<bool> {
        if id.contains('.') || !id.ends_with('+') {
            return Ok(id.contains('.'));
        }
        let only_jobs_have = ["user", "partition", "timelimit"].into_iter().find_map(|name| self.rows.cell(name));
        only_jobs_have.map(str::is_empty).ok_or_else(|| {
            self.place.error("sacct has cut this JobID short, so it may be a step; record the log with -P")
        })
    }

    /// The first of these columns that holds something.
    fn first(&self, names: &[&str]) -> &str {
        names.iter().filter_map(|name| self.rows.cell(name)).find(|cell| !cell.is_empty()).unwrap_or("")
    }

    fn parsed<T>(&self, name: &str, parse: impl Fn(&[u8]) -> Result<T, Fault>) -> Result<Option<T>> {
        let cell = self.rows.cell(name).filter(|cell| !is_absent(cell)).map(str::as_bytes);
        cell.map(|cell| {
            parse(cell).map_err(|fault| self.place.error(format_args!("`{}` in column `{name}` {fault}", shown(cell))))
        })
        .transpose()
    }

    /// `SLURM_TIME_FORMAT` may have made it seconds since 1970.
    fn instant(&self, name: &str) -> Result<Option<Nanos>> {
        self.parsed(name, |cell| number::scaled(cell, SECOND).or_else(|_| self.dates.instant(cell)))
    }

    /// From the column, or else its `Raw` twin in `raw_unit`.
    fn duration(&self, name: &str, raw_name: &str, raw_unit: Nanos) -> Result<Option<Nanos>> {
        let with_minutes = |cell: &[u8]| {
            clock_duration(cell).or_else(|_| match cell {
                // Fixed-width output cuts the seconds from ten days or more.
                [kept @ .., b':', b'+'] | [kept @ .., b'+'] => clock_duration(&[kept, b":0"].concat()),
                _ => clock_duration(&[b"0:", cell].concat()),
            })
        };
        Ok(self.parsed(raw_name, |cell| number::scaled(cell, raw_unit))?.or(self.parsed(name, with_minutes)?))
    }

    fn entry(&self, builder: &mut Builder) -> Result<Option<Entry>> {
        let start = self.instant("start")?;
        // Times have no zone, so across a clock change only Elapsed is right.
        let between = start.zip(self.instant("end")?).map(|(start, end)| end.saturating_sub(start));
        let run = self.duration("elapsed", "elapsedraw", SECOND)?.or(between).unwrap_or(0);
        if !builder.admits(run) {
            return Ok(None);
        }
        let arrival = self.instant("eligible")?.or(self.instant("submit")?);
        if arrival.is_none() && self.rows.cell("eligible").or(self.rows.cell("submit")).is_some() {
            builder.skip("no submit time", 1);
            return Ok(None);
        }
        let wait = start.zip(arrival).map(|(start, arrival)| start.saturating_sub(arrival));
        Ok(Some(Entry { arrival: arrival.unwrap_or(0), run, wait, ..Entry::default() }))
    }

    fn resource(&self, name: &str) -> Option<&str> {
        self.first(&["alloctres", "reqtres"]).split(',').find_map(|item| item.strip_prefix(name)?.strip_prefix('='))
    }

    fn declared(&self) -> Result<Declared> {
        let count = |names: &[&str], resource| {
            let cells = names.iter().filter_map(|name| self.rows.cell(name)).chain(self.resource(resource));
            cells.filter_map(|cell| with_suffix(cell, 1.0)).find(|&count| count >= 1.0)
        };
        let (width, nodes) =
            (count(&["alloccpus", "ncpus", "reqcpus"], "cpu"), count(&["nnodes", "allocnodes", "reqnodes"], "node"));
        let requested = self.first(&["reqmem"]);
        let memory = match (requested.strip_suffix('c'), requested.strip_suffix('n')) {
            (Some(each), _) => with_suffix(each, MIB).zip(width).map(|(each, count)| each * count),
            (_, Some(each)) => with_suffix(each, MIB).map(|each| each * nodes.unwrap_or(1.0)),
            _ => with_suffix(requested, MIB),
        };
        let memory = memory.filter(|&bytes| bytes > 0.0).or_else(|| with_suffix(self.resource("mem")?, MIB));
        Ok(Declared {
            program: self.first(&["jobname"]).to_owned(),
            user: self.first(&["user", "uid"]).to_owned(),
            input_type: self.first(&["partition"]).to_owned(),
            requested: self.duration("timelimit", "timelimitraw", MINUTE)?.filter(|&limit| limit > 0),
            width: width.map(|width| width as u32),
            storage: memory.map(|bytes| bytes / 1024.0).filter(|kib| kib.is_finite()),
            ..Declared::default()
        })
    }
}

const MIB: f64 = 1024.0 * 1024.0;

/// Slurm's K, M, G, T and P are powers of 1024, for counts too.
fn with_suffix(cell: &str, bare: f64) -> Option<f64> {
    let digits = cell.strip_suffix(['K', 'M', 'G', 'T', 'P']).unwrap_or(cell);
    let power = "KMGTP".find(&cell[digits.len()..]).filter(|_| digits.len() < cell.len());
    Some(number::amount(digits.as_bytes()).ok()? * power.map_or(bare, |power| 1024f64.powi(power as i32 + 1)))
}
