//! Every CPU policy by name. A new one is a module of the core's `policy`, and a row in [`POLICIES`].

use Listed::{Always, InSets, OnRequest};
use turnaround_core::error::Result;
use turnaround_core::oracle;
use turnaround_core::policy::{
    BASE_SLICE, CfsOptions, CustomPolicy, EevdfOptions, FcfsOptions, LasOptions, LotteryOptions, Middle,
    PriorityOptions, RoundRobinOptions, Scheduler, StrideOptions,
};

use super::dynamic::{adaptive_rr, dtq, dtq_rnn};
use super::forecasting::{gittins, longest_first, neural_mlfq, sprpt};
use super::plain::{mlfq, mlfq_tuned, multilevel, plain, without_options};
use crate::catalog::lookup::{Catalog, Row};
use crate::protocol::cpu::fitted::FittedPolicy;
use crate::protocol::cpu::scoring::{CpuFit, CpuSpec, REFERENCE};
use crate::protocol::experiment::Experiment;
use crate::protocol::spec::Lineup;

/// When `compare` shows a policy.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Listed {
    Always,
    InSets,
    OnRequest,
}

const POLICIES: &[Row<CpuFit, Listed>] = &[
    Row { names: &["fcfs", "fifo"], listed: Always, parse: plain::<FcfsOptions> },
    Row { names: &["rr", "round-robin"], listed: Always, parse: plain::<RoundRobinOptions> },
    Row { names: &["las"], listed: OnRequest, parse: plain::<LasOptions> },
    Row { names: &["priority"], listed: OnRequest, parse: plain::<PriorityOptions> },
    Row { names: &["multilevel"], listed: OnRequest, parse: multilevel },
    Row { names: &["lottery"], listed: OnRequest, parse: plain::<LotteryOptions> },
    Row { names: &["stride"], listed: OnRequest, parse: plain::<StrideOptions> },
    Row { names: &["cfs"], listed: OnRequest, parse: plain::<CfsOptions> },
    Row { names: &[LINUX], listed: OnRequest, parse: plain::<EevdfOptions> },
    Row { names: &["mlfq"], listed: Always, parse: mlfq },
    Row { names: &["mlfq-tuned"], listed: Always, parse: mlfq_tuned },
    Row { names: &["gittins"], listed: Always, parse: gittins },
    Row { names: &["sprpt"], listed: OnRequest, parse: sprpt },
    Row { names: &["neural-mlfq:predictor=histogram"], listed: Always, parse: neural_mlfq },
    Row { names: &["neural-mlfq"], listed: Always, parse: neural_mlfq },
    Row { names: &[LONGEST_FIRST], listed: OnRequest, parse: longest_first },
    Row { names: &["dtq"], listed: InSets, parse: dtq },
    Row { names: &["dtq-rnn"], listed: InSets, parse: dtq_rnn },
    Row { names: &["median-rr"], listed: OnRequest, parse: |options| adaptive_rr(options, Middle::Median) },
    Row { names: &["mean-rr"], listed: OnRequest, parse: |options| adaptive_rr(options, Middle::Mean) },
    Row { names: &["hrrn"], listed: OnRequest, parse: |options| without_options(options, oracle::hrrn) },
    Row { names: &["lpt"], listed: OnRequest, parse: |options| without_options(options, oracle::lpt) },
    Row { names: &["sjf", "spn", "sjn"], listed: Always, parse: |options| without_options(options, oracle::sjf) },
    Row {
        names: &["srpt", "srtf", "srt", "stcf"],
        listed: Always,
        parse: |options| without_options(options, oracle::srpt),
    },
];

const CATALOG: Catalog<CpuFit, Listed> =
    Catalog { rows: POLICIES, noun: "policy", takes_underscores: false, read_their_options: &[] };
/// A gain is stated against these too, whether they were asked for or not.
const OPPONENTS: [&str; 2] = ["mlfq-tuned", "gittins"];
pub const LONGEST_FIRST: &str = "longest-first";
const FOR_MAKESPAN: [&str; 4] = ["fcfs", "longest-first:predictor=histogram", LONGEST_FIRST, "lpt"];
const CUSTOM: &str = "custom";
const LINUX: &str = "eevdf";
/// Linux's scheduler is shown by default while a job of the mean length needs at most this many of its slices.
const MOST_SLICES: f64 = 1000.0;

pub fn parse(text: &str) -> Result<CpuSpec> {
    CATALOG.parse(text)
}

pub fn parse_list(texts: &[String], shown: Listed) -> Result<Vec<CpuSpec>> {
    CATALOG.parse_list(texts, |listed| listed <= shown, |_| true)
}

/// A policy from outside the crate.
pub fn custom(label: &str, fresh: impl Fn() -> Box<dyn Scheduler> + Clone + Send + Sync + 'static) -> CpuSpec {
    let spec = CpuSpec::of(move |experiment| {
        let (feed, fresh) = (experiment.feed()?, fresh.clone());
        Ok(FittedPolicy::new(move || CustomPolicy::new(fresh(), feed.clone())).on_forecasts_of(experiment))
    });
    CpuSpec { label: label.to_owned(), name: CUSTOM, ..spec.learning(true) }
}

pub fn lineup(mut listed: Vec<CpuSpec>, against: &[String]) -> Result<Lineup<CpuFit>> {
    for label in against {
        if listed.iter().all(|spec| spec.label != *label) {
            listed.push(parse(label)?);
        }
    }
    let unlisted = CATALOG.unlisted(&listed, &OPPONENTS, &[REFERENCE])?;
    Ok(Lineup { listed, unlisted, against: against.to_vec(), headline: &[CUSTOM, "neural-mlfq"] })
}

/// For the goal of an early end. The order that was given is always among the opponents.
pub fn makespan_lineup(texts: &[String], against: &[String]) -> Result<Lineup<CpuFit>> {
    let defaults = FOR_MAKESPAN.map(String::from);
    let usual = lineup(parse_list(if texts.is_empty() { &defaults } else { texts }, Always)?, against)?;
    let unlisted = CATALOG.unlisted(&usual.listed, &["fcfs"], &[])?;
    Ok(Lineup { unlisted, headline: &[LONGEST_FIRST], ..usual })
}

/// Adds to the default policies what depends on the jobs. The times of an exercise have no unit, and so no scale.
pub fn add_linux(lineup: &mut Lineup<CpuFit>, experiment: &Experiment) -> Result<()> {
    let is_on_scale = experiment.mean_run <= MOST_SLICES * BASE_SLICE as f64 && !experiment.trace.is_exercise();
    if is_on_scale && lineup.listed.iter().all(|spec| spec.label != LINUX) {
        let place = lineup.listed.iter().position(|spec| spec.name == "mlfq").unwrap_or(0);
        lineup.listed.insert(place, parse(LINUX)?);
    }
    Ok(())
}
