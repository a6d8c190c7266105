//! The Elman network in burn, trained by Adam on all sequences at once.

use burn::module::Module;
use burn::nn::{GateController, Linear, Rnn, RnnConfig};
use burn::optim::{AdamConfig, GradientsParams};
use burn::tensor::{Device, Tensor};
use ndarray::{ArrayView1, ArrayView2, Axis, s};
use turnaround_core::forecast::Elman;
use turnaround_core::forecast::network::Dense;

use super::tensors::{linear, tensor, values};
use crate::train::sequence::Sequence;

const RATE: f64 = 0.005;

#[derive(Module, Debug)]
struct Learner {
    rnn: Rnn,
    output: Linear,
}

impl Learner {
    fn new(network: &Elman, device: &Device) -> Self {
        let ((hidden, output), inputs) = (network.layers(), network.inputs());
        let layer = |weight: ArrayView2<f64>, bias: ArrayView1<f64>| {
            linear(
                &Dense { weight: weight.mapv(|value| value as f32), bias: bias.mapv(|value| value as f32) },
                0..bias.len(),
                device,
            )
        };
        let bias = hidden.slice(s![-1, ..]);
        let gate = GateController {
            input_transform: Linear { bias: None, ..layer(hidden.slice(s![..inputs, ..]), bias) },
            hidden_transform: layer(hidden.slice(s![inputs..inputs + network.hidden, ..]), bias),
        };
        Self {
            rnn: Rnn { gate, ..RnnConfig::new(inputs, network.hidden, true).init(device) },
            output: layer(output.slice(s![..-1]).insert_axis(Axis(1)), output.slice(s![-1..])),
        }
    }

    fn weights(&self) -> impl Iterator<Item = f64> {
        let layers = [&self.rnn.gate.input_transform, &self.rnn.gate.hidden_transform, &self.output];
        let of_layer = |layer: &Linear| {
            [values(layer.weight.val()), layer.bias.iter().flat_map(|bias| values(bias.val())).collect()].concat()
        };
        layers.map(of_layer).into_iter().flatten().map(f64::from)
    }

    /// `sequences` are all of one shape.
    fn mean_squared_error(&self, network: &Elman, sequences: &[Sequence], device: &Device) -> Tensor<1> {
        let (steps, answers) = (sequences[0].inputs.len(), sequences[0].targets.len());
        let inputs = sequences.iter().flat_map(|sequence| &sequence.inputs).flat_map(|input| network.centred(input));
        let inputs =
            tensor(inputs.map(|value| value as f32).collect(), [sequences.len(), steps, network.inputs()], device);
        let targets = sequences.iter().flat_map(|sequence| &sequence.targets).map(|&target| target as f32).collect();
        let outputs = self.output.forward(self.rnn.forward(inputs, None).0.narrow(1, steps - answers, answers));
        (outputs - tensor(targets, [sequences.len(), answers, 1], device)).square().mean()
    }
}

/// Each call is one epoch.
pub fn adam_epochs<'a>(untrained: &Elman, sequences: &'a [Sequence]) -> impl FnMut(&mut Elman) + use<'a> {
    let device = Device::flex().autodiff();
    let (mut learner, mut optimiser) = (Learner::new(untrained, &device), AdamConfig::new().init());
    move |network| {
        let gradients = learner.mean_squared_error(network, sequences, &device).backward();
        learner = optimiser.step(RATE, learner.clone(), GradientsParams::from_grads(gradients, &learner));
        network.weights = learner.weights().collect();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::train::sequence::{echoes, mean_squared_error, untrained};

    #[test]
    fn the_replay_computes_what_burn_does() {
        let (sequences, device) = (echoes(10, 1), Device::flex());
        let mut network = untrained(&sequences, 4, 1);
        network.weights *= 5.0;
        let learner = Learner::new(&network, &device);
        let by_burn: f32 = learner.mean_squared_error(&network, &sequences, &device).into_scalar();
        assert!((f64::from(by_burn) - mean_squared_error(&network, &sequences)).abs() < 1e-5);
        assert!(learner.weights().zip(&network.weights).all(|(theirs, ours)| (theirs - ours).abs() < 1e-6));
    }
}
