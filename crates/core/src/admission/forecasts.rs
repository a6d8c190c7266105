//! `neural-easy`: a job's rank comes from the short end of its forecast, and its reservation from the long end.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::easy::SortedOptions;
use super::estimates::{Estimates, Guess};
use super::interface::ResourceRequest;
use crate::error::Result;
use crate::forecast::{Bursts, Distribution, Feed, Forecast, log_seconds};
use crate::job::{Arrival, Slot};
use crate::options::{Options, one_of, positive_share, share};
use crate::time::{MINUTE, Nanos, seconds};

/// A job is backfilled into a gap that it has this chance of fitting, unless the job behind the gap is overdue.
const BOLD_SHARE: f32 = 0.5;
/// Below 1, since a wide job that is passed over gets harder to place.
const SIZE_POWER: f64 = 0.75;
/// A job with this chance of ending this soon may take the last processors.
const SHORT_SHARE: f32 = 0.2;
const SHORT: Nanos = 10 * MINUTE;
/// When a job ends, this many waiting jobs like it are forecast again: a batch often fails as one.
const RENEWED: usize = 64;
const STEPS: u32 = 24;

/// What can take the place of a model's forecasts.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum SimplePredictor {
    Histogram,
    /// One distribution of run time ÷ request for all jobs.
    Pooled,
}

pub struct NeuralEasyOptions {
    pub queue: SortedOptions,
    /// The share of a job's forecast that its reservation covers.
    pub reserve: f32,
    pub headroom: Option<f64>,
    pub predictor: Option<SimplePredictor>,
}

impl NeuralEasyOptions {
    pub fn parse(options: &Options) -> Result<Self> {
        options.allow_only(&["max_wait", "reserve", "headroom", "express", "predictor"])?;
        let simple = [("histogram", SimplePredictor::Histogram), ("pooled", SimplePredictor::Pooled)];
        Ok(Self {
            queue: SortedOptions::among_others(options)?,
            reserve: options.get("reserve", positive_share)?.unwrap_or(0.9) as f32,
            headroom: options.get("headroom", share)?,
            predictor: options.get("predictor", |text| one_of(&simple, text))?,
        })
    }
}

pub struct Forecasts<'a> {
    feed: Feed<'a>,
    /// The share of a job's forecast that its reservation covers; at 1, the request is used.
    covered: f32,
    headroom: f64,
    /// Slowdown counts no job as shorter than this. Without it, the aim is turnaround.
    shortest: Option<Nanos>,
    unfinished: FxHashMap<usize, (Slot, u32, Forecast)>,
    /// By what they declare, and then by age.
    waiting: BTreeMap<(u32, usize), ResourceRequest>,
    /// What the last job to finish declared.
    last_finished: u32,
    free_slots: Vec<Slot>,
}

impl<'a> Forecasts<'a> {
    pub fn new(feed: Feed<'a>, covered: f32, headroom: f64, shortest: Option<Nanos>) -> Self {
        Self {
            feed,
            covered,
            headroom,
            shortest,
            unfinished: FxHashMap::default(),
            waiting: BTreeMap::new(),
            last_finished: 0,
            free_slots: Vec::new(),
        }
    }

    fn guess(&self, job: &ResourceRequest, forecast: &Forecast) -> Guess {
        let estimate = if self.covered < 1.0 { forecast.quantile(self.covered).min(job.limit) } else { job.estimate };
        Guess {
            estimate,
            headroom: if 1.0 - forecast.outlasts(log_seconds(SHORT)) < SHORT_SHARE { self.headroom } else { 0.0 },
            least_gap: forecast.quantile(BOLD_SHARE).min(estimate),
            rank: self.rank(job, forecast).to_bits(),
        }
    }

    /// Smith's rule: the expected work of a job ÷ the expected cost of a moment of its waiting, which is 1 ÷ its length.
    fn rank(&self, job: &ResourceRequest, forecast: &Forecast) -> f64 {
        let longest = seconds(forecast.quantile(0.995).min(job.limit));
        let mut time = seconds(self.shortest.unwrap_or_else(|| forecast.quantile(0.005))).min(longest);
        let ratio = (longest / time).powf(1.0 / f64::from(STEPS));
        let (mut length, mut cost) = (time, 1.0 / time);
        for _ in 0..STEPS {
            let outlasts = f64::from(forecast.outlasts((time * ratio.sqrt()).ln() as f32));
            length += outlasts * time * (ratio - 1.0);
            cost -= outlasts * (1.0 - 1.0 / ratio) / time;
            time *= ratio;
        }
        (job.need.amount as f64).powf(SIZE_POWER) * length
            / self.shortest.map_or(1.0, |shortest| cost.min(1.0 / seconds(shortest)))
    }
}

impl Estimates for Forecasts<'_> {
    type Sees = Arrival;

    fn submit(&mut self, job: &ResourceRequest, seen: Arrival) -> Guess {
        let slot = self.free_slots.pop().unwrap_or(self.unfinished.len());
        let forecast = self.feed.arrive(slot, seen);
        let guess = self.guess(job, &forecast);
        self.waiting.insert((seen.declared, job.id), *job);
        self.unfinished.insert(job.id, (slot, seen.declared, forecast));
        guess
    }

    /// The same share of what is left of its forecast, and at least a fifth longer.
    fn overrun(&mut self, job: &ResourceRequest, elapsed: Nanos) -> Nanos {
        let (.., forecast) = &self.unfinished[&job.id];
        let left = forecast.outlasts(log_seconds(elapsed));
        let again = forecast.quantile((1.0 - left * (1.0 - self.covered)).min(0.9999));
        again.max(elapsed.saturating_add(elapsed / 5)).min(job.limit)
    }

    fn finish(&mut self, job: &ResourceRequest, run: Nanos) {
        if let Some((slot, declared, _)) = self.unfinished.remove(&job.id) {
            self.feed.finished(slot, run);
            self.free_slots.push(slot);
            self.last_finished = declared;
        }
    }

    fn start(&mut self, id: usize) {
        self.waiting.remove(&(self.unfinished[&id].1, id));
    }

    fn revised_guesses(&mut self) -> Vec<(ResourceRequest, Guess)> {
        let alike = self.waiting.range((self.last_finished, 0)..(self.last_finished, usize::MAX)).take(RENEWED);
        let mut revised: Vec<(ResourceRequest, Guess)> = Vec::new();
        // They declare the same, so one forecast serves all.
        let first = alike.clone().next().and_then(|(_, job)| self.feed.again(self.unfinished[&job.id].0));
        let Some(forecast) = first else { return revised };
        let asked = |job: &ResourceRequest| (job.need.amount, job.estimate, job.limit);
        for (_, job) in alike {
            let before = revised.last().filter(|(before, _)| asked(before) == asked(job));
            revised.push((*job, before.map_or_else(|| self.guess(job, &forecast), |&(_, guess)| guess)));
            self.unfinished.entry(job.id).and_modify(|known| known.2 = forecast.clone());
        }
        revised
    }
}
