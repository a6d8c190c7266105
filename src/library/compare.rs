//! `compare`, for programs that bring a policy of their own.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use turnaround_core::engine::{Keep, MOST_CPUS};
use turnaround_core::error::{Error, Result, misuse};
use turnaround_core::policy::Scheduler;

use crate::catalog::cpu::Listed;
use crate::protocol::compare::compare;
use crate::protocol::cpu::scoring::{CpuScorer, CpuSpec};
use crate::protocol::experiment::{Experiment, Setup};
use crate::protocol::predictor::Supplied;
use crate::protocol::split::DEFAULT_HOLDOUT;
use crate::protocol::{built_in, warnings};
use crate::report::comparison;
use crate::trace::ReadOptions;
use crate::train::CAN_FIT_WEIGHTS;
use crate::{catalog, trace};

/// The `compare` command, with the same defaults.
///
/// ```
/// let table = turnaround::Compare::built_in().policy("fcfs").policy("srpt").run()?;
/// assert!(table.mean_turnaround("srpt").unwrap() < table.mean_turnaround("fcfs").unwrap());
/// # Ok::<(), turnaround::Error>(())
/// ```
#[must_use]
#[non_exhaustive]
pub struct Compare {
    path: Option<PathBuf>,
    setup: Setup,
    policies: Vec<String>,
    own: Vec<CpuSpec>,
}

impl Compare {
    /// On the built-in Pro-log, at load 0.8.
    pub fn built_in() -> Self {
        let setup = Setup::new(DEFAULT_HOLDOUT, 1);
        Self { path: None, setup, policies: Vec::new(), own: Vec::new() }
    }

    /// On a trace of any format.
    pub fn trace(path: impl Into<PathBuf>) -> Self {
        Self { path: Some(path.into()), ..Self::built_in() }
    }

    /// As `--load`.
    pub fn load(mut self, load: f64) -> Self {
        self.setup.load = Some(load);
        self
    }

    /// As `--cpus`.
    pub fn cpus(mut self, cpus: usize) -> Self {
        self.setup.machine.cpus = cpus;
        self
    }

    /// As `--seed`.
    pub fn seed(mut self, seed: u64) -> Self {
        self.setup.seed = seed;
        self
    }

    /// As `--policy`: the first call replaces the default list.
    pub fn policy(mut self, policy: &str) -> Self {
        self.policies.push(policy.to_owned());
        self
    }

    /// Adds a policy that receives the model's forecasts. `fresh` is called for each replay. The gain is stated for
    /// the first that is added.
    pub fn add<S: Scheduler + 'static>(mut self, name: &str, fresh: impl Fn() -> S + Send + Sync + 'static) -> Self {
        let fresh = Arc::new(fresh);
        self.own.push(catalog::cpu::custom(name, move || Box::new(fresh())));
        self
    }

    /// Trains on the earlier jobs, and replays the later ones.
    pub fn run(self) -> Result<Table, Error> {
        let Self { path, mut setup, policies, own } = self;
        if !(1..=MOST_CPUS).contains(&setup.machine.cpus)
            || setup.load.is_some_and(|load| !load.is_finite() || load <= 0.0)
        {
            misuse!("there are 1 to {MOST_CPUS} CPUs, and the load is above 0");
        }
        let built_in = catalog::cpu::parse_list(&policies, Listed::Always)?;
        // Only the names that a comparison may need are taken, so that a new built-in policy breaks no program.
        let needed = [built_in.clone(), catalog::cpu::parse_list(&[], Listed::Always)?].concat();
        if let Some(taken) = own.iter().find(|spec| needed.iter().any(|other| other.label == spec.label)) {
            misuse!("`{}` is the name of a built-in policy; choose another", taken.label);
        }
        let mut lineup = catalog::cpu::lineup([built_in, own].concat(), &[])?;
        // The built-in model stands in where none can be trained.
        let model = (path.is_none() && !CAN_FIT_WEIGHTS).then(built_in::model).transpose()?;
        let trace = match path {
            Some(path) => trace::read(&path, &ReadOptions::default())?,
            None => built_in::pro_log_for(&mut setup)?,
        };
        let experiment = Experiment::new(&trace, setup, model.as_ref().map(Supplied::Model))?;
        if policies.is_empty() {
            catalog::cpu::add_linux(&mut lineup, &experiment)?;
        }
        let result = compare(&CpuScorer::in_detail(&experiment, Keep::Turnarounds), &lineup)?;
        Ok(Table {
            text: comparison::text(&result, &experiment),
            json: comparison::json(&result, &experiment, &warnings::of_experiment(&experiment, true)),
        })
    }
}

/// What [`Compare`] found. It displays as the command prints it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Table {
    text: String,
    json: serde_json::Value,
}

impl Table {
    /// What `compare --json` prints, with the warnings.
    pub fn json(&self) -> String {
        format!("{:#}", self.json)
    }

    /// `None` for a policy that is not in the table.
    pub fn mean_turnaround(&self, policy: &str) -> Option<Duration> {
        let row = self.json["policies"].as_array()?.iter().find(|row| row["policy"] == policy)?;
        row["mean_turnaround_s"].as_f64().map(Duration::from_secs_f64)
    }
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.text)
    }
}
