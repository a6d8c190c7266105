//! Every CPU policy by name. A new one is a module of the core's `policy`, and a row in [`POLICIES`].

use Listed::{Always, InSets, OnRequest};
use turnaround_core::error::Result;
use turnaround_core::oracle;
use turnaround_core::policy::{CustomPolicy, FcfsOptions, LasOptions, Middle, RoundRobinOptions, Scheduler};

use super::dynamic::{adaptive_rr, dtq, dtq_rnn};
use super::forecasting::{gittins, neural_mlfq, sprpt};
use super::plain::{mlfq, mlfq_tuned, plain, without_options};
use crate::catalog::lookup::{Catalog, Row};
use crate::protocol::cpu::fitted::FittedPolicy;
use crate::protocol::cpu::scoring::{CpuFit, CpuSpec, REFERENCE};
use crate::protocol::spec::Lineup;

/// When `compare` shows a policy.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Listed {
    Always,
    InSets,
    OnRequest,
}

const POLICIES: &[Row<CpuFit, Listed>] = &[
    Row { names: &["fcfs"], listed: Always, parse: plain::<FcfsOptions> },
    Row { names: &["rr"], listed: Always, parse: plain::<RoundRobinOptions> },
    Row { names: &["las"], listed: OnRequest, parse: plain::<LasOptions> },
    Row { names: &["mlfq"], listed: Always, parse: mlfq },
    Row { names: &["mlfq-tuned"], listed: Always, parse: mlfq_tuned },
    Row { names: &["gittins"], listed: Always, parse: gittins },
    Row { names: &["sprpt"], listed: OnRequest, parse: sprpt },
    Row { names: &["neural-mlfq:predictor=histogram"], listed: Always, parse: neural_mlfq },
    Row { names: &["neural-mlfq"], listed: Always, parse: neural_mlfq },
    Row { names: &["dtq"], listed: InSets, parse: dtq },
    Row { names: &["dtq-rnn"], listed: InSets, parse: dtq_rnn },
    Row { names: &["median-rr"], listed: OnRequest, parse: |options| adaptive_rr(options, Middle::Median) },
    Row { names: &["mean-rr"], listed: OnRequest, parse: |options| adaptive_rr(options, Middle::Mean) },
    Row { names: &["sjf"], listed: Always, parse: |options| without_options(options, oracle::sjf) },
    Row { names: &["srpt"], listed: Always, parse: |options| without_options(options, oracle::srpt) },
];

const CATALOG: Catalog<CpuFit, Listed> =
    Catalog { rows: POLICIES, noun: "policy", takes_underscores: false, read_their_options: &[] };
/// A gain is stated against these too, whether they were asked for or not.
const OPPONENTS: [&str; 2] = ["mlfq-tuned", "gittins"];
const CUSTOM: &str = "custom";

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
