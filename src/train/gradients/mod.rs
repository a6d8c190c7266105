//! Gradient descent. All use of burn is here, behind the `train` feature.

mod descent;
mod elman_adam;
mod gru;
mod tensors;

pub use descent::descend;
pub use elman_adam::adam_epochs;
