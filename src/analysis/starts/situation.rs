//! A cluster's queue at one moment, and its possible futures.

use rand::{RngExt, SeedableRng};
use turnaround_core::admission::slurm::resources::NodeSet;
use turnaround_core::admission::slurm::{Submission, Usage};
use turnaround_core::engine::slurm::{Outage, SlurmEmulator, SlurmJob};
use turnaround_core::forecast::{Distribution, Forecast, log_seconds};
use turnaround_core::random::Random;
use turnaround_core::time::{DAY, HOUR, MINUTE, NEVER, Nanos};

use crate::protocol::batch::slurm::site::Model;
use crate::protocol::batch::slurm::submissions::Submitted;

/// No replay looks further ahead, and a job that has not started by then is said to start then.
pub const HORIZON: Nanos = 60 * DAY;
/// Each future repeats the arrivals that followed this time of day on one of this many days before.
const PAST_DAYS: u64 = 10;
const MOST_ARRIVALS: usize = 10_000;

/// A job that runs or waits. It has no true run time.
pub struct Present {
    pub submission: Submission,
    pub forecast: Forecast,
    /// If it runs: since when, and perhaps where.
    pub start: Option<Nanos>,
    pub nodes: Option<NodeSet>,
    pub soft_limit: Option<Nanos>,
}

pub struct Situation<'a> {
    pub model: &'a Model,
    pub now: Nanos,
    pub usage: Usage,
    pub outages: Vec<Outage>,
    /// The running ones, and then the others in the order in which they become eligible.
    pub jobs: Vec<Present>,
    /// The jobs that came before now.
    pub past: &'a [Submitted<'a>],
}

impl Present {
    fn elapsed(&self, now: Nanos) -> Nanos {
        self.start.map_or(0, |start| now.saturating_sub(start))
    }

    /// The run time at this share of its forecast, given how long it has run.
    fn run(&self, share: f32, now: Nanos) -> Nanos {
        let elapsed = self.elapsed(now);
        let left = if elapsed > 0 { self.forecast.outlasts(log_seconds(elapsed)) } else { 1.0 };
        let run = self.forecast.quantile((1.0 - left * (1.0 - share)).clamp(1e-4, 1.0 - 1e-4));
        // One that has outlived all of its forecast may go on for up to as long again.
        let run = if run > elapsed { run } else { elapsed + (elapsed as f64 * f64::from(share)) as Nanos };
        run.min(self.submission.class.limit).max(elapsed + MINUTE / 2)
    }
}

impl Situation<'_> {
    pub fn emulator(&self, runs: &[Nanos]) -> SlurmEmulator<'_> {
        let mut emulator = SlurmEmulator::at(self.now, &self.model.rules, &self.outages, self.usage.clone());
        for (job, &run) in self.jobs.iter().zip(runs) {
            job.start
                .into_iter()
                .for_each(|start| emulator.resume(&SlurmJob::new(job.submission, run), start, job.nodes.as_ref()));
        }
        emulator
    }

    /// For each of the `wanted` jobs, the time from now to its start and to its end.
    fn replay(&self, runs: &[Nanos], arrivals: impl Iterator<Item = SlurmJob>, wanted: &[usize]) -> Vec<[Nanos; 2]> {
        let mut emulator = self.emulator(runs);
        let (running, mut arrivals) = (emulator.starts.len(), arrivals.peekable());
        let mut waiting = self
            .jobs
            .iter()
            .zip(runs)
            .skip(running)
            .map(|(job, &run)| SlurmJob { soft_limit: job.soft_limit, ..SlurmJob::new(job.submission, run) })
            .peekable();
        // A job may be eligible only later, and then has arrivals before it.
        let (mut places, mut next_place) = (Vec::from_iter(0..running), running);
        let mut all = Vec::new();
        while let Some(job) = waiting.peek() {
            let earlier = arrivals.next_if(|arrival| arrival.submission.eligible < job.submission.eligible);
            places.extend(earlier.is_none().then_some(next_place));
            all.extend(earlier.or_else(|| waiting.next()));
            next_place += 1;
        }
        let (end, mut started) = (self.now.saturating_add(HORIZON), 0);
        emulator.run(all.into_iter().chain(arrivals), |emulator, now| {
            let has_started = |&&job: &&usize| emulator.starts.get(places[job]).is_some_and(|&start| start != NEVER);
            started += wanted[started..].iter().take_while(has_started).count();
            started == wanted.len() || now >= end
        });
        let times = |&job: &usize| {
            let start = emulator.starts.get(places[job]).map_or(end, |&start| start.min(end));
            [start, start.saturating_add(runs[job])].map(|time| time.saturating_sub(self.now))
        };
        wanted.iter().map(times).collect()
    }

    /// As `squeue --start` sees it: every job runs to its limit, and no other comes.
    pub fn by_requests(&self, wanted: &[usize]) -> Vec<[Nanos; 2]> {
        let run = |job: &Present| job.submission.class.limit.min(HORIZON).max(job.elapsed(self.now) + MINUTE);
        self.replay(&Vec::from_iter(self.jobs.iter().map(run)), std::iter::empty(), wanted)
    }

    /// One future, by its number.
    pub fn sample(&self, number: u64, seed: u64, wanted: &[usize]) -> Vec<[Nanos; 2]> {
        let mut random = Random::seed_from_u64(seed ^ self.now ^ number << 48);
        // A user's jobs of one request often end alike, so most of them share their luck.
        let (mut group, mut shared) = (None, 0.0);
        let run = |job: &Present| {
            let class = job.submission.class;
            if group.replace((class.lane, class.shape, class.limit)) != Some((class.lane, class.shape, class.limit)) {
                shared = random.random();
            }
            job.run(if random.random_bool(0.75) { shared } else { random.random() }, self.now)
        };
        self.replay(&Vec::from_iter(self.jobs.iter().map(run)), self.arrivals(number), wanted)
    }

    /// The jobs of some of the last days. They come only once, since a rush that went on for ever would starve every job
    /// of a low priority. One that has not ended is given half of its limit.
    fn arrivals(&self, number: u64) -> impl Iterator<Item = SlurmJob> {
        let known = self.past.first().map_or(0, |first| self.now.saturating_sub(first.eligible));
        let period = if known < DAY { known.max(HOUR) } else { (1 + number % PAST_DAYS.min(known / DAY)) * DAY };
        let recent = &self.past[self.past.partition_point(|job| job.eligible < self.now.saturating_sub(period))..];
        let first_serial = self.jobs.iter().map(|job| job.submission.serial).max().unwrap_or(0).saturating_add(1);
        let again = recent.iter().filter_map(move |job| {
            let mut submission = job.under(self.model).ok()?.submission;
            let has_ended = job.recorded_start.is_some_and(|start| start.saturating_add(job.run) <= self.now);
            submission.eligible = submission.eligible.saturating_add(period);
            let run = if has_ended { job.run } else { submission.class.limit.min(2 * DAY) / 2 };
            (job.recorded_start.is_some() || job.cancelled > self.now).then_some(SlurmJob::new(submission, run))
        });
        again.take(MOST_ARRIVALS).scan((first_serial, None), |(serial, last), mut job| {
            *serial =
                serial.saturating_add((last.replace(job.submission.serial) != Some(job.submission.serial)).into());
            job.submission.serial = *serial;
            Some(job)
        })
    }
}
