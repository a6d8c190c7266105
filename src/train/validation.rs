//! How a model does on the validation jobs, and what that says of its intervals.

use rand::seq::SliceRandom;
use turnaround_core::engine::Job;
use turnaround_core::forecast::{Distribution, Forecaster, Guard, Mixture, Model, TOLERANCE, log_seconds};
use turnaround_core::random::Random;

use super::job_event::JobEvent;
use super::views;
use crate::trace::Trace;

const ENOUGH_TO_CALIBRATE: usize = 500;
/// The validation jobs of all views that are worth the time to score.
const MOST_SCORED: usize = 30_000;
/// The share of a job that is logged as ending after its limit, where `predict` ends every interval.
const PAST_LIMIT: f32 = 2.0;
/// How many forecasts a model keeps for fitting quanta.
pub const SAMPLE: usize = 256;

/// The training jobs, with the validation jobs last, and the orders in which they are seen.
pub struct Course<'a> {
    pub trace: &'a Trace,
    pub jobs: &'a [Job],
    pub validation_from: usize,
    pub views: &'a [Vec<JobEvent>],
}

pub struct Validation {
    pub log_likelihood: f32,
    interval: [f32; 2],
    stale_interval: [f32; 2],
    advantage: f32,
    sample: Vec<Mixture>,
}

impl Validation {
    /// The model must have an empty memory, and weights that have not learned from the validation jobs.
    pub fn of(model: &Model, course: &Course, random: &mut Random) -> Self {
        let &Course { trace, jobs, validation_from, views } = course;
        let validation_jobs = jobs.len() - validation_from;
        let stride = (views.len() * validation_jobs).div_ceil(MOST_SCORED);
        // A few dozen validation jobs alone would calibrate to noise. A job is never in its own history, so the others
        // flatter the model little, at times when most of them were known.
        let are_few = validation_jobs < ENOUGH_TO_CALIBRATE && !trace.has_arrivals();
        let has_limits = model.description.takes_requests_as_limits();
        let (mut scored, mut shares, mut stale_shares) = (Vec::new(), Vec::new(), Vec::new());
        for (number, view) in views.iter().enumerate() {
            let mut arrived = 0;
            views::replay(Forecaster::new(model.clone()), trace, jobs, view, |index, forecast| {
                arrived += 1;
                let validates = index >= validation_from && (index + number) % stride == 0;
                if !(validates || are_few && arrived > validation_from * 3 / 4) {
                    return;
                }
                let forecast = forecast();
                let share = 1.0 - forecast.outlasts(log_seconds(jobs[index].run));
                shares.extend((!forecast.is_extrapolated).then_some(share));
                // In the last view no validation job finishes.
                if number + 1 == views.len()
                    && index >= validation_from + validation_jobs / 2
                    && !forecast.is_extrapolated
                {
                    let limit = trace.declared_by(&jobs[index]).requested_time().filter(|_| has_limits);
                    stale_shares.push(if limit.is_some_and(|limit| jobs[index].run > limit) {
                        PAST_LIMIT
                    } else {
                        share
                    });
                }
                scored.extend(validates.then_some((forecast, jobs[index].run)));
            });
        }
        scored.shuffle(random);
        let interval = calibrate(shares, if are_few { jobs.len() } else { validation_jobs });
        let stale = if trace.has_arrivals() { calibrate(stale_shares, validation_jobs.div_ceil(2)) } else { interval };
        let mut guard = Guard::new(&model.run_times);
        let (mut log_likelihood, mut advantage) = (0.0, 0.0);
        for (forecast, run) in &scored {
            log_likelihood += forecast.log_likelihood(log_seconds(*run), TOLERANCE) / scored.len() as f32;
            advantage += guard.judge(&guard.apply(forecast), *run) / scored.len() as f32;
        }
        Self {
            log_likelihood,
            interval,
            stale_interval: [stale[0].min(interval[0]), stale[1].max(interval[1])],
            advantage,
            sample: scored.iter().take(SAMPLE).map(|scored| scored.0).collect(),
        }
    }

    pub fn calibrate(self, model: &mut Model) {
        let description = &mut model.description;
        (description.interval, description.stale_interval) = (self.interval, self.stale_interval);
        (description.advantage, model.sample) = (self.advantage, self.sample);
    }
}

/// The shares of a raw forecast under which 10% and 90% of the jobs fell, trusted as far as their number allows.
fn calibrate(mut shares: Vec<f32>, jobs: usize) -> [f32; 2] {
    shares.sort_unstable_by(f32::total_cmp);
    let trust = jobs as f32 / (jobs as f32 + 100.0);
    // Where over a tenth lie past their limits, the lower end makes up for those that no upper end can hold.
    let past_limit = shares.iter().filter(|&&share| share == PAST_LIMIT).count() as f32 / shares.len().max(1) as f32;
    let below = (0.2 - past_limit).clamp(0.02, 0.1);
    [(0.1, below, 0.01, 0.3), (0.9, 0.9, 0.7, 0.99)].map(|(nominal, wanted, least, most)| {
        let found = shares.get((wanted * shares.len() as f32) as usize).map_or(nominal, |share| share.min(1.0));
        (nominal + trust * (found - nominal)).clamp(least, most)
    })
}
