//! Every batch policy by name. A new one is a module of the core's `admission`, and a row in [`POLICIES`].

use Listed::{Always, ForSites, ForTraces, OnRequest};
use turnaround_core::admission::{Method, Order, Requests};
use turnaround_core::error::{Result, misuse};
use turnaround_core::oracle::TrueBursts;

use super::backfilling::{easy, easy_plus_plus, easy_sorted, neural_easy};
use super::slurm::{advised, slurm, slurm_clairvoyant};
use super::taylor::{taylor, taylor_tuned};
use crate::catalog::lookup::{Catalog, Row};
use crate::protocol::batch::scoring::{BatchFit, BatchSpec};
use crate::protocol::spec::Lineup;

/// When `batch` shows a policy.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Listed {
    Always,
    ForTraces,
    ForSites,
    OnRequest,
}

#[rustfmt::skip]
const POLICIES: &[Row<BatchFit, Listed>] = &[
    Row { names: &["slurm"], listed: ForSites, parse: slurm },
    Row { names: &["slurm-sorted"], listed: ForSites, parse: |options| advised(options, false) },
    Row { names: &["slurm-advised"], listed: ForSites, parse: |options| advised(options, true) },
    Row { names: &["fcfs"], listed: ForTraces, parse: |options| easy(options, Requests, Order::NoBackfill) },
    Row { names: &["easy"], listed: ForTraces, parse: |options| easy(options, Requests, Order::Arrival) },
    Row { names: &["easy++", "easy-plus-plus"], listed: ForTraces, parse: easy_plus_plus },
    Row { names: &["easy-sorted"], listed: ForTraces, parse: easy_sorted },
    Row { names: &["neural-easy:predictor=histogram"], listed: ForTraces, parse: neural_easy },
    Row { names: &["neural-easy"], listed: ForTraces, parse: neural_easy },
    Row { names: &["taylor"], listed: Always, parse: |options| taylor(options, Method::Fixed) },
    Row { names: &["taylor-tuned"], listed: OnRequest, parse: taylor_tuned },
    Row { names: &["taylor-correction"], listed: Always, parse: |options| taylor(options, Method::Correction) },
    Row { names: &["taylor-reinforcement"], listed: Always, parse: |options| taylor(options, Method::Reinforcement) },
    Row { names: &["easy-clairvoyant"], listed: ForTraces, parse: |options| easy(options, TrueBursts, Order::Arrival) },
    Row { names: &["sjbf-clairvoyant"], listed: ForTraces, parse: |options| easy(options, TrueBursts, Order::SortedBackfill) },
    Row { names: &["slurm-clairvoyant"], listed: ForSites, parse: slurm_clairvoyant },
];

const CATALOG: Catalog<BatchFit, Listed> =
    Catalog { rows: POLICIES, noun: "batch policy", takes_underscores: true, read_their_options: &["slurm"] };

pub fn parse(text: &str) -> Result<BatchSpec> {
    CATALOG.parse(text)
}

/// What a comparison replays.
#[derive(Clone, Copy, PartialEq)]
pub enum Subject {
    MadeUpJobs,
    Trace,
    /// A trace, with a configuration of Slurm.
    Site,
}

pub fn parse_list(texts: &[String], subject: Subject) -> Result<Vec<BatchSpec>> {
    let last = match subject {
        Subject::MadeUpJobs => Always,
        Subject::Trace => ForTraces,
        Subject::Site => ForSites,
    };
    CATALOG.parse_list(texts, |listed| listed <= last, |listed| listed != ForSites || subject == Subject::Site)
}

pub fn lineup(texts: &[String], subject: Subject) -> Result<Lineup<BatchFit>> {
    let mut listed = parse_list(texts, subject)?;
    match listed.iter().find(|spec| spec.name.starts_with("slurm")) {
        Some(spec) if subject != Subject::Site => misuse!("{} needs a log and --slurm-conf", spec.name),
        _ if subject == Subject::Site && !listed.iter().any(|spec| spec.label.eq_ignore_ascii_case("slurm")) => {
            listed.push(parse("slurm")?);
        }
        _ => {}
    }
    let opponents: &[&str] = match subject {
        Subject::MadeUpJobs => &["taylor-tuned"],
        _ if listed.iter().any(|spec| spec.name == "slurm-advised") => &["slurm-sorted"],
        _ => &["easy", "easy-sorted"],
    };
    let unlisted = CATALOG.unlisted(&listed, opponents, &[])?;
    Ok(Lineup { listed, unlisted, against: Vec::new(), headline: &["slurm-advised", "neural-easy"] })
}
