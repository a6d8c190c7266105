//! What the network is asked during training, made by the same code that asks it in a replay.

use rand::RngExt;
use rand::seq::SliceRandom;
use rustc_hash::FxHashMap;
use turnaround_core::forecast::features::{FEATURES, FIXED_PARTS, Query, RECURRENT, STEP_INPUTS};
use turnaround_core::forecast::histogram::HISTOGRAMS;
use turnaround_core::forecast::history::{STATE, State};
use turnaround_core::forecast::memory::{EncodingCache, Memory, PendingJob};
use turnaround_core::forecast::neighbours::{Neighbours, Submissions};
use turnaround_core::forecast::network::{FeatureScaler, Network, widest};
use turnaround_core::forecast::repeats::{REPEATS, Repeats};
use turnaround_core::forecast::{Description, Distribution, Mixture, TOLERANCE, features, log_seconds};
use turnaround_core::random::Random;

use super::job_event::JobEvent;
use super::validation::Course;

/// About this many are kept, which bounds the memory.
const MOST_EXAMPLES: f64 = 300_000.0;
/// Of the forecasts that a scheduler asks for again, this share are examples. They are about two for each job.
const SHARE_OF_RENEWALS: f64 = 0.5;
/// Keep a surprise from costing an endless loss.
pub const LEAST_DENSITY: f32 = 1e-12;
pub const LEAST_CHANCE: f32 = 1e-6;
/// The step that stands for an empty history. Its state is zero.
pub const NO_STEP: u32 = 0;

#[derive(Clone)]
pub struct Example {
    pub query: Query,
    /// The latest step of each recurrent history.
    pub steps: [u32; RECURRENT.len()],
    pub log_run: f32,
    /// What the job had run for already. The forecast is judged given that it lasted so long.
    pub log_service: f32,
    /// Each fixed part's density at the run time.
    pub densities: [f32; FIXED_PARTS],
    /// Each fixed part's chance of outlasting the service.
    pub chances: [f32; FIXED_PARTS],
}

pub struct Step {
    pub input: [f32; STEP_INPUTS],
    /// The step before it in the same history.
    pub previous: u32,
}

pub struct Examples {
    pub training: Vec<Example>,
    pub validation: Vec<Example>,
    pub steps: Vec<Step>,
}

impl Examples {
    pub fn new(description: &Description, course: &Course, random: &mut Random) -> Self {
        let steps = vec![Step { input: [0.0; _], previous: NO_STEP }];
        let mut examples = Self { training: Vec::new(), validation: Vec::new(), steps };
        course.views.iter().for_each(|view| examples.add(view, description, course, random));
        examples.validation.shuffle(random);
        examples
    }

    fn add(&mut self, view: &[JobEvent], description: &Description, course: &Course, random: &mut Random) {
        let (jobs, config) = (course.jobs, &description.feature_config);
        let kept = (MOST_EXAMPLES / (course.views.len() * jobs.len()) as f64).min(1.0);
        let tells_progress = view.iter().any(|event| matches!(event, JobEvent::Pauses(..)));
        let (mut memory, mut cache) = (Memory::default(), EncodingCache::new(&course.trace.declared));
        let (mut submissions, mut unfinished, mut latest_steps) =
            (Submissions::default(), FxHashMap::default(), Vec::new());
        for &event in view {
            let index = event.job();
            let (pending, position, service) = unfinished.entry(index).or_insert_with(|| {
                let pending = cache.submit(&mut memory, jobs[index].known, config);
                latest_steps.resize(memory.histories.len(), NO_STEP);
                (pending, submissions.submit(&pending.encoded), 0)
            });
            let places = RECURRENT.map(|level| pending.encoded.histories[level] as usize);
            match event {
                JobEvent::Arrives(_) | JobEvent::IsForecastAgain(_) => {
                    if !random.random_bool(if event == JobEvent::Arrives(index) {
                        kept
                    } else {
                        kept * SHARE_OF_RENEWALS
                    }) {
                        continue;
                    }
                    let neighbours = if tells_progress { submissions.around(*position) } else { Neighbours::UNKNOWN };
                    let (steps, times) = (places.map(|place| latest_steps[place]), [*service, jobs[index].run]);
                    let part = if index < course.validation_from { &mut self.training } else { &mut self.validation };
                    part.push(Example::new(&memory, pending, &neighbours, description, steps, times.map(log_seconds)));
                }
                JobEvent::Pauses(_, so_far) => {
                    *service = so_far;
                    submissions.record(*position, so_far, false);
                }
                JobEvent::Finishes(_) => {
                    let log_run = log_seconds(jobs[index].run);
                    let inputs = features::steps(&memory, pending, log_run, description.scale);
                    for (place, input) in places.into_iter().zip(inputs).filter(|_| !config.omitted.recurrence) {
                        let previous = std::mem::replace(&mut latest_steps[place], self.steps.len() as u32);
                        self.steps.push(Step { input, previous });
                    }
                    submissions.record(*position, jobs[index].run, true);
                    memory.finish(pending, log_run, config);
                    unfinished.remove(&index);
                }
            }
        }
    }

    /// The validation examples that are worth the time to score.
    fn checked(&self) -> &[Example] {
        &self.validation[..self.validation.len().min(20_000)]
    }

    pub fn validation_loss(&self, network: &Network, states: &[State]) -> f32 {
        let loss = |example: &Example| -f64::from(example.log_density(network, states));
        (self.checked().iter().map(loss).sum::<f64>() / self.checked().len() as f64) as f32
    }

    /// A feature that never varied, or was never known, gets no say.
    pub fn scaler(&self) -> FeatureScaler {
        let mut scaler = FeatureScaler { least: [0.0; _], most: [0.0; _], mean: [0.0; _], factor: [0.0; _] };
        for index in 0..FEATURES {
            let (mut count, mut sum, mut squares, mut least, mut most) = (0.0, 0.0, 0.0, f32::MAX, f32::MIN);
            let stride = self.training.len() / 100_000 + 1;
            for value in self
                .training
                .iter()
                .step_by(stride)
                .map(|example| example.query.features[index])
                .filter(|value| !value.is_nan())
            {
                (count, sum, squares) = (count + 1.0, sum + f64::from(value), squares + f64::from(value).powi(2));
                (least, most) = (least.min(value), most.max(value));
            }
            if least < most {
                let deviation = (squares / count - (sum / count).powi(2)).max(0.0).sqrt() as f32;
                (scaler.least[index], scaler.most[index]) = (least, most);
                scaler.mean[index] = (sum / count) as f32;
                scaler.factor[index] = 1.0 / deviation.max((most - least) / 8.0).max(0.05);
            }
        }
        scaler
    }

    /// The state after every step, under these weights.
    pub fn states(&self, network: &Network) -> Vec<State> {
        let mut states = Vec::with_capacity(self.steps.len());
        states.push([0.0; STATE]);
        for step in &self.steps[1..] {
            states.push(network.step(&states[step.previous as usize], &step.input));
        }
        states
    }
}

impl Example {
    fn new(
        memory: &Memory,
        pending: &PendingJob,
        neighbours: &Neighbours,
        description: &Description,
        steps: [u32; RECURRENT.len()],
        [log_service, log_run]: [f32; 2],
    ) -> Self {
        let (job, config, scale) = (&pending.encoded, &description.feature_config, description.scale);
        let query = features::query(memory, pending, memory.size_curve(job), neighbours, scale, config);
        let (mut densities, mut chances) = ([0.0; _], [0.0; _]);
        for (part, repeated) in memory.repeatable(job, scale.centre).into_iter().enumerate() {
            let [before, after] = [-TOLERANCE, TOLERANCE].map(|offset| Repeats::chance(repeated, log_run + offset));
            (densities[part], chances[part]) =
                ((before - after) / (2.0 * TOLERANCE), Repeats::chance(repeated, log_service));
        }
        if let Some(back_off) = memory.back_off(job, config) {
            for level in 0..HISTOGRAMS {
                let alone = back_off.blend(std::array::from_fn(|other| f32::from(other == level)));
                (densities[REPEATS + level], chances[REPEATS + level]) =
                    (alone.read(log_run).1, alone.read(log_service).0);
            }
        }
        Self { query, steps, log_run, log_service, densities, chances }
    }

    pub fn log_density(&self, network: &Network, states: &[State]) -> f32 {
        let states = self.steps.map(|step| &states[step as usize]);
        let corrected = widest(
            #[inline(always)]
            || network.correct(&self.query, states),
        );
        let of_fixed = |values: &[f32]| corrected.fixed_weights.iter().zip(values).map(|(a, b)| a * b).sum::<f32>();
        let density = corrected.logistics.density(self.log_run) + of_fixed(&self.densities);
        let chance = Mixture::from(corrected.logistics).outlasts(self.log_service) + of_fixed(&self.chances);
        (density + LEAST_DENSITY).ln() - (chance + LEAST_CHANCE).ln()
    }
}
