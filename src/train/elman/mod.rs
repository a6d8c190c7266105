//! Training the Elman networks of Maste, Ragha and Marathe's paper.

mod cholesky;
mod fit;
mod marquardt;

pub use fit::{ElmanOptions, Optimiser, fit};
pub use marquardt::least_squares;
