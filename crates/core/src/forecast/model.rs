//! A predictor: its network if it has one, its memory of the training jobs, and what those jobs were.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::distribution::{NOMINAL_INTERVAL, Quantiles};
use super::features::Scale;
use super::memory::{FeatureConfig, Memory};
use super::mixture::Mixture;
use super::network::Network;
use super::sets::SetNetworks;
use crate::job::Declared;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Description {
    /// The name of the trace, without its folder.
    pub trace: String,
    pub trained_on: usize,
    pub seed: u64,
    /// Its key is fixed by format 1.
    #[serde(rename = "lens")]
    pub feature_config: FeatureConfig,
    pub scale: Scale,
    pub declares: Declares,
    /// The shares of the raw forecast that held 10% and 90% of the validation jobs.
    pub interval: [f32; 2],
    /// The same for forecasts made long after the last job finished, as `predict`'s are.
    pub stale_interval: [f32; 2],
    /// Where the guard starts: the mean advantage on the validation jobs.
    pub advantage: f32,
    /// Mean negative log density of the validation jobs' log run times, before training and after each round.
    pub validation_losses: Vec<f32>,
    #[serde(default)]
    pub names: Names,
    /// Of the training jobs with a request, the share that ran over a quarter longer.
    #[serde(default)]
    pub overrun_share: f32,
    /// If a network was trained, whether or not it was kept.
    #[serde(default)]
    pub contest: Option<Contest>,
}

/// The mean log-likelihood of the validation jobs under each predictor.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Contest {
    pub gru: f32,
    pub histogram: f32,
}

impl Description {
    /// No round of training did better on the validation jobs.
    pub fn kept_starting_weights(&self) -> bool {
        self.validation_losses.split_first().is_some_and(|(start, later)| later.iter().all(|loss| loss >= start))
    }

    /// Some machines let jobs run on.
    pub fn takes_requests_as_limits(&self) -> bool {
        self.overrun_share <= 0.1
    }
}

/// Of the latest training jobs. The memory has only hashes, from which no misspelt name can be corrected.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Names {
    pub users: BTreeSet<String>,
    pub programs: BTreeSet<String>,
}

impl Names {
    const MOST: usize = 5000;
    const LONGEST: usize = 100;

    pub fn of<'a>(latest_first: impl Iterator<Item = &'a Declared>) -> Self {
        let mut names = Self::default();
        for job in latest_first {
            for (kept, name) in [(&mut names.users, &job.user), (&mut names.programs, &job.program)] {
                if kept.len() < Self::MOST && (1..=Self::LONGEST).contains(&name.len()) && !kept.contains(name) {
                    kept.insert(name.clone());
                }
            }
        }
        names
    }
}

/// The shares of some jobs that declare each thing.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Declares {
    pub input_size: f32,
    pub requested: f32,
}

impl Declares {
    pub fn of<'a>(jobs: impl ExactSizeIterator<Item = &'a Declared> + Clone) -> Self {
        let share = |holds: fn(&&Declared) -> bool| jobs.clone().filter(holds).count() as f32 / jobs.len() as f32;
        Self { input_size: share(|job| job.input_size.is_some()), requested: share(|job| job.requested.is_some()) }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Model {
    pub description: Description,
    /// Without one, the histograms and size curves forecast alone.
    pub network: Option<Network>,
    pub memory: Memory,
    /// The distribution of all training jobs.
    pub run_times: Quantiles,
    /// Forecasts of some training jobs, to fit quanta to.
    pub sample: Vec<Mixture>,
    /// One for each training job, sorted.
    pub fingerprints: Vec<u64>,
    /// In an `elman` model, whose other parts forecast the bursts.
    pub sets: Option<SetNetworks>,
}

impl Model {
    pub fn predictor_name(&self) -> &'static str {
        if self.network.is_some() { "gru" } else { "histogram" }
    }

    /// `None` for a model of format 1, which has no histograms.
    pub fn without_network(&self) -> Option<Self> {
        self.description.feature_config.bins?;
        let mut simple = self.clone();
        if simple.network.take().is_some() {
            // They were calibrated for the network.
            simple.description.interval = NOMINAL_INTERVAL;
            simple.description.stale_interval = NOMINAL_INTERVAL;
            (simple.description.contest, simple.description.validation_losses) = (None, Vec::new());
        }
        Some(simple)
    }

    pub fn features(&self) -> Vec<String> {
        self.description.feature_config.extras.iter().map(|extra| extra.name.clone()).collect()
    }

    pub fn has_seen(&self, fingerprint: u64) -> bool {
        self.fingerprints.binary_search(&fingerprint).is_ok()
    }
}
