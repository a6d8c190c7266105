//! What the network is asked during training, made by the same code that asks it in a replay.

use turnaround_core::engine::Job;
use turnaround_core::forecast::features::{FEATURES, Query, RECURRENT, STEP_INPUTS, Scale};
use turnaround_core::forecast::history::{STATE, State};
use turnaround_core::forecast::memory::{EncodingCache, FeatureConfig, Memory};
use turnaround_core::forecast::network::{FeatureScaler, Network};
use turnaround_core::forecast::{Mixture, features, log_seconds};

use super::views::JobEvent;
use crate::trace::Trace;

/// The step that stands for an empty history. Its state is zero.
pub const NO_STEP: u32 = 0;

#[derive(Clone)]
pub struct Example {
    pub query: Query,
    /// The latest step of each recurrent history.
    pub steps: [u32; RECURRENT.len()],
    pub log_run: f32,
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
    pub fn new(
        trace: &Trace,
        jobs: &[Job],
        validation_from: usize,
        views: &[Vec<JobEvent>],
        scale: Scale,
        feature_config: &FeatureConfig,
    ) -> Self {
        let steps = vec![Step { input: [0.0; _], previous: NO_STEP }];
        let mut examples = Self { training: Vec::new(), validation: Vec::new(), steps };
        for view in views {
            let (mut memory, mut cache) = (Memory::default(), EncodingCache::new(&trace.declared));
            let mut pending_jobs = vec![None; jobs.len()];
            let mut latest_steps = Vec::new();
            for &event in view {
                match event {
                    JobEvent::Arrives(index) => {
                        let pending =
                            pending_jobs[index].insert(cache.submit(&mut memory, jobs[index].known, feature_config));
                        latest_steps.resize(memory.histories.len(), NO_STEP);
                        let part =
                            if index < validation_from { &mut examples.training } else { &mut examples.validation };
                        part.push(Example {
                            query: features::query(&memory, pending, scale, feature_config),
                            steps: RECURRENT.map(|level| latest_steps[pending.encoded.histories[level] as usize]),
                            log_run: log_seconds(jobs[index].run),
                        });
                    }
                    JobEvent::Finishes(index) => {
                        let Some(pending) = pending_jobs[index].take() else { continue };
                        let log_run = log_seconds(jobs[index].run);
                        let inputs = features::steps(&memory, &pending, log_run, scale);
                        for (level, input) in
                            RECURRENT.into_iter().zip(inputs).filter(|_| !feature_config.omitted.recurrence)
                        {
                            let latest = &mut latest_steps[pending.encoded.histories[level] as usize];
                            let previous = std::mem::replace(latest, examples.steps.len() as u32);
                            examples.steps.push(Step { input, previous });
                        }
                        memory.finish(&pending, log_run);
                    }
                }
            }
        }
        examples
    }

    /// The validation examples that are worth the time to score.
    pub fn checked(&self) -> &[Example] {
        &self.validation[..self.validation.len().min(20_000)]
    }

    pub fn validation_loss(&self, network: &Network, states: &[State]) -> f32 {
        let loss = |example: &Example| -f64::from(example.forecast(network, states).log_density(example.log_run));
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
    pub fn forecast(&self, network: &Network, states: &[State]) -> Mixture {
        network.forecast(&self.query, self.steps.map(|step| &states[step as usize]))
    }
}
