//! Which of Slurm's rows are jobs.

use std::collections::BTreeSet;

use turnaround_core::error::{Result, fail};
use turnaround_core::job::Declared;

use super::clock::Span;
use super::details::Details;
use super::fields::{Field, RECORD};
use super::job::{Job, Positions, Unfinished};
use super::row::Row;
use super::runs::{Run, Runs};
use crate::trace::builder::Builder;
use crate::trace::text::dates::Dates;
use crate::trace::text::lines::{Place, shown};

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
const DECLARING: [&str; 17] = [
    "allocgres",
    "reqgres",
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

/// Takes the rows of a log one by one.
pub struct Log<'a> {
    positions: Positions,
    dates: Dates,
    place: Place<'a>,
    features: Vec<Option<usize>>,
    declaring: Vec<usize>,
    /// The fields that lose something when they are cut short, and whether any was.
    cut: Vec<(String, usize, bool)>,
    other_partitions: BTreeSet<String>,
    runs: Runs,
    details: Option<Details>,
}

impl<'a> Log<'a> {
    /// `names` are `sacct`'s, in lower case.
    pub fn new(names: &[impl AsRef<str>], dates: Dates, place: Place<'a>, builder: &mut Builder) -> Result<Self> {
        let options = builder.options;
        let position = |name: &str| names.iter().position(|known| known.as_ref() == name.to_lowercase());
        let has = |name: &str| position(name).is_some();
        if !(has("elapsed") || has("elapsedraw") || has("start") && has("end") || options.run_times_optional) {
            fail!("{place}: this sacct output has neither Elapsed nor Start and End; record it with `{RECORD}`");
        }
        if !has("jobid") && !has("jobidraw") {
            fail!("{place}: without JobID, a job's steps cannot be told from jobs; record it with `{RECORD}`");
        }
        if options.partition.is_some() && !has("partition") {
            fail!("{place}: --partition needs a Partition column");
        }
        if !options.column_names.is_empty() && !has("submit") && !has("eligible") {
            builder.doubt("--columns names neither Submit nor Eligible, so all jobs arrive at once".to_owned());
        }
        let tells_outcome = |name: &&String| OUTCOMES.iter().any(|start| name.to_lowercase().starts_with(start));
        let outcome = Vec::from_iter(options.features.iter().filter(tells_outcome).map(|name| position(name)));
        let features =
            builder.choose_features(&options.features, position, &outcome).map_err(|what| place.error(what))?;
        let declaring = DECLARING.into_iter().filter_map(position).chain(features.iter().flatten().copied()).collect();
        let lossy = ["JobName", "User", "Partition", "Elapsed", "ReqMem", "AllocTRES", "ReqTRES"].into_iter();
        let cut = (lossy.chain(options.features.iter().map(String::as_str)))
            .filter_map(|name| Some((name.to_owned(), position(name)?, false)))
            .collect();
        let positions = Field::NAMES.map(position);
        let details = options.keeps_slurm_details.then(|| Details::new(names));
        let (other_partitions, runs) = Default::default();
        Ok(Self { positions, dates, place, features, declaring, cut, other_partitions, runs, details })
    }

    pub fn runs(&self) -> usize {
        self.runs.len()
    }

    /// An error does not name the row's place.
    pub fn take(&mut self, row: &Row, builder: &mut Builder) -> Result<()> {
        let job = Job { row, positions: &self.positions, dates: &self.dates };
        if job.is_step()? {
            builder.skip("job step", 1);
            return Ok(());
        }
        if let Some(wanted) = &builder.options.partition
            && let partition = job.first(&[Field::Partition])
            && !wanted.split(',').any(|name| name.eq_ignore_ascii_case(partition))
        {
            self.other_partitions.extend((self.other_partitions.len() < 30).then(|| shown(partition.as_bytes())));
            builder.skip("other partition", 1);
            return Ok(());
        }
        let unfinished = job.unfinished();
        let mut run = Run { submission: job.submission(), unfinished, ..Run::default() };
        if let Some(details) = &mut self.details {
            run.detail = Some(Box::new(details.of(&job)?));
        }
        // Older versions give a job that was cancelled while it waited a start at its end.
        let never_ran = run.detail.is_some() && job.is_in(&["CANCELLED"]) && job.span()?.run() == 0;
        if (unfinished.is_some() || never_ran) && !builder.options.run_times_optional {
            run.unfinished = unfinished.or(Some(Unfinished::NeverStarted));
            run.span = Span { start: job.instant(Field::Start).unwrap_or_default(), ..Span::default() };
            if run.detail.is_some() {
                // A job that was held, or waited for another, was not yet in the queue.
                run.arrival =
                    job.instant(if job.cell(Field::Eligible).is_some() { Field::Eligible } else { Field::Submit })?;
                run.span.end = job.instant(Field::End)?;
            }
            self.runs.add(job.id(), run);
            return Ok(());
        }
        run.span = job.span()?;
        if run.span.ends_before_start() && !builder.options.run_times_optional {
            builder.skip("end before start", 1);
            return Ok(());
        }
        if !builder.admits(run.span.run()) {
            return Ok(());
        }
        let arrival = job.arrival()?;
        if arrival.is_none() && job.cell(Field::Eligible).or(job.cell(Field::Submit)).is_some() {
            builder.skip("no submit time", 1);
            return Ok(());
        }
        let declared = builder.declare(self.declaring.iter().map(|&at| row.at(at).as_bytes()), || {
            let features = self.features.iter().map(|at| at.map_or("", |at| row.at(at)).to_owned()).collect();
            Ok(Declared { features, ..job.declared()? })
        })?;
        if row.is_fixed {
            self.cut.iter_mut().for_each(|(_, position, was_cut)| *was_cut |= row.is_cut(*position));
        }
        (run.arrival, run.declared) = (arrival, Some(declared));
        run.is_requeued = run.span.start.is_none() && job.is_in(&["REQUEUED", "NODE_FAIL", "PREEMPTED"]);
        self.runs.add(job.id(), run);
        Ok(())
    }

    pub fn finish(self, builder: &mut Builder) -> Result<()> {
        self.runs.finish(builder, self.details.map(|details| details.found), self.place)?;
        let cut = Vec::from_iter(self.cut.iter().filter(|(.., was_cut)| *was_cut).map(|(name, ..)| name.as_str()));
        if !cut.is_empty() {
            builder.doubt(format!("sacct has cut values short in {}; record the log with -P", cut.join(", ")));
        }
        if let Some(wanted) = builder.options.partition.as_deref().filter(|_| builder.trace().jobs.is_empty()) {
            let others = Vec::from_iter(self.other_partitions).join(", ");
            fail!("{}: no job ran in partition `{wanted}`; the others are {others}", self.place.source);
        }
        Ok(())
    }
}
