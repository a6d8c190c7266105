//! An exercise of `mlfq.py`, the MLFQ simulator of *Operating Systems: Three Easy Pieces*. A tick is a nanosecond.

use rand_mt::Mt;
use turnaround_core::engine::Job;
use turnaround_core::error::{Result, fail};
use turnaround_core::policy::{Level, Table};
use turnaround_core::time::NEVER;

#[derive(Clone, Copy)]
pub struct Entry {
    pub start: i64,
    pub run: i64,
    pub io_every: i64,
}

/// Numbers are as the user gave them, since the listing prints even those that cannot be solved.
pub struct Exercise {
    pub jobs: Vec<Entry>,
    /// The quantum and the allotment of each level, top first.
    pub levels: Vec<(i64, i64)>,
    pub boost: i64,
    pub io_time: i64,
    pub stay: bool,
    pub bump: bool,
}

/// What CPython's `random()` gives after `seed`.
pub fn draws(seed: i128) -> impl FnMut() -> f64 {
    let seed = seed.unsigned_abs();
    let mut twister = Mt::new_with_key((0..=seed.max(1).ilog2() / 32).map(|word| (seed >> (32 * word)) as u32));
    move || {
        let (high, low) = (f64::from(twister.next_u32() >> 5), f64::from(twister.next_u32() >> 6));
        (high * 2f64.powi(26) + low) / 2f64.powi(53)
    }
}

pub fn random_jobs(seed: i128, count: usize, longest: i64, longest_io: i64) -> Vec<Entry> {
    let mut draw = draws(seed);
    let mut below = |most: i64| (draw() * most.saturating_sub(1) as f64 + 1.0) as i64;
    (0..count).map(|_| Entry { start: 0, run: below(longest), io_every: below(longest_io) }).collect()
}

fn positive(number: i64) -> Option<u64> {
    u64::try_from(number).ok().filter(|&number| number > 0)
}

impl Exercise {
    pub fn table(&self) -> Table {
        let level = |&(quantum, allotment): &(i64, i64)| Level {
            quantum: positive(quantum).unwrap_or(NEVER),
            allotment: positive(allotment).unwrap_or(0),
        };
        let levels = self.levels.iter().map(level).collect();
        Table { levels, boost: positive(self.boost), io_stay: self.stay, io_bump: self.bump }
    }

    /// In order of arrival; a job's row is its number. It refuses what would hang or crash the original.
    pub fn trace(&self) -> Result<Vec<Job>> {
        if self.jobs.is_empty() {
            fail!("there are no jobs to solve; give -j at least 1");
        }
        let mut jobs = Vec::new();
        for (entry, number) in self.jobs.iter().zip(0..) {
            let Ok(start) = u64::try_from(entry.start) else { fail!("job {number} starts before time 0") };
            let Some(run) = positive(entry.run) else {
                fail!("job {number} has run time {}; the least is 1", entry.run)
            };
            let (io_every, io) = (positive(entry.io_every).unwrap_or(0), positive(self.io_time).unwrap_or(0));
            let job = Job { io_every, io, ..Job::plain(number, start, run) };
            if self.io_time < 0 && job.io_count() > 0 {
                fail!("an I/O cannot take {} ticks; give -i at least 0", self.io_time);
            }
            jobs.push(job);
        }
        jobs.sort_by_key(|job| job.arrival);
        Ok(jobs)
    }
}
