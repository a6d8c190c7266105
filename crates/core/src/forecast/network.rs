//! The trained network, stepped one job at a time. `train` holds the same network in burn.

use ndarray::{Array1, Array2};

use super::features::{FEATURES, FIXED_PARTS, Query, RECURRENT, STEP_INPUTS};
use super::histogram::BackOff;
use super::history::{STATE, State};
use super::mixture::{COMPONENTS, Logistics, Mixture};
use super::repeats::{REPEATS, Repeats};
pub use super::simd::widest;
use super::simd::{exp, sigmoid, tanh};

pub const HIDDEN: usize = 64;
/// The GRU's update, reset and new gates, side by side.
pub const GATES: usize = 3 * STATE;
pub const INPUTS: usize = FEATURES + RECURRENT.len() * STATE;
/// Corrections to the logistic components, then to the log odds of the fixed parts.
pub const OUTPUTS: usize = Logistics::PARAMETERS + FIXED_PARTS;

#[derive(Debug, Clone, PartialEq)]
pub struct Dense {
    /// `[inputs, outputs]`, in standard layout.
    pub weight: Array2<f32>,
    pub bias: Array1<f32>,
}

impl Dense {
    /// ndarray's own product spends longer setting up than these few rows take, so the sum is spelled out.
    #[inline(always)]
    fn apply<const WIDTH: usize>(&self, input: &[f32]) -> [f32; WIDTH] {
        let mut sums = [0.0; WIDTH];
        sums.copy_from_slice(self.bias.as_slice().unwrap_or_default());
        let rows = self.weight.as_slice().unwrap_or_default().as_chunks::<WIDTH>().0;
        // About half the inputs are zero, and skipping their rows keeps the others in the cache.
        for (values, rows) in input.chunks(32).zip(rows.chunks(32)) {
            let mut active = 0u32;
            for (place, &value) in values.iter().enumerate() {
                active |= u32::from(value != 0.0) << place;
            }
            while active != 0 {
                let place = active.trailing_zeros() as usize;
                let (value, row) = (values[place], &rows[place]);
                for output in 0..WIDTH {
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
    ("head.output", HIDDEN, OUTPUTS),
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

    /// Call it within [`widest`].
    #[inline(always)]
    pub fn correct(&self, query: &Query, states: [&State; RECURRENT.len()]) -> Corrected {
        let mut input = [0.0; INPUTS];
        input[..FEATURES].copy_from_slice(&self.scaler.apply(&query.features));
        for (place, state) in input[FEATURES..].as_chunks_mut().0.iter_mut().zip(states) {
            *place = *state;
        }
        let mut first = self.layers[2].apply::<HIDDEN>(&input);
        first.iter_mut().for_each(|sum| *sum = sum.max(0.0));
        let mut second = self.layers[3].apply::<HIDDEN>(&first);
        second.iter_mut().for_each(|sum| *sum = sum.max(0.0));
        let mut outputs = self.layers[4].apply::<OUTPUTS>(&second);
        for (output, guess) in outputs.iter_mut().zip(&query.guess) {
            *output += guess;
        }
        Corrected::new(&outputs, &query.odds)
    }
}

/// A first guess with the network's corrections. The weights add up to 1.
pub struct Corrected {
    pub logistics: Logistics,
    pub fixed_weights: [f32; FIXED_PARTS],
}

impl Corrected {
    #[inline(always)]
    fn new(outputs: &[f32; OUTPUTS], first_odds: &[f32; FIXED_PARTS]) -> Self {
        let ([logits, centres, log_scales, ..], []) = outputs.as_chunks::<COMPONENTS>() else { unreachable!() };
        let top = logits.iter().copied().fold(f32::MIN, f32::max);
        let mut powers = [0.0; OUTPUTS];
        for (power, output) in powers.iter_mut().zip(outputs) {
            *power = output - top;
        }
        for (power, log_scale) in powers[2 * COMPONENTS..].iter_mut().zip(log_scales) {
            *power = log_scale.min(Logistics::MOST_LOG_SCALE);
        }
        powers.iter_mut().for_each(|power| *power = exp(*power));
        let ([mut weights, _, mut scales], mut fixed_weights): ([[f32; COMPONENTS]; 3], _) =
            ([0, 1, 2].map(|third| powers.as_chunks().0[third]), *first_odds);
        scales.iter_mut().for_each(|scale| *scale += Logistics::LEAST_SCALE);
        fixed_weights.iter_mut().zip(&powers[Logistics::PARAMETERS..]).for_each(|(odds, factor)| *odds *= factor);
        let of_fixed = fixed_weights.as_chunks::<COMPONENTS>().0.iter().map(|odds| odds.iter().sum::<f32>());
        let total = weights.iter().sum::<f32>() + of_fixed.sum::<f32>();
        weights.iter_mut().for_each(|odds| *odds /= total);
        fixed_weights.iter_mut().for_each(|odds| *odds /= total);
        Self { logistics: Logistics { weights, centres: *centres, scales }, fixed_weights }
    }

    /// `uncorrected` is the share that stays with the histogram's own forecast.
    #[inline(always)]
    pub fn mixture(mut self, back_off: &BackOff, log_times: [f32; REPEATS], uncorrected: f32) -> Mixture {
        self.logistics.weights.iter_mut().for_each(|weight| *weight *= 1.0 - uncorrected);
        self.fixed_weights.iter_mut().for_each(|weight| *weight *= 1.0 - uncorrected);
        let (mut repeats, mut of_histograms) = (Repeats { weights: [0.0; _], log_times }, back_off.weights());
        repeats.weights.copy_from_slice(&self.fixed_weights[..REPEATS]);
        for (weight, corrected) in of_histograms.iter_mut().zip(&self.fixed_weights[REPEATS..]) {
            *weight = uncorrected * *weight + corrected;
        }
        Mixture { binned: Some(back_off.blend(of_histograms)), repeats: Some(repeats), ..self.logistics.into() }
    }
}
