//! Sources of a run-time distribution for each unfinished job.

use std::collections::VecDeque;

use super::distribution::{Distribution, Quantiles};
use super::feed::ByRow;
use super::forecaster::Forecaster;
use super::memory::{KIND, Ticket};
use super::simd::widest;
use super::survival::{Grid, Survival};
use crate::job::{Arrival, Slot, put};
use crate::time::{Nanos, seconds};

pub trait Outlooks {
    fn arrive(&mut self, slot: Slot, job: Arrival);

    fn of(&self, slot: Slot) -> &Survival;

    /// Returns an unfinished job whose outlook this news may well change.
    fn finish(&mut self, _slot: Slot, _run: Nanos) -> Option<Slot> {
        None
    }

    /// Renews a job's outlook if there has been news since it was made, and says whether there was.
    fn renew(&mut self, _slot: Slot) -> bool {
        false
    }
}

/// The same distribution for every job.
#[derive(Clone)]
pub struct Blind(Survival);

impl Blind {
    /// A little ignorance keeps the tail open for a job longer than any seen.
    pub fn new(run_times: &Quantiles, grid: &Grid) -> Self {
        Self(run_times.survival(grid).blend(0.998, &Survival::ignorant(grid)))
    }
}

impl Outlooks for Blind {
    fn arrive(&mut self, _slot: Slot, _job: Arrival) {}

    fn of(&self, _slot: Slot) -> &Survival {
        &self.0
    }
}

/// Blends each forecast with the blind distribution, by how well forecasts have explained the jobs that finished.
/// When they stop doing so, every job gets the blind outlook, and the policy is an MLFQ again.
#[derive(Clone)]
pub struct Guard {
    grid: Grid,
    blind: Survival,
    trust: f32,
    /// By how much forecasts have lately beaten the blind distribution, in log-likelihood.
    pub advantage: f32,
    /// For the ablation: each forecast is cut down to one number.
    pub medians_only: bool,
}

impl Guard {
    const MOST_TRUST: f32 = 0.99;
    /// Above zero, or trust could never return.
    const LEAST_TRUST: f32 = 0.01;
    /// Trust follows about the last hundred jobs.
    const RATE: f32 = 0.01;
    /// Forecasts that only equal the blind distribution still differ from job to job, and that noise costs turnaround.
    /// So over this range of advantage they count from nothing to fully.
    const WORTHWHILE: [f32; 2] = [0.03, 0.15];
    pub const PRESUMED_ADVANTAGE: f32 = 0.5;
    const ADVANTAGE_RATE: f32 = 0.002;

    pub fn new(run_times: &Quantiles) -> Self {
        let grid = Grid::around(run_times);
        Self {
            blind: Blind::new(run_times, &grid).0,
            grid,
            trust: Self::MOST_TRUST,
            advantage: Self::PRESUMED_ADVANTAGE,
            medians_only: false,
        }
    }

    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    pub fn outlook(&self, forecast: &impl Distribution) -> Outlook {
        match self.medians_only {
            true => self.blended(&Quantiles::around(forecast.log_quantile(0.5))),
            false => self.blended(forecast),
        }
    }

    fn blended(&self, forecast: &impl Distribution) -> Outlook {
        let [least, full] = Self::WORTHWHILE;
        let trust = (self.trust * ((self.advantage - least) / (full - least)).min(1.0)).max(Self::LEAST_TRUST);
        let survival = widest(
            #[inline(always)]
            || forecast.survival(&self.grid).blend(trust, &self.blind),
        );
        Outlook { survival, trust }
    }

    /// One step of online expectation-maximisation on the weight of the blend. Returns the forecast's advantage.
    pub fn judge(&mut self, outlook: &Outlook, run: Nanos) -> f32 {
        let chance = |survival: &Survival| survival.chance_around(&self.grid, seconds(run) as f32);
        let blind = chance(&self.blind);
        let forecast = ((chance(&outlook.survival) - (1.0 - outlook.trust) * blind) / outlook.trust).max(0.0);
        let credit = self.trust * forecast / (self.trust * forecast + (1.0 - self.trust) * blind).max(1e-12);
        self.trust = (self.trust + Self::RATE * (credit - self.trust)).clamp(Self::LEAST_TRUST, Self::MOST_TRUST);
        // The floor keeps a few surprises from outweighing many good forecasts; the blend already covers those.
        let advantage = (0.1 + 0.9 * (forecast + 1e-9) / (blind + 1e-9)).ln().min(3.0);
        self.advantage += Self::ADVANTAGE_RATE * (advantage - self.advantage);
        advantage
    }
}

pub struct Outlook {
    pub survival: Survival,
    /// The forecast's weight in it.
    trust: f32,
}

pub struct Given {
    by_row: ByRow,
    guard: Guard,
    learns: bool,
    jobs: Vec<Outlook>,
}

impl Given {
    /// A row without a forecast gets the blind outlook. Only the guard `learns`.
    pub fn new(by_row: ByRow, guard: Guard, learns: bool) -> Self {
        Self { by_row, guard, learns, jobs: Vec::new() }
    }
}

impl Outlooks for Given {
    fn arrive(&mut self, slot: Slot, job: Arrival) {
        let outlook = match &self.by_row[job.row as usize] {
            Some(forecast) => self.guard.outlook(forecast),
            None => Outlook { survival: self.guard.blind.clone(), trust: 1.0 },
        };
        put(&mut self.jobs, slot, outlook);
    }

    fn of(&self, slot: Slot) -> &Survival {
        &self.jobs[slot].survival
    }

    fn finish(&mut self, slot: Slot, run: Nanos) -> Option<Slot> {
        if self.learns {
            self.guard.judge(&self.jobs[slot], run);
        }
        None
    }
}

/// The network's forecasts, which learn from each job that finishes.
pub struct Learned<'a> {
    forecaster: Forecaster<'a>,
    guard: Guard,
    jobs: Vec<Forecasted>,
    /// The unfinished jobs of each kind, with some that have finished since; the arrival number tells them apart.
    siblings: Vec<VecDeque<(Slot, u64)>>,
    arrivals: u64,
}

struct Forecasted {
    ticket: Ticket,
    outlook: Outlook,
    /// How many of its kind had finished when the outlook was made.
    informed_by: u32,
    /// 0 once it has finished.
    arrival: u64,
}

impl<'a> Learned<'a> {
    pub fn new(forecaster: Forecaster<'a>, guard: Guard) -> Self {
        Self { forecaster, guard, jobs: Vec::new(), siblings: Vec::new(), arrivals: 0 }
    }

    fn forecast(&self, ticket: Ticket, arrival: u64) -> Forecasted {
        let outlook = self.guard.outlook(&self.forecaster.forecast(&ticket));
        Forecasted { ticket, outlook, informed_by: self.forecaster.finished(&ticket, KIND), arrival }
    }
}

impl Outlooks for Learned<'_> {
    fn arrive(&mut self, slot: Slot, job: Arrival) {
        self.arrivals += 1;
        let ticket = self.forecaster.arrive(job);
        let kind = ticket.profile.histories[KIND] as usize;
        if self.siblings.len() <= kind {
            self.siblings.resize_with(kind + 1, VecDeque::new);
        }
        self.siblings[kind].push_back((slot, self.arrivals));
        let forecasted = self.forecast(ticket, self.arrivals);
        put(&mut self.jobs, slot, forecasted);
    }

    fn of(&self, slot: Slot) -> &Survival {
        &self.jobs[slot].outlook.survival
    }

    /// Names one sibling, each in turn. If that one moves up and finishes, it names the next, so good news spreads
    /// through a whole batch at a constant cost for each job.
    fn finish(&mut self, slot: Slot, run: Nanos) -> Option<Slot> {
        let job = &mut self.jobs[slot];
        job.arrival = 0;
        self.guard.judge(&job.outlook, run);
        self.forecaster.finish(&job.ticket, run);
        let siblings = &mut self.siblings[job.ticket.profile.histories[KIND] as usize];
        let next =
            std::iter::from_fn(|| siblings.pop_front()).find(|&(slot, arrival)| self.jobs[slot].arrival == arrival)?;
        siblings.push_back(next);
        Some(next.0)
    }

    fn renew(&mut self, slot: Slot) -> bool {
        let job = &self.jobs[slot];
        let has_news = self.forecaster.finished(&job.ticket, KIND) != job.informed_by;
        if has_news {
            self.jobs[slot] = self.forecast(job.ticket, job.arrival);
        }
        has_news
    }
}
