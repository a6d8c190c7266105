//! Every CPU policy by name. A new one is a file in `policy/` and a row in [`POLICIES`].

use std::sync::Arc;

use Listed::{Always, InSets, OnRequest};
use turnaround_core::error::{Result, misuse};
use turnaround_core::forecast::{
    Average, Distribution, Feed, Grid, OnlineSurvival, PooledSurvival, Recent, StoredSurvival, SurvivalSource,
};
use turnaround_core::options::Options;
use turnaround_core::oracle;
use turnaround_core::policy::{
    Bands, CustomPolicy, Fcfs, GittinsMlfq, Las, Middle, Mlfq, RoundRobin, Scheduler, Shortest, Table,
};
use turnaround_core::time::{Nanos, rounded};

use super::dynamic;
use super::dynamic::{DTQ_KEYS, SEARCH_KEYS};
use super::settings::{Estimator, Settings};
use crate::protocol::experiment::Experiment;
use crate::protocol::fitted::FittedPolicy;
use crate::saved::mlfq_table;

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// It treats all jobs alike, though it may be tuned on the training jobs.
    Fixed,
    /// It forecasts each job.
    Learned,
    /// It is shown true run times.
    Oracle,
}

impl Kind {
    pub fn of(oracle: bool, learns: bool) -> Self {
        match (oracle, learns) {
            (true, _) => Self::Oracle,
            (false, true) => Self::Learned,
            (false, false) => Self::Fixed,
        }
    }
}

/// Each label once. None stands for the names that are listed, and `all` for every name.
pub fn expand<'a>(texts: &'a [String], names: impl Iterator<Item = (&'a str, bool)> + Clone) -> Vec<&'a str> {
    let mut labels: Vec<&str> =
        names.clone().filter(|&(_, listed)| listed && texts.is_empty()).map(|name| name.0).collect();
    for text in texts {
        if text.eq_ignore_ascii_case("all") {
            labels.extend(names.clone().map(|name| name.0))
        } else {
            labels.push(text)
        }
    }
    let mut seen = std::collections::HashSet::new();
    labels.retain(|&label| seen.insert(label));
    labels
}

/// When `compare` shows a policy.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Listed {
    Always,
    InSets,
    OnRequest,
}

struct Row {
    name: &'static str,
    keys: &'static [&'static str],
    forecasts: bool,
    listed: Listed,
    build: for<'a> fn(&Settings, &'a Experiment<'a>) -> Result<FittedPolicy<'a>>,
}

const MLFQ_KEYS: &[&str] =
    &["quanta", "quantum", "levels", "allotments", "allotment", "boost", "io_stay", "io_bump", "table"];

#[rustfmt::skip]
const POLICIES: &[Row] = &[
    Row { name: "fcfs", keys: &[], forecasts: false, listed: Always, build: |_, _| Ok(FittedPolicy::new(None, Fcfs::default)) },
    Row { name: "rr", keys: &["quantum"], forecasts: false, listed: Always, build: round_robin },
    Row { name: "las", keys: &["quantum"], forecasts: false, listed: OnRequest, build: las },
    Row { name: "mlfq", keys: MLFQ_KEYS, forecasts: false, listed: Always, build: |settings, experiment| Ok(mlfq(settings.table(experiment.mean_run()))) },
    Row { name: "mlfq-tuned", keys: &[], forecasts: false, listed: Always, build: |_, experiment| Ok(mlfq(experiment.tuned()?.table.clone())) },
    Row { name: "gittins", keys: &["max_wait"], forecasts: false, listed: Always, build: gittins },
    Row { name: "sprpt", keys: &["predictor", "alpha"], forecasts: true, listed: OnRequest, build: sprpt },
    Row { name: "neural-mlfq", keys: &["max_wait", "fit_quanta", "distribution"], forecasts: true, listed: Always, build: neural_mlfq },
    Row { name: "dtq", keys: DTQ_KEYS, forecasts: true, listed: InSets, build: |settings, experiment| dynamic::dtq(settings, experiment, None) },
    Row { name: "dtq-rnn", keys: SEARCH_KEYS, forecasts: true, listed: InSets, build: dynamic::dtq_rnn },
    Row { name: "median-rr", keys: &["bursts"], forecasts: true, listed: OnRequest, build: |settings, experiment| dynamic::round_robin(settings, experiment, Middle::Median) },
    Row { name: "mean-rr", keys: &["bursts"], forecasts: true, listed: OnRequest, build: |settings, experiment| dynamic::round_robin(settings, experiment, Middle::Mean) },
    Row { name: "sjf", keys: &[], forecasts: false, listed: Always, build: |_, _| Ok(FittedPolicy::new(None, oracle::sjf)) },
    Row { name: "srpt", keys: &[], forecasts: false, listed: Always, build: |_, _| Ok(FittedPolicy::new(None, oracle::srpt)) },
];

pub const CUSTOM: &str = "hosted";
const HOST: Row = Row { name: CUSTOM, keys: &[], forecasts: true, listed: OnRequest, build: hosted };

/// A policy as the user asked for it.
#[derive(Clone)]
pub struct Request {
    pub label: String,
    row: &'static Row,
    settings: Settings,
}

impl PartialEq for Request {
    fn eq(&self, other: &Self) -> bool {
        self.label == other.label
    }
}

impl Request {
    pub fn parse(text: &str) -> Result<Self> {
        let options = Options::parse(text)?;
        let Some(row) = POLICIES.iter().find(|row| row.name == options.name) else {
            let names: Vec<&str> = POLICIES.iter().map(|row| row.name).collect();
            misuse!("there is no policy `{}`; the policies are {}", options.name, names.join(", "));
        };
        options.allow_only(row.keys)?;
        Ok(Self { label: text.to_owned(), row, settings: Settings::read(&options)? })
    }

    /// A policy from outside the crate.
    pub fn hosted(label: &str, fresh: impl Fn() -> Box<dyn Scheduler> + Send + Sync + 'static) -> Self {
        let mut settings = Settings::default();
        settings.guest = Some(Arc::new(fresh));
        Self { label: label.to_owned(), row: &HOST, settings }
    }

    pub fn parse_list(texts: &[String], shown: Listed) -> Result<Vec<Self>> {
        expand(texts, POLICIES.iter().map(|row| (row.name, row.listed <= shown))).into_iter().map(Self::parse).collect()
    }

    /// Where the user has said nothing of quanta.
    pub fn with_default_ladder(mut self, top: Nanos, levels: usize) -> Self {
        self.settings.default_to_ladder(top, levels);
        self
    }

    pub fn name(&self) -> &'static str {
        self.row.name
    }

    pub fn forecasts(&self) -> bool {
        self.row.forecasts && self.settings.dynamic.true_bursts != Some(true)
    }

    pub fn needs_network(&self) -> bool {
        match self.row.name {
            "sprpt" => self.settings.estimator == Some(Estimator::Forecast),
            "median-rr" | "mean-rr" => self.settings.dynamic.true_bursts == Some(false),
            _ => self.forecasts(),
        }
    }

    /// What it depends on besides its label: the table that a file gave it.
    pub fn digest(&self) -> String {
        mlfq_table::to_toml(&self.settings.table(1.0))
    }

    /// Does any fitting that the policy needs.
    pub fn build<'a>(&self, experiment: &'a Experiment<'a>) -> Result<FittedPolicy<'a>> {
        (self.row.build)(&self.settings, experiment)
    }
}

fn round_robin<'a>(settings: &Settings, experiment: &'a Experiment<'a>) -> Result<FittedPolicy<'a>> {
    let quantum = settings.quantum.unwrap_or_else(|| rounded(experiment.mean_run() / 4.0));
    Ok(FittedPolicy::new(Some(vec![quantum]), move || RoundRobin::new(quantum)))
}

fn las<'a>(settings: &Settings, experiment: &'a Experiment<'a>) -> Result<FittedPolicy<'a>> {
    let quantum = settings.quantum.unwrap_or_else(|| rounded(experiment.mean_run() / 20.0));
    Ok(FittedPolicy::new(Some(vec![quantum]), move || Las::new(quantum)))
}

fn mlfq<'a>(table: Table) -> FittedPolicy<'a> {
    FittedPolicy {
        table: Some(table.clone()),
        ..FittedPolicy::new(Some(table.quanta()), move || Mlfq::new(table.clone()))
    }
}

fn ranked<'a, O: SurvivalSource + 'a>(
    bands: Bands,
    settings: &Settings,
    fresh: impl Fn() -> O + Send + Sync + 'a,
) -> FittedPolicy<'a> {
    let (bands, max_wait) = (Arc::new(bands), settings.max_wait);
    FittedPolicy::new(Some(bands.quanta().to_vec()), move || GittinsMlfq::new(fresh(), bands.clone(), max_wait))
}

fn hosted<'a>(settings: &Settings, experiment: &'a Experiment<'a>) -> Result<FittedPolicy<'a>> {
    let (feed, guest) = (experiment.feed()?, settings.guest.clone().expect("`Request::hosted` sets it"));
    Ok(FittedPolicy::new(None, move || CustomPolicy::new(guest(), feed.clone())).fed_by(experiment))
}

fn gittins<'a>(settings: &Settings, experiment: &'a Experiment<'a>) -> Result<FittedPolicy<'a>> {
    let run_times = experiment.run_times()?;
    let grid = Grid::around(&run_times);
    let blind = PooledSurvival::new(&run_times, &grid);
    let bands = Bands::fit(&grid, [blind.of(0).clone()], experiment.setup.machine.switch_cost);
    Ok(ranked(bands, settings, move || blind.clone()))
}

fn neural_mlfq<'a>(settings: &Settings, experiment: &'a Experiment<'a>) -> Result<FittedPolicy<'a>> {
    let predictor = experiment.predictor()?;
    let mut guard = predictor.guard.clone();
    guard.medians_only = !settings.distribution;
    let bands = match settings.fitted_quanta {
        true => Bands::fit_to(&guard, &predictor.sample, experiment.setup.machine.switch_cost),
        false => Bands::geometric(guard.grid()),
    };
    let fitted = match experiment.feed()? {
        Feed::Live(forecaster, _) => {
            ranked(bands, settings, move || OnlineSurvival::new(*forecaster.clone(), guard.clone()))
        }
        Feed::Stored(forecasts, _) => {
            let learns = experiment.scored.arrivals.allow_learning();
            ranked(bands, settings, move || StoredSurvival::new(forecasts.clone(), guard.clone(), learns))
        }
    };
    Ok(fitted.fed_by(experiment))
}

fn sprpt<'a>(settings: &Settings, experiment: &'a Experiment<'a>) -> Result<FittedPolicy<'a>> {
    let implied = match (settings.alpha, experiment.external()) {
        (Some(_), _) => Estimator::Ewma,
        (None, Some(_)) => Estimator::Forecast,
        (None, None) => Estimator::LastTwo,
    };
    let average = match settings.estimator.unwrap_or(implied) {
        Estimator::LastTwo => Average::LastTwo,
        Estimator::Ewma => Average::Exponential(settings.alpha.unwrap_or(0.5)),
        Estimator::Forecast => {
            let feed = experiment.feed()?;
            return Ok(FittedPolicy::new(None, move || Shortest::<_, true>::new(feed.clone())).fed_by(experiment));
        }
    };
    // With nothing to go by, a new program starts short, and its estimate doubles as it runs.
    let fallback =
        experiment.run_times().map_or(turnaround_core::time::MILLISECOND, |run_times| run_times.quantile(0.5));
    let mut recent = Recent::new(average, &experiment.trace.declared, fallback);
    experiment.split.training.iter().for_each(|job| recent.record(job.known, job.run));
    let recent = if experiment.scored.arrivals.allow_learning() { recent } else { recent.frozen() };
    Ok(FittedPolicy::new(None, move || Shortest::<_, true>::new(recent.clone())))
}
