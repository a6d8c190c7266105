//! The jobs of one replay, with what follows each of their sleeps.

use std::ops::Range;

use super::job::Job;
use crate::time::Nanos;

/// By row: CPU and I/O times in turn, of which the first and the last are CPU times.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct BurstLists {
    times: Vec<Nanos>,
    /// Only up to the last row that has a list.
    ends: Vec<usize>,
}

impl BurstLists {
    pub const NONE: &Self = &Self { times: Vec::new(), ends: Vec::new() };

    /// Rows come in rising order. The sum of the times must fit the clock.
    pub fn add(&mut self, job: &mut Job, times: &[Nanos]) {
        job.run = times.iter().step_by(2).sum();
        if times.len() > 1 {
            (job.io_every, job.io) = (Job::LISTED, times.iter().skip(1).step_by(2).sum());
            self.ends.resize(job.known.row as usize, self.times.len());
            self.times.extend_from_slice(times);
            self.ends.push(self.times.len());
        }
    }

    pub fn is_empty(&self) -> bool {
        self.times.is_empty()
    }

    pub(super) fn places(&self, job: &Job) -> Range<usize> {
        let row = job.known.row as usize;
        let end = self.ends.get(row).filter(|_| job.lists_bursts());
        end.map_or(0..0, |&end| row.checked_sub(1).map_or(0, |before| self.ends[before])..end)
    }

    pub(super) fn time(&self, place: usize) -> Nanos {
        self.times[place]
    }

    /// Empty for a job without a list.
    pub fn of(&self, job: &Job) -> &[Nanos] {
        &self.times[self.places(job)]
    }
}

/// Jobs that follow one another: each arrives a sleep after the one before it in its task has finished.
#[derive(Debug, Clone)]
pub struct Tasks {
    /// The first job of each task, by its index, in rising order.
    pub(super) firsts: Vec<u32>,
    /// For each job: the next one in its task, and the sleep before that.
    pub(super) next: Vec<Option<(u32, Nanos)>>,
}

impl Tasks {
    pub fn new(next: Vec<Option<(u32, Nanos)>>) -> Self {
        let mut is_first = vec![true; next.len()];
        next.iter().flatten().for_each(|&(follower, _)| is_first[follower as usize] = false);
        Self { firsts: (0..next.len() as u32).filter(|&job| is_first[job as usize]).collect(), next }
    }

    pub fn count(&self) -> usize {
        self.firsts.len()
    }

    /// Those of the jobs from `start` on.
    pub fn from(&self, start: usize) -> Self {
        Self::new(self.next[start..].iter().map(|next| next.map(|(job, sleep)| (job - start as u32, sleep))).collect())
    }
}

#[derive(Clone, Copy)]
pub struct Jobs<'a> {
    /// In order of arrival.
    pub all: &'a [Job],
    pub lists: &'a BurstLists,
    pub tasks: Option<&'a Tasks>,
}

impl Jobs<'_> {
    pub fn io_count(&self, job: &Job) -> u64 {
        job.io_count() + self.lists.of(job).len() as u64 / 2
    }
}

/// A job that lists its bursts runs them as one.
impl<'a, T: AsRef<[Job]> + ?Sized> From<&'a T> for Jobs<'a> {
    fn from(jobs: &'a T) -> Self {
        Self { all: jobs.as_ref(), lists: BurstLists::NONE, tasks: None }
    }
}
