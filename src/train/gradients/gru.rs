//! The network in burn.

use burn::module::Module;
use burn::nn::gru::{Gru, GruConfig};
use burn::nn::{GateController, Linear};
use burn::tensor::activation::{log_softmax, relu};
use burn::tensor::{Device, Tensor};
use ndarray::{Array1, Array2, Axis, concatenate};
use turnaround_core::forecast::Mixture;
use turnaround_core::forecast::features::{FEATURES, RECURRENT, STEP_INPUTS};
use turnaround_core::forecast::history::{STATE, State};
use turnaround_core::forecast::network::{Dense, FeatureScaler, Network};

use super::tensors::{linear, tensor, values};
use crate::train::examples::{Example, Examples, NO_STEP};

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

    /// The mean negative log density of the batch's log run times.
    pub fn loss(
        &self,
        batch: &[&Example],
        examples: &Examples,
        states: &[State],
        scaler: &FeatureScaler,
        device: &Device,
    ) -> Tensor<1> {
        let (rows, parts) = (batch.len(), Mixture::PARAMETERS / 3);
        let features = batch.iter().flat_map(|example| scaler.apply(&example.query.features)).collect();
        let guess = batch.iter().flat_map(|example| example.query.guess).collect();
        let truth = batch.iter().flat_map(|example| std::iter::repeat_n(example.log_run, parts)).collect();

        let input =
            vec![tensor(features, [rows, FEATURES], device), self.recurrent_states(batch, examples, states, device)];
        let hidden = relu(self.second.forward(relu(self.first.forward(Tensor::cat(input, 1)))));
        let parameters = self.output.forward(hidden) + tensor(guess, [rows, Mixture::PARAMETERS], device);
        let [logits, centres, log_scales] = [0, 1, 2].map(|third| parameters.clone().narrow(1, third * parts, parts));

        let scales = log_scales.clamp_max(Mixture::MOST_LOG_SCALE).exp().add_scalar(Mixture::LEAST_SCALE);
        let tail =
            ((tensor(truth, [rows, parts], device) - centres) / scales.clone()).abs().clamp_max(40.0).neg().exp();
        let spread = tail.clone().add_scalar(1.0);
        let densities = log_softmax(logits, 1).exp() * tail / (spread.clone() * spread * scales);
        densities.sum_dim(1).add_scalar(1e-12).log().mean().neg()
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use turnaround_core::forecast::features::Query;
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
            let query =
                Query { features: std::array::from_fn(|_| 3.0 * number()), guess: std::array::from_fn(|_| number()) };
            Example { query, steps, log_run: number() }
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
            let loss: f32 = learner.loss(&[example], &examples, &states, &scaler, &device).into_scalar();
            assert!((loss + example.forecast(&network, &states).log_density(example.log_run)).abs() < 1e-4);
        }
    }
}
