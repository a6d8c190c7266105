//! The network in burn.

use burn::module::Module;
use burn::nn::gru::{Gru, GruConfig};
use burn::nn::{GateController, Linear};
use burn::tensor::activation::{log_softmax, relu, sigmoid};
use burn::tensor::{Device, Tensor};
use ndarray::{Array1, Array2, Axis, concatenate};
use turnaround_core::forecast::features::{FEATURES, FIXED_PARTS, RECURRENT, STEP_INPUTS};
use turnaround_core::forecast::history::{STATE, State};
use turnaround_core::forecast::network::{Dense, Network, OUTPUTS};
use turnaround_core::forecast::{COMPONENTS, Logistics};

use super::tensors::{linear, tensor, values};
use crate::train::examples::{Example, Examples, LEAST_CHANCE, LEAST_DENSITY, NO_STEP};

/// Gradients flow back through this many of a history's latest steps, from the state that the whole history led to.
/// That lets a batch hold unrelated jobs, and a job have several histories.
const UNROLLED: usize = 2;

#[derive(Module, Debug)]
pub struct Learner {
    gru: Gru,
    first: Linear,
    second: Linear,
    output: Linear,
}

/// Several layers over the same input, side by side.
fn dense(layers: &[&Linear]) -> Dense {
    let mut weight = Array2::zeros((layers[0].weight.val().dims()[0], 0));
    let mut bias = Vec::new();
    for layer in layers {
        let (numbers, [inputs, outputs]) = (values(layer.weight.val()), layer.weight.val().dims());
        let part = Array2::from_shape_fn((inputs, outputs), |(input, output)| numbers[input * outputs + output]);
        weight = concatenate![Axis(1), weight, part];
        bias.extend(layer.bias.iter().flat_map(|bias| values(bias.val())));
    }
    Dense { weight: weight.as_standard_layout().into_owned(), bias: Array1::from_vec(bias) }
}

impl Learner {
    pub fn new(network: &Network, device: &Device) -> Self {
        let [from_input, from_state, first, second, output] = &network.layers;
        let [update_gate, reset_gate, new_gate] = [0, STATE, 2 * STATE].map(|start| GateController {
            input_transform: linear(from_input, start..start + STATE, device),
            hidden_transform: linear(from_state, start..start + STATE, device),
        });
        let gru = Gru { update_gate, reset_gate, new_gate, ..GruConfig::new(STEP_INPUTS, STATE, true).init(device) };
        let [first, second, output] = [first, second, output].map(|layer| linear(layer, 0..layer.bias.len(), device));
        Self { gru, first, second, output }
    }

    pub fn layers(&self) -> [Dense; 5] {
        let gates = [&self.gru.update_gate, &self.gru.reset_gate, &self.gru.new_gate];
        [
            dense(&gates.map(|gate| &gate.input_transform)),
            dense(&gates.map(|gate| &gate.hidden_transform)),
            dense(&[&self.first]),
            dense(&[&self.second]),
            dense(&[&self.output]),
        ]
    }

    /// `[batch, histories × state]`
    fn recurrent_states(
        &self,
        batch: &[&Example],
        examples: &Examples,
        states: &[State],
        device: &Device,
    ) -> Tensor<2> {
        let mut steps: Vec<u32> = batch.iter().flat_map(|example| example.steps).collect();
        let rows = steps.len();
        let mut unrolled = Vec::new();
        for _ in 0..UNROLLED {
            let inputs = steps.iter().flat_map(|&step| examples.steps[step as usize].input).collect();
            let happened = steps.iter().flat_map(|&step| [f32::from(u8::from(step != NO_STEP)); STATE]).collect();
            unrolled.push((tensor(inputs, [rows, 1, STEP_INPUTS], device), tensor(happened, [rows, STATE], device)));
            steps.iter_mut().for_each(|step| *step = examples.steps[*step as usize].previous);
        }
        let mut state = tensor(steps.iter().flat_map(|&step| states[step as usize]).collect(), [rows, STATE], device);
        for (inputs, happened) in unrolled.into_iter().rev() {
            state = self.gru.forward(inputs, Some(state)).reshape([rows, STATE]) * happened;
        }
        state.reshape([batch.len(), RECURRENT.len() * STATE])
    }

    /// The mean negative log density of the batch's log run times, given each job's service. `features` are the standardised ones.
    pub fn loss(
        &self,
        batch: &[&Example],
        features: Vec<[f32; FEATURES]>,
        examples: &Examples,
        states: &[State],
        device: &Device,
    ) -> Tensor<1> {
        let features = tensor(features.into_flattened(), [batch.len(), FEATURES], device);
        let input = Tensor::cat(vec![features, self.recurrent_states(batch, examples, states, device)], 1);
        let hidden = relu(self.second.forward(relu(self.first.forward(input))));
        let outputs = self.output.forward(hidden) + gather(batch, first_guess, device);
        let [logits, centres, log_scales] =
            [0, 1, 2].map(|third| outputs.clone().narrow(1, third * COMPONENTS, COMPONENTS));
        let logits = Tensor::cat(vec![logits, outputs.narrow(1, Logistics::PARAMETERS, FIXED_PARTS)], 1);
        let weights = log_softmax(logits, 1).exp();
        let mixed = |of_logistics: Tensor<2>, of_fixed: Tensor<2>| {
            (weights.clone() * Tensor::cat(vec![of_logistics, of_fixed], 1)).sum_dim(1)
        };

        let truth = gather(batch, |example| [example.log_run; COMPONENTS], device);
        let scales = log_scales.clamp_max(Logistics::MOST_LOG_SCALE).exp().add_scalar(Logistics::LEAST_SCALE);
        let tail = ((truth - centres.clone()) / scales.clone()).abs().clamp_max(40.0).neg().exp();
        let spread = tail.clone().add_scalar(1.0);
        let densities = tail / (spread.clone() * spread * scales.clone());
        let density = mixed(densities, gather(batch, |example| example.densities, device));
        let service = gather(batch, |example| [example.log_service; COMPONENTS], device);
        let chances = sigmoid(((centres - service) / scales).clamp(-30.0, 30.0));
        let chance = mixed(chances, gather(batch, |example| example.chances, device));
        (chance.add_scalar(LEAST_CHANCE).log() - density.add_scalar(LEAST_DENSITY).log()).mean()
    }
}

/// A row for each example.
fn gather<const N: usize>(batch: &[&Example], row: impl Fn(&Example) -> [f32; N], device: &Device) -> Tensor<2> {
    tensor(Vec::from_iter(batch.iter().map(|example| row(example))).into_flattened(), [batch.len(), N], device)
}

/// What the network's outputs are added to.
fn first_guess(example: &Example) -> [f32; OUTPUTS] {
    let mut outputs = [0.0; OUTPUTS];
    let log_odds = example.query.odds.map(|odds| odds.max(1e-15).ln());
    outputs.iter_mut().zip(example.query.guess.iter().chain(&log_odds)).for_each(|(output, guess)| *output = *guess);
    outputs
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use turnaround_core::forecast::features::Query;
    use turnaround_core::forecast::network::FeatureScaler;
    use turnaround_core::random::Random;

    use super::*;
    use crate::train::examples::Step;

    #[test]
    fn the_replay_computes_what_burn_does() {
        let mut random = Random::seed_from_u64(1);
        let scaler = FeatureScaler { least: [-2.0; _], most: [2.0; _], mean: [0.1; _], factor: [0.5; _] };
        let mut network = crate::train::weights::untrained(scaler, &mut random);
        let mut number = || random.random_range(-1.0..1.0f32);
        for layer in &mut network.layers {
            layer.weight.mapv_inplace(|weight| weight + 0.1 * number());
            layer.bias.mapv_inplace(|_| 0.3 * number());
        }
        let steps: Vec<Step> = (0..30u32)
            .map(|step| Step { input: std::array::from_fn(|_| 2.0 * number()), previous: step.saturating_sub(1) })
            .collect();
        let example = |steps| {
            let [odds, densities, chances] = [(); 3].map(|()| std::array::from_fn(|_| number().abs()));
            let (features, guess) = (std::array::from_fn(|_| 3.0 * number()), std::array::from_fn(|_| number()));
            Example {
                query: Query { features, guess, odds },
                steps,
                log_run: number(),
                log_service: number() - 1.0,
                densities,
                chances,
            }
        };
        let examples = Examples {
            training: [[0, 0], [1, 0], [29, 2], [7, 20]].map(example).into(),
            validation: Vec::new(),
            steps,
        };
        let (device, states) = (Device::flex(), examples.states(&network));
        let learner = Learner::new(&network, &device);
        assert_eq!(learner.layers(), network.layers);

        let sequence = examples.steps[1..].iter().flat_map(|step| step.input).collect();
        let by_burn = values(learner.gru.forward(tensor(sequence, [1, 29, STEP_INPUTS], &device), None));
        for (ours, theirs) in states[1..].as_flattened().iter().zip(by_burn) {
            assert!((ours - theirs).abs() < 1e-5, "{ours} is not {theirs}");
        }
        for example in &examples.training {
            let loss: f32 = learner
                .loss(&[example], vec![scaler.apply(&example.query.features)], &examples, &states, &device)
                .into_scalar();
            assert!((loss + example.log_density(&network, &states)).abs() < 1e-4);
        }
    }
}
