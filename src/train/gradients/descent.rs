//! Adam with early stopping. What is validated and kept is a running average of the weights, which is steadier.

use burn::optim::{AdamWConfig, GradientsParams};
use burn::tensor::Device;
use indicatif::ProgressBar;
use rand::RngExt;
use turnaround_core::forecast::history::State;
use turnaround_core::forecast::network::Network;
use turnaround_core::random::Random;

use super::gru::Learner;
use crate::train::examples::{Example, Examples};

const MOST_ROUNDS: usize = 20;
/// Training stops after this many rounds without a better validation loss.
const PATIENCE: usize = 4;
const RATE: f64 = 0.004;
const AVERAGE_EVERY: usize = 4;
const CATCH_UP_ROUNDS: usize = 3;
/// A standardised feature is moved by up to this much, so that the network cannot tell single users by their numbers.
const NOISE: f32 = 0.35;

struct Descent<'a> {
    examples: &'a Examples,
    batch_size: usize,
    steps_per_round: usize,
    random: Random,
    average: Network,
    states: Vec<State>,
}

type Step<'a> = dyn FnMut(f64, &[&Example], &[State], &mut Random) -> Learner + 'a;

/// The best weights on the validation jobs, the validation losses, and the weights after any catching up.
pub fn descend(
    examples: &Examples,
    jobs: usize,
    start: Network,
    catches_up: bool,
    random: Random,
    progress: &ProgressBar,
) -> (Network, Vec<f32>, Network) {
    let mut descent = Descent::new(examples, jobs, start, random);
    let (best, losses) = descent.until_validation_stalls(progress);
    let has_learned = losses.iter().any(|&loss| loss < losses[0]);
    let latest = if catches_up && has_learned { descent.catch_up(best.clone()) } else { best.clone() };
    (best, losses, latest)
}

impl<'a> Descent<'a> {
    fn new(examples: &'a Examples, jobs: usize, untrained: Network, random: Random) -> Self {
        let batch_size = (jobs / 16).clamp(32, 256);
        let steps_per_round = (jobs * 3 / 2 / batch_size).clamp(24, 240);
        Self { examples, batch_size, steps_per_round, random, states: examples.states(&untrained), average: untrained }
    }

    /// Takes a rate and a batch, and gives the weights after one step, starting from the average as it is now.
    fn stepper(&self) -> Box<Step<'a>> {
        let (examples, scaler, device) = (self.examples, self.average.scaler, Device::flex().autodiff());
        let mut learner = Learner::new(&self.average, &device);
        let mut optimiser = AdamWConfig::new().with_weight_decay(0.3).init();
        Box::new(move |rate, batch, states, random| {
            let mut features = Vec::from_iter(batch.iter().map(|example| scaler.apply(&example.query.features)));
            for known in features.as_flattened_mut().iter_mut().filter(|feature| **feature != 0.0) {
                *known += random.random_range(-NOISE..NOISE);
            }
            let gradients = learner.loss(batch, features, examples, states, &device).backward();
            learner = optimiser.step(rate, learner.clone(), GradientsParams::from_grads(gradients, &learner));
            learner.clone()
        })
    }

    /// False when the weights have left the finite numbers.
    fn round(&mut self, step: &mut Step, rate: f64, validation_share: f64) -> bool {
        let share = (2.0 * AVERAGE_EVERY as f32 / self.steps_per_round as f32).max(0.06);
        for number in 1..=self.steps_per_round {
            let draw = |_| {
                let part = if self.random.random_bool(validation_share) {
                    &self.examples.validation
                } else {
                    &self.examples.training
                };
                &part[self.random.random_range(0..part.len())]
            };
            let batch = Vec::from_iter((0..self.batch_size).map(draw));
            let learner = step(rate, &batch, &self.states, &mut self.random);
            if number % AVERAGE_EVERY == 0 {
                for (mean, latest) in self.average.layers.iter_mut().zip(learner.layers()) {
                    mean.weight.zip_mut_with(&latest.weight, |mean, latest| *mean += share * (latest - *mean));
                    mean.bias.zip_mut_with(&latest.bias, |mean, latest| *mean += share * (latest - *mean));
                }
            }
        }
        self.states = self.examples.states(&self.average);
        self.average.layers.iter().all(|layer| layer.weight.iter().chain(&layer.bias).all(|weight| weight.is_finite()))
    }

    /// The best weights, and the validation loss before training and after each round.
    fn until_validation_stalls(&mut self, progress: &ProgressBar) -> (Network, Vec<f32>) {
        let mut step = self.stepper();
        let mut losses = vec![self.examples.validation_loss(&self.average, &self.states)];
        let (mut best, mut best_round) = (self.average.clone(), 0);
        progress.reset();
        progress.set_length(MOST_ROUNDS as u64);
        for round in 1..=MOST_ROUNDS {
            let rate = RATE * (1.0 - 0.8 * round as f64 / MOST_ROUNDS as f64);
            if round - best_round > PATIENCE || !self.round(&mut step, rate, 0.0) {
                break;
            }
            losses.push(self.examples.validation_loss(&self.average, &self.states));
            if losses[round] < losses[best_round] {
                (best, best_round) = (self.average.clone(), round);
            }
            progress.set_message(format!("validation loss {:.3}", losses[best_round]));
            progress.inc(1);
        }
        (best, losses)
    }

    /// The validation jobs are the latest, and so the most like those to come. A few gentle rounds learn from them too.
    fn catch_up(mut self, best: Network) -> Network {
        (self.states, self.average) = (self.examples.states(&best), best.clone());
        let mut step = self.stepper();
        if (0..CATCH_UP_ROUNDS).all(|_| self.round(&mut step, RATE / 4.0, 0.4)) { self.average } else { best }
    }
}
