//! Gathers what any reader finds into a [`Trace`].

use std::sync::Arc;

use rustc_hash::FxHashMap;
use turnaround_core::engine::Job;
use turnaround_core::error::{Result, fail};
use turnaround_core::job::{Arrival, Declared, MOST_FEATURES};
use turnaround_core::time::{NEVER, Nanos};

use super::jobs::{BareTimes, Trace};
use super::limits::{DESCRIPTION_BYTES, JOBS};
use super::options::ReadOptions;
use super::slurm_details::SlurmDetails;
use super::text::lines::Place;

pub const NO_RUN_TIME: &str = "no run time";

/// A job before it has a row.
#[derive(Debug, Clone, Copy, Default)]
pub struct Entry {
    pub arrival: Nanos,
    pub run: Nanos,
    pub io_every: Nanos,
    pub io: Nanos,
    pub wait: Option<Nanos>,
    /// From [`Builder::declare`].
    pub declared: u32,
}

pub struct Builder<'a> {
    pub options: &'a ReadOptions,
    trace: Trace,
    declared_by_key: FxHashMap<Box<[u8]>, u32>,
    key: Vec<u8>,
    description_bytes: u64,
}

impl<'a> Builder<'a> {
    pub fn new(source: &str, options: &'a ReadOptions) -> Self {
        let trace = Trace { source: source.to_owned(), flags: options.flags(), ..Trace::default() };
        Self { options, trace, declared_by_key: FxHashMap::default(), key: Vec::new(), description_bytes: 0 }
    }

    /// The jobs so far, in the file's order.
    pub fn trace(&self) -> &Trace {
        &self.trace
    }

    /// Whether a row with this run time is a job. If not, it is counted as skipped.
    pub fn admits(&mut self, run: Nanos) -> bool {
        let is_job = run > 0 || self.options.run_times_optional;
        if !is_job {
            self.skip(NO_RUN_TIME, 1);
        }
        is_job
    }

    pub fn skip(&mut self, reason: &'static str, rows: u64) {
        if rows > 0 {
            *self.trace.skipped.entry(reason).or_default() += rows;
        }
    }

    pub fn doubt(&mut self, doubt: String) {
        self.trace.doubts.push(doubt);
    }

    /// The column of each feature. None may be among those that tell a job's `outcome`.
    pub fn choose_features(
        &mut self,
        names: &[String],
        find: impl Fn(&str) -> Option<usize>,
        outcome: &[Option<usize>],
    ) -> Result<Vec<Option<usize>>, String> {
        if names.len() > MOST_FEATURES {
            return Err(format!("there may be at most {MOST_FEATURES} features"));
        }
        self.trace.features = names.to_vec();
        let choose = |name: &String| match find(name) {
            None if self.options.features_optional => {
                self.doubt(format!("the model was trained with the feature `{name}`, and there is no such column"));
                Ok(None)
            }
            None => Err(format!("--feature names `{name}`, and there is no such column")),
            found if outcome.contains(&found) => {
                Err(format!("`{name}` is not known when a job arrives, so it cannot be a feature"))
            }
            found => Ok(found),
        };
        names.iter().map(choose).collect()
    }

    pub fn set_processors(&mut self, processors: u32) {
        self.trace.processors = Some(processors);
    }

    /// See [`Trace::irregular_rows`].
    pub fn set_irregular_rows(&mut self, rows: Vec<u32>) {
        self.trace.irregular_rows = rows;
    }

    pub fn set_slurm_details(&mut self, details: Option<SlurmDetails>) {
        self.trace.slurm = details.map(Arc::new);
    }

    pub fn set_run_unit(&mut self, unit: Option<Nanos>) {
        self.trace.run_unit = unit;
    }

    pub fn set_bare_times(&mut self, bare_times: BareTimes) {
        self.trace.bare_times = Some(bare_times);
    }

    /// Of the job that was pushed last.
    pub fn set_elapsed(&mut self, elapsed: Nanos) {
        self.trace.elapsed.resize(self.trace.jobs.len() - 1, 0);
        self.trace.elapsed.push(elapsed);
    }

    /// Of the job that was pushed last.
    pub fn set_bursts(&mut self, times: &[Nanos]) {
        if let Some(job) = self.trace.jobs.last_mut() {
            self.trace.burst_lists.add(job, times);
            self.description_bytes += size_of_val(times) as u64;
        }
    }

    pub fn ignore_column(&mut self, label: &str) {
        self.trace.ignored_columns.push(label.to_owned());
    }

    /// The index of what `cells` declare. Only cells not seen before are parsed; every row has as many.
    pub fn declare<'c>(
        &mut self,
        cells: impl IntoIterator<Item = &'c [u8]>,
        parse: impl FnOnce() -> Result<Declared>,
    ) -> Result<u32> {
        self.key.clear();
        for cell in cells {
            self.key.extend_from_slice(cell);
            // No valid cell holds this byte, which is not UTF-8.
            self.key.push(0xff);
        }
        if self.key.is_empty() && !self.trace.declared.is_empty() {
            return Ok(0);
        }
        if let Some(&index) = self.declared_by_key.get(self.key.as_slice()) {
            return Ok(index);
        }
        let index = self.trace.declared.len() as u32;
        self.trace.declared.push(parse()?);
        self.declared_by_key.insert(self.key.as_slice().into(), index);
        self.description_bytes += (size_of::<Declared>() + 2 * self.key.len()) as u64;
        Ok(index)
    }

    /// Refuses `waiting` more jobs if they would pass a limit.
    pub fn check_room(&self, waiting: usize, place: Place) -> Result<()> {
        if self.trace.jobs.len() + waiting > JOBS {
            fail!("{place}: more than the limit of {JOBS} jobs; use a part of the trace");
        }
        if self.description_bytes > DESCRIPTION_BYTES {
            fail!(
                "{place}: the jobs' names, declarations and bursts pass the limit of {} GiB",
                DESCRIPTION_BYTES >> 30
            );
        }
        Ok(())
    }

    #[inline]
    pub fn push(&mut self, name: &str, entry: Entry, place: Place) -> Result<()> {
        self.check_room(1, place)?;
        let Entry { arrival, run, io_every, io, wait, declared } = entry;
        if let Some(wait) = wait {
            self.trace.waits.resize(self.trace.jobs.len(), NEVER);
            self.trace.waits.push(wait);
        }
        let known = Arrival { submitted: arrival, row: self.trace.jobs.len() as u32, declared };
        self.trace.jobs.push(Job { arrival, run, io_every, io, known });
        self.trace.names.push(name);
        self.description_bytes += name.len() as u64;
        Ok(())
    }

    pub fn finish(self) -> Result<Trace> {
        let mut trace = self.trace;
        if trace.jobs.is_empty() {
            match trace.skipped_rows() {
                Some(skipped) => fail!("{} has no usable job; {skipped}", trace.source),
                None => fail!("{} has a header but no jobs", trace.source),
            }
        }
        if !trace.jobs.is_sorted_by_key(|job| job.arrival) {
            // The row keeps ties in order, without the memory that a stable sort takes.
            trace.jobs.sort_unstable_by_key(|job| (job.arrival, job.known.row));
        }
        trace.jobs.shrink_to_fit();
        Ok(trace)
    }
}
