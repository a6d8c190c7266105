//! The trained network, stepped one job at a time. `train` holds the same network in burn.

use ndarray::{Array1, Array2};

use super::distribution::Mixture;
use super::features::{FEATURES, Query, RECURRENT, STEP_INPUTS};
use super::history::{STATE, State};
use super::simd::{sigmoid, tanh, widest};

pub const HIDDEN: usize = 64;
/// The GRU's update, reset and new gates, side by side.
pub const GATES: usize = 3 * STATE;
pub const INPUTS: usize = FEATURES + RECURRENT.len() * STATE;

#[derive(Debug, Clone, PartialEq)]
pub struct Dense {
    /// `[inputs, outputs]`, in standard layout.
    pub weight: Array2<f32>,
    pub bias: Array1<f32>,
}

impl Dense {
    /// ndarray's own product spends longer setting up than these few rows take, so the sum is spelled out.
    #[inline(always)]
    fn apply<const OUTPUTS: usize>(&self, input: &[f32]) -> [f32; OUTPUTS] {
        let mut sums = [0.0; OUTPUTS];
        sums.copy_from_slice(self.bias.as_slice().unwrap_or_default());
        let rows = self.weight.as_slice().unwrap_or_default().as_chunks::<OUTPUTS>().0;
        // About half the inputs are zero, and skipping their rows keeps the others in the cache.
        for (values, rows) in input.chunks(32).zip(rows.chunks(32)) {
            let mut active = 0u32;
            for (place, &value) in values.iter().enumerate() {
                active |= u32::from(value != 0.0) << place;
            }
            while active != 0 {
                let place = active.trailing_zeros() as usize;
                let (value, row) = (values[place], &rows[place]);
                for output in 0..OUTPUTS {
                    sums[output] += value * row[output];
                }
                active &= active - 1;
            }
        }
        sums
    }
}

/// The name, inputs and outputs of each layer of [`Network::layers`].
pub const LAYERS: [(&str, usize, usize); 5] = [
    ("gru.input", STEP_INPUTS, GATES),
    ("gru.state", STATE, GATES),
    ("head.first", INPUTS, HIDDEN),
    ("head.second", HIDDEN, HIDDEN),
    ("head.output", HIDDEN, Mixture::PARAMETERS),
];

/// How one feature is standardised. It is held within what training saw, since the network knows nothing beyond.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct FeatureScaler {
    pub least: [f32; FEATURES],
    pub most: [f32; FEATURES],
    pub mean: [f32; FEATURES],
    pub factor: [f32; FEATURES],
}

impl FeatureScaler {
    /// An unknown feature counts as average.
    #[inline(always)]
    pub fn apply(&self, features: &[f32; FEATURES]) -> [f32; FEATURES] {
        let mut standard = [0.0; FEATURES];
        for (index, &value) in features.iter().enumerate() {
            let held = value.max(self.least[index]).min(self.most[index]);
            standard[index] = if value.is_nan() { 0.0 } else { (held - self.mean[index]) * self.factor[index] };
        }
        standard
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Network {
    pub layers: [Dense; LAYERS.len()],
    pub scaler: FeatureScaler,
}

impl Network {
    /// One GRU step.
    pub fn step(&self, state: &State, input: &[f32; STEP_INPUTS]) -> State {
        widest(
            #[inline(always)]
            || {
                let (x, h) = (self.layers[0].apply::<GATES>(input), self.layers[1].apply::<GATES>(state));
                let mut next = [0.0; STATE];
                for unit in 0..STATE {
                    let update = sigmoid(x[unit] + h[unit]);
                    let reset = sigmoid(x[STATE + unit] + h[STATE + unit]);
                    let new = tanh(x[2 * STATE + unit] + reset * h[2 * STATE + unit]);
                    next[unit] = (1.0 - update) * new + update * state[unit];
                }
                next
            },
        )
    }

    pub fn forecast(&self, query: &Query, states: [&State; RECURRENT.len()]) -> Mixture {
        widest(
            #[inline(always)]
            || {
                let mut input = [0.0; INPUTS];
                input[..FEATURES].copy_from_slice(&self.scaler.apply(&query.features));
                for (place, state) in input[FEATURES..].as_chunks_mut().0.iter_mut().zip(states) {
                    *place = *state;
                }
                let first = self.layers[2].apply::<HIDDEN>(&input).map(|sum| sum.max(0.0));
                let second = self.layers[3].apply::<HIDDEN>(&first).map(|sum| sum.max(0.0));
                let mut parameters = self.layers[4].apply(&second);
                for (parameter, guess) in parameters.iter_mut().zip(query.guess) {
                    *parameter += guess;
                }
                Mixture::from_parameters(&parameters)
            },
        )
    }
}
