//! An MLFQ as a table that can be printed, edited and loaded.

use std::fmt::{self, Display};

use serde::Deserialize;

use super::queues::MOST_QUEUES;
use crate::time::{self, NEVER, Nanos};

const FORMAT: u32 = 1;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Level {
    /// Above zero; [`NEVER`] for one that does not end.
    pub quantum: Nanos,
    /// Quanta that a job may use here before it drops a level; 0 for no limit.
    pub allotment: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Table {
    /// Top level first.
    pub levels: Vec<Level>,
    /// Every job returns to the top at each multiple of this.
    pub boost: Option<Nanos>,
    /// Starting an I/O renews a job's quantum and allotment.
    pub io_stay: bool,
    /// A job returns from I/O to the head of its queue.
    pub io_bump: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TableFile {
    #[serde(default, rename = "format")]
    _format: u32,
    boost: Option<Boost>,
    #[serde(default)]
    io_stay: bool,
    #[serde(default)]
    io_bump: bool,
    levels: Vec<LevelRow>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LevelRow {
    quantum: Quantum,
    allotment: Option<u64>,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Quantum(Nanos);

impl TryFrom<String> for Quantum {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        time::parse_positive(&text).map(Self)
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Boost(Option<Nanos>);

impl TryFrom<String> for Boost {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        time::parse_or_off(&text).map(Self)
    }
}

impl Table {
    pub const MOST_LEVELS: usize = MOST_QUEUES;

    /// One quantum at each level, and no boost.
    pub fn of_quanta(quanta: impl IntoIterator<Item = Nanos>) -> Self {
        let levels = quanta.into_iter().map(|quantum| Level { quantum, allotment: 1 }).collect();
        Self { levels, boost: None, io_stay: false, io_bump: false }
    }

    pub fn quanta(&self) -> Vec<Nanos> {
        self.levels.iter().map(|level| level.quantum).collect()
    }

    pub fn checked(self) -> Result<Self, String> {
        match self.levels.len() {
            1..=Self::MOST_LEVELS => Ok(self),
            count => Err(format!("an MLFQ has 1 to {} levels, not {count}", Self::MOST_LEVELS)),
        }
    }

    /// Reads what [`Display`] writes.
    pub fn from_toml(text: &str) -> Result<Self, String> {
        let located = |cause: toml::de::Error| {
            let line =
                cause.span().map_or(0, |span| text.bytes().take(span.start).filter(|&byte| byte == b'\n').count());
            format!("line {}: {}", line + 1, cause.message().replace('\n', "; "))
        };
        let format = text.parse::<toml::Table>().map_err(located)?.get("format").and_then(toml::Value::as_integer);
        if let Some(newer) = format.filter(|&format| format > FORMAT.into()) {
            return Err(format!("this table has format {newer}, newer than {FORMAT}; upgrade turnaround"));
        }
        let file: TableFile = toml::from_str(text).map_err(located)?;
        let level = |row: LevelRow| Level { quantum: row.quantum.0, allotment: row.allotment.unwrap_or(1) };
        let levels = file.levels.into_iter().map(level).collect();
        Self { levels, boost: file.boost.and_then(|boost| boost.0), io_stay: file.io_stay, io_bump: file.io_bump }
            .checked()
    }

    /// The turns of a job that has the machine to itself.
    pub(super) fn turns(&self, run: Nanos) -> u64 {
        match self.boost.filter(|&boost| boost < NEVER) {
            Some(boost) => (run / boost).saturating_mul(self.turns_down(boost)) + self.turns_down(run % boost),
            None => self.turns_down(run),
        }
    }

    fn turns_down(&self, mut left: Nanos) -> u64 {
        let mut turns = 0;
        for (index, level) in self.levels.iter().enumerate() {
            let allowed = level.quantum.saturating_mul(level.allotment);
            if left <= allowed || level.allotment == 0 || index + 1 == self.levels.len() {
                return turns + left.div_ceil(level.quantum);
            }
            left -= allowed;
            turns += level.allotment;
        }
        turns
    }
}

impl Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "format = {FORMAT}")?;
        writeln!(out, "boost = \"{}\"", self.boost.map_or("off".to_owned(), time::exact))?;
        writeln!(out, "io_stay = {}\nio_bump = {}", self.io_stay, self.io_bump)?;
        writeln!(out, "levels = [  # top first; an allotment counts quanta")?;
        for level in &self.levels {
            writeln!(out, "  {{ quantum = \"{}\", allotment = {} }},", time::exact(level.quantum), level.allotment)?;
        }
        write!(out, "]")
    }
}
