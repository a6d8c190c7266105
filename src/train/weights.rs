//! The GRU's weights: where they start, and fitting them if this build can.

use indicatif::ProgressBar;
use ndarray::{Array1, Array2};
use rand::RngExt;
use turnaround_core::forecast::Description;
use turnaround_core::forecast::network::{Dense, FeatureScaler, LAYERS, Network};
use turnaround_core::random::Random;

use super::examples::Examples;
use super::validation::Course;

/// Whether this build has burn.
pub const CAN_FIT_WEIGHTS: bool = cfg!(feature = "train");
pub const HOW_TO_GET_TRAINING: &str =
    "this build cannot train the network; install turnaround again without --no-default-features";

pub struct Weights {
    /// They have not learned from the validation jobs, so those can calibrate them.
    pub validated: Network,
    /// What the model keeps.
    pub latest: Network,
    /// On the validation jobs, before training and after each round.
    pub losses: Vec<f32>,
}

#[cfg_attr(not(feature = "train"), expect(unused_variables))]
pub fn fit_weights(description: &Description, course: &Course, mut random: Random, progress: &ProgressBar) -> Weights {
    let examples = Examples::new(description, course, &mut random);
    let start = untrained(examples.scaler(), &mut random);
    #[cfg(feature = "train")]
    let (validated, losses, latest) = super::gradients::descend(
        &examples,
        course.validation_from,
        start,
        course.trace.has_arrivals(),
        random,
        progress,
    );
    #[cfg(not(feature = "train"))]
    let (validated, losses, latest) =
        (start.clone(), vec![examples.validation_loss(&start, &examples.states(&start))], start);
    Weights { validated, latest, losses }
}

/// The output layer starts at zero, so the untrained network forecasts the first guess.
pub fn untrained(scaler: FeatureScaler, random: &mut Random) -> Network {
    let layers = LAYERS.map(|(name, inputs, outputs)| {
        let reach = if name == "head.output" { 0.0 } else { (3.0 / inputs as f32).sqrt() };
        let weight = Array2::from_shape_simple_fn((inputs, outputs), || reach * random.random_range(-1.0..1.0f32));
        Dense { weight, bias: Array1::zeros(outputs) }
    });
    Network { layers, scaler }
}
