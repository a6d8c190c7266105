//! The times in which nodes took no jobs.

use std::path::Path;

use turnaround_core::admission::slurm::resources::NodeSet;
use turnaround_core::engine::slurm::Outage;
use turnaround_core::error::{Result, misuse};
use turnaround_core::time::{DAY, NEVER, Nanos, SECOND};

use super::nodes::Nodes;
use super::values::is_unset;
use super::{hostlist, listing};
use crate::trace::text::dates::Dates;
use crate::trace::text::number;

pub const EVENT_FIELDS: &str = "NodeName,TimeStart,TimeEnd";

#[derive(Debug, Clone, PartialEq)]
pub struct Downtime {
    pub from: Nanos,
    pub to: Nanos,
    /// A host list.
    pub nodes: String,
}

/// A date, or seconds on the log's clock.
fn instant(text: &str, dates: &Dates) -> Result<Nanos, String> {
    let text = text.trim().as_bytes();
    number::scaled(text, SECOND).or_else(|_| dates.instant(text)).map_err(|fault| format!("it {fault}"))
}

/// As [`Downtime::parse`] reads it. A log with a clock of its own has no dates.
impl std::fmt::Display for Downtime {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        const FIRST_DATE: Nanos = 20 * 365 * DAY;
        let spell = |time: Nanos| match jiff::Timestamp::from_second((time / SECOND) as i64) {
            Ok(date) if time > FIRST_DATE => date.strftime("%Y-%m-%dT%H:%M:%S").to_string(),
            _ => (time / SECOND).to_string(),
        };
        write!(out, "{}..{}", spell(self.from), spell(self.to))
    }
}

impl Downtime {
    pub fn of_all_nodes(from: Nanos, to: Nanos) -> Self {
        Self { from, to, nodes: "ALL".to_owned() }
    }

    /// `FROM..TO`.
    pub fn parse(text: &str) -> Result<Self> {
        let dates = Dates::new(text.as_bytes(), None);
        match text.split_once("..").map(|(from, to)| (instant(from, &dates), instant(to, &dates))) {
            Some((Ok(from), Ok(to))) if from < to => Ok(Self::of_all_nodes(from, to)),
            _ => misuse!(
                "--outages {text}: give a file, `auto`, or two rising times as in 2026-03-01T08:00..2026-03-02T17:00"
            ),
        }
    }

    /// Slurm's events, or any table of starts, ends and perhaps nodes.
    pub fn read_all(path: &Path, text: &str) -> Result<Vec<Self>> {
        const COLUMNS: [&[&str]; 2] =
            [&["timestart", "start", "from", "starttime"], &["timeend", "end", "to", "endtime"]];
        let listing = listing::read(path, text, &COLUMNS, &format!("sacctmgr -P show event format={EVENT_FIELDS}"))?;
        let (dates, mut found) = (Dates::new(text.as_bytes(), None), Vec::new());
        for row in &listing.rows {
            let nodes = row.cell(&["nodename", "nodes", "node", "nodelist"]);
            // Slurm's events without a node are changes of the cluster's size.
            if nodes.is_none() && listing.columns.iter().any(|column| column == "nodename") {
                continue;
            }
            let from = row
                .cell(COLUMNS[0])
                .ok_or_else(|| row.error("the outage has no start"))?
                .parse(|text| instant(text, &dates))?;
            let end =
                row.cell(COLUMNS[1]).filter(|end| !is_unset(&end.value) && !end.value.eq_ignore_ascii_case("unknown"));
            let to = end.map_or(Ok(NEVER), |end| end.parse(|text| instant(text, &dates)))?;
            if to < from {
                return Err(row.error("the outage ends before it starts"));
            }
            nodes.map(|nodes| nodes.parse(hostlist::expand)).transpose()?;
            found.push(Self { from, to, nodes: nodes.map_or("ALL", |nodes| &nodes.value).to_owned() });
        }
        Ok(found)
    }

    /// A node that the site no longer has is passed over. One that is still down is back at the `end` of the log.
    pub fn on(&self, nodes: &Nodes, end: Nanos) -> Outage {
        let mut down = NodeSet::with_capacity(nodes.all.len());
        let names = hostlist::expand(&self.nodes).unwrap_or_default();
        names.iter().flat_map(|name| nodes.named(name)).for_each(|set| down.union_with(&set));
        Outage { from: self.from, to: if self.to == NEVER { end } else { self.to }, nodes: down }
    }
}
