//! Training the Elman networks of Maste, Ragha and Marathe's paper.

mod cholesky;
mod fit;
pub mod lesson;
mod marquardt;

pub use fit::{Course, Optimiser, fit};
pub use marquardt::least_squares;
