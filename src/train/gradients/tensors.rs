//! Between plain numbers and burn's tensors.

use burn::module::Param;
use burn::nn::Linear;
use burn::tensor::{Device, Tensor, TensorData};
use ndarray::s;
use turnaround_core::forecast::network::Dense;

pub fn tensor<const D: usize>(values: Vec<f32>, shape: [usize; D], device: &Device) -> Tensor<D> {
    Tensor::from_data(TensorData::new(values, shape), device)
}

pub fn values<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    tensor.into_data().iter().collect()
}

pub fn linear(layer: &Dense, outputs: std::ops::Range<usize>, device: &Device) -> Linear {
    let (weight, bias) = (layer.weight.slice(s![.., outputs.clone()]), layer.bias.slice(s![outputs]));
    Linear {
        weight: Param::from_tensor(tensor(weight.iter().copied().collect(), weight.dim().into(), device)),
        bias: Some(Param::from_tensor(tensor(bias.to_vec(), [bias.len()], device))),
    }
}
