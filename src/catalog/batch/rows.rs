//! Every batch policy by name. A new one is a module of the core's `admission`, and a row in [`POLICIES`].

use Listed::{Always, ForTraces, OnRequest};
use turnaround_core::admission::{Method, Order, Requests};
use turnaround_core::error::Result;
use turnaround_core::oracle::TrueBursts;

use super::backfilling::{easy, easy_plus_plus, easy_sorted, neural_easy};
use super::taylor::{taylor, taylor_tuned};
use crate::catalog::lookup::{Catalog, Row};
use crate::protocol::batch::scoring::{BatchFit, BatchSpec};
use crate::protocol::spec::Lineup;

/// When `batch` shows a policy.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Listed {
    Always,
    ForTraces,
    OnRequest,
}

#[rustfmt::skip]
const POLICIES: &[Row<BatchFit, Listed>] = &[
    Row { names: &["fcfs"], listed: ForTraces, parse: |options| easy(options, Requests, Order::NoBackfill) },
    Row { names: &["easy"], listed: ForTraces, parse: |options| easy(options, Requests, Order::Arrival) },
    Row { names: &["easy++", "easy-plus-plus"], listed: ForTraces, parse: easy_plus_plus },
    Row { names: &["easy-sorted"], listed: ForTraces, parse: easy_sorted },
    Row { names: &["neural-easy"], listed: ForTraces, parse: neural_easy },
    Row { names: &["taylor"], listed: Always, parse: |options| taylor(options, Method::Fixed) },
    Row { names: &["taylor-tuned"], listed: OnRequest, parse: taylor_tuned },
    Row { names: &["taylor-correction"], listed: Always, parse: |options| taylor(options, Method::Correction) },
    Row { names: &["taylor-reinforcement"], listed: Always, parse: |options| taylor(options, Method::Reinforcement) },
    Row { names: &["easy-clairvoyant"], listed: ForTraces, parse: |options| easy(options, TrueBursts, Order::Arrival) },
    Row { names: &["sjbf-clairvoyant"], listed: ForTraces, parse: |options| easy(options, TrueBursts, Order::SortedBackfill) },
];

const CATALOG: Catalog<BatchFit, Listed> = Catalog { rows: POLICIES, noun: "batch policy", takes_underscores: true };

pub fn parse(text: &str) -> Result<BatchSpec> {
    CATALOG.parse(text)
}

pub fn parse_list(texts: &[String], has_trace: bool) -> Result<Vec<BatchSpec>> {
    CATALOG.parse_list(texts, |listed| listed <= if has_trace { ForTraces } else { Always })
}

pub fn lineup(texts: &[String], has_trace: bool) -> Result<Lineup<BatchFit>> {
    let listed = parse_list(texts, has_trace)?;
    let opponents: &[&str] = if has_trace { &["easy", "easy-sorted"] } else { &["taylor-tuned"] };
    let unlisted = CATALOG.unlisted(&listed, opponents, &[])?;
    Ok(Lineup { listed, unlisted, against: Vec::new(), headline: &["neural-easy"] })
}
