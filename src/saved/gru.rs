//! The recurrent network in a model's file.

use ndarray::{Array1, Array2, Axis};
use safetensors::Dtype;
use turnaround_core::forecast::Logistics;
use turnaround_core::forecast::features::{FEATURES, OF_FORMAT_2};
use turnaround_core::forecast::network::{Dense, FeatureScaler, LAYERS, Network};

use super::container::{Container, damaged};

/// The name of the feature scaler's tensor.
const SCALER: &str = "standards";

/// The features that a file has. Format 1 lacks the last ones, and the outputs for the fixed parts, which is as if those weights were zero.
fn features_in(file: &Container) -> usize {
    if file.format == 1 { FEATURES - OF_FORMAT_2 } else { FEATURES }
}

/// The inputs and the outputs of a layer that a file has.
fn stored_part(file: &Container, name: &str, inputs: usize, outputs: usize) -> (Vec<usize>, usize) {
    let lacking = if name == "head.first" { features_in(file)..FEATURES } else { 0..0 };
    let outputs = if file.format == 1 && name == "head.output" { Logistics::PARAMETERS } else { outputs };
    ((0..inputs).filter(|input| !lacking.contains(input)).collect(), outputs)
}

pub fn is_in(file: &Container) -> bool {
    file.has(SCALER)
}

pub fn store(network: &Network, file: &mut Container) {
    for ((name, inputs, outputs), layer) in LAYERS.into_iter().zip(&network.layers) {
        let (rows, width) = stored_part(file, name, inputs, outputs);
        let weights =
            Vec::from_iter(rows.iter().flat_map(|&row| layer.weight.row(row).into_iter().take(width).copied()));
        file.put(&format!("{name}.weight"), Dtype::F32, width, &weights);
        file.put(&format!("{name}.bias"), Dtype::F32, width, &layer.bias.to_vec()[..width]);
    }
    let (FeatureScaler { least, most, mean, factor }, features) = (&network.scaler, features_in(file));
    file.put(SCALER, Dtype::F32, features, &[least, most, mean, factor].map(|row| &row[..features]).concat());
}

pub fn restore(file: &Container) -> Result<Network, String> {
    let layer = |(name, inputs, outputs): (&str, usize, usize)| {
        let (rows, width) = stored_part(file, name, inputs, outputs);
        let (weights, mut bias) = (file.get::<f32>(&format!("{name}.weight"))?, file.get(&format!("{name}.bias"))?);
        if weights.len() != rows.len() * width || bias.len() != width {
            return Err(damaged(name));
        }
        let mut weight = Array2::zeros((inputs, outputs));
        for (&row, stored) in rows.iter().zip(weights.chunks(width)) {
            weight.index_axis_mut(Axis(0), row).iter_mut().zip(stored).for_each(|(weight, stored)| *weight = *stored);
        }
        bias.resize(outputs, 0.0);
        Ok(Dense { weight, bias: Array1::from_vec(bias) })
    };
    let layers = LAYERS.into_iter().map(layer).collect::<Result<Vec<_>, String>>()?;
    let (stored, features) = (file.get::<f32>(SCALER)?, features_in(file));
    if stored.len() != 4 * features {
        return Err(damaged(SCALER));
    }
    let [least, most, mean, factor] = std::array::from_fn(|row| {
        std::array::from_fn(|feature| if feature < features { stored[row * features + feature] } else { 0.0 })
    });
    let layers = layers.try_into().map_err(|_| damaged("layers"))?;
    Ok(Network { layers, scaler: FeatureScaler { least, most, mean, factor } })
}
