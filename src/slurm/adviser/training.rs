//! Choosing the adviser's policy: both are tuned on a cluster's earlier jobs, and the later ones say which wins.

use indicatif::ProgressBar;
use turnaround_core::admission::slurm::advice::{Policy, Trust};
use turnaround_core::error::Result;
use turnaround_core::forecast::Model;
use turnaround_core::options::Options;

use super::learning::Learner;
use crate::catalog;
use crate::protocol::batch::cluster::Cluster;
use crate::protocol::batch::experiment::{BatchExperiment, BatchSettings};
use crate::protocol::batch::parameters::Parameters;
use crate::protocol::batch::recommendation::{Recommendation, policy_of};
use crate::protocol::batch::scoring::BatchSpec;
use crate::protocol::batch::tuning::Choices;
use crate::protocol::compare::each_alone;
use crate::protocol::experiment::Setup;
use crate::protocol::gain::Gain;
use crate::protocol::split::{DEFAULT_HOLDOUT, LEAST_JOBS};
use crate::saved::taylor::SavedStates;
use crate::site::Config;
use crate::trace::Trace;
use crate::train::Choice;

pub const NAMES: [&str; 2] = ["slurm-sorted", "slurm-advised"];

/// The policies that may run.
pub struct Candidates {
    specs: Vec<BatchSpec>,
    choices: Choices,
}

pub struct Trained {
    /// `None` if the replay shows that advice would do harm.
    pub policy: Option<Policy>,
    pub model: Option<Model>,
    pub trust: Trust,
    /// Of the winner, against no advice.
    pub gain: Option<Gain>,
}

impl Candidates {
    /// Only `policy`, if there is one. Where the cluster takes no soft limits, none are tried.
    pub fn new(policy: Option<&str>, strength: f64, takes_soft_limits: bool) -> Result<Self> {
        let texts = policy.map_or(NAMES.to_vec(), |policy| vec![policy]);
        let options = Options::parse(texts[0])?;
        if !NAMES.contains(&options.name.as_str()) {
            return Err(options.mistake(format_args!("the adviser runs {}", NAMES.join(" or "))));
        }
        let own = Choices::parse(&options)?;
        let choices = Choices {
            strength: own.strength.or(Some(strength)),
            soft: if takes_soft_limits { own.soft } else { Some(1.0) },
            ..own
        };
        let specs = texts.iter().map(|text| catalog::batch::parse(&format!("{}:{choices}", Options::named(text).name)));
        Ok(Self { specs: specs.collect::<Result<_>>()?, choices })
    }

    /// It differs whenever they do.
    pub fn labels(&self) -> String {
        Vec::from_iter(self.specs.iter().map(|spec| spec.label.as_str())).join(" ")
    }

    /// With too short a history, the adviser goes by the requests, untuned.
    pub fn train(&self, config: &Config, history: Option<&Trace>, predictor: Choice) -> Result<Trained> {
        let cluster = history.and_then(|trace| Cluster::of_site(trace, config).ok());
        let Some(cluster) = cluster.filter(|cluster| cluster.trace.jobs.len() >= LEAST_JOBS) else {
            // The share of a request that `soft` names is no quantile.
            let choices = if self.specs[0].learns { Choices { soft: None, ..self.choices } } else { self.choices };
            let policy = Some(Policy { by_request: choices.untuned(&config.describe()?.site), by_forecast: None });
            return Ok(Trained { policy, model: None, trust: Trust::default(), gain: None });
        };
        let setup = Setup { predictor, ..Setup::new(DEFAULT_HOLDOUT, 1) };
        let (parameters, saved) = (Parameters::default(), SavedStates::default());
        let settings = BatchSettings { parameters: &parameters, saved: &saved, cold_start: false };
        let experiment = BatchExperiment::new(&cluster, setup, None, settings, ProgressBar::hidden())?;
        let own = &each_alone(&experiment, &[catalog::batch::parse("slurm")?])?.replays[0];
        let replays = each_alone(&experiment, &self.specs)?.replays;
        let site = cluster.site.as_ref().expect("it is a cluster of a site");
        let best = Recommendation::new(&experiment, site, own, replays.iter())?;
        let winner = best
            .as_ref()
            .and_then(|best| replays.iter().find(|replay| replay.label == best.gain.policy && !best.does_harm()));
        let (policy, gain) = (winner.and_then(policy_of), best.map(|best| best.gain));
        let mut trust = Trust::default();
        let model = experiment.base.trained_model().map(|model| {
            let mut learner = Learner::new(model.clone());
            learner.learn(&cluster.trace, &mut trust);
            learner.model()
        });
        Ok(Trained { policy, model, trust, gain })
    }
}
