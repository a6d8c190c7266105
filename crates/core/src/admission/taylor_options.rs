//! The options of Taylor's policies. A policy's own win over the flags of the same names.

use super::learning::Weights;
use super::taylor::Valuation;
use crate::error::Result;
use crate::options::{Options, not_negative, up_to};

const MOST_JOBS: usize = 10_000_000;

/// What is `None` was not given.
#[derive(Debug, Clone, Copy, Default)]
pub struct TaylorOptions {
    pub weights: Option<Weights>,
    pub value: Option<Valuation>,
    pub window: Option<usize>,
    pub step: Option<f64>,
    pub theta: Option<f64>,
    pub group: Option<usize>,
}

impl TaylorOptions {
    pub const TUNED_KEYS: &[&str] = &["window"];
    pub const FIXED_KEYS: &[&str] = &["weights", "value", "window"];
    pub const ADAPTIVE_KEYS: &[&str] = &["weights", "value", "window", "step", "theta", "group"];

    pub fn parse(options: &Options, keys: &[&str]) -> Result<Self> {
        options.allow_only(keys)?;
        let parsed = Self {
            weights: options.get("weights", parse_weights)?,
            value: options.get("value", Valuation::parse)?,
            step: options.get("step", not_negative)?,
            theta: options.get("theta", not_negative)?,
            group: options.get("group", |text| up_to(MOST_JOBS, text))?,
            window: options.get("window", |text| up_to(MOST_JOBS, text))?,
        };
        parsed.checked().map_err(|cause| options.mistake(cause))
    }

    pub fn checked(self) -> Result<Self, String> {
        let counts = |count: Option<usize>| count.is_none_or(|count| (1..=MOST_JOBS).contains(&count));
        let rules = [
            (self.weights.is_none_or(|weights| shares(weights).is_some()), "weights are not negative, and not all 0"),
            (self.step.is_none_or(|step| (0.0..=1.0).contains(&step)), "the step is 0 to 1"),
            (self.theta.is_none_or(|theta| theta > 0.0 && theta < 1.0), "theta is above 0 and below 1"),
            (counts(self.group) && counts(self.window), "a group and a window have 1 to 10 million jobs"),
        ];
        rules.into_iter().find(|rule| !rule.0).map_or(Ok(self), |(_, rule)| Err(format!("out of range: {rule}")))
    }

    /// These where they are given, and `others` elsewhere.
    pub fn or(self, others: Self) -> Self {
        Self {
            weights: self.weights.or(others.weights),
            value: self.value.or(others.value),
            window: self.window.or(others.window),
            step: self.step.or(others.step),
            theta: self.theta.or(others.theta),
            group: self.group.or(others.group),
        }
    }
}

pub fn parse_weights(text: &str) -> Result<Weights, String> {
    let weights = text.split('/').map(not_negative).collect::<Result<Vec<f64>, String>>()?;
    weights.try_into().map_err(|_| "give three weights, as in 1/1/1".to_owned())
}

/// The same proportions, summing to 1.
pub fn shares<const N: usize>(weights: [f64; N]) -> Option<[f64; N]> {
    let sum: f64 = weights.iter().sum();
    (sum > 0.0 && sum.is_finite() && weights.iter().all(|&weight| weight >= 0.0))
        .then(|| weights.map(|weight| weight / sum))
}
