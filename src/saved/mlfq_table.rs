//! An MLFQ's table as TOML.

use serde::Deserialize;
use turnaround_core::error::{Context, Result};
use turnaround_core::policy::{Level, Table};
use turnaround_core::time::{self, Nanos};

use crate::files::read_text;

const FORMAT: u32 = 1;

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

pub fn load(path: &str) -> Result<Table> {
    from_toml(&read_text(path.as_ref())?).at(path)
}

pub fn from_toml(text: &str) -> Result<Table, String> {
    let located = |cause: toml::de::Error| {
        let line = cause.span().map_or(0, |span| text.bytes().take(span.start).filter(|&byte| byte == b'\n').count());
        format!("line {}: {}", line + 1, cause.message().replace('\n', "; "))
    };
    let format = text.parse::<toml::Table>().map_err(located)?.get("format").and_then(toml::Value::as_integer);
    if let Some(newer) = format.filter(|&format| format > FORMAT.into()) {
        return Err(format!("this table has format {newer}, newer than {FORMAT}; upgrade turnaround"));
    }
    let file: TableFile = toml::from_str(text).map_err(located)?;
    let level = |row: LevelRow| Level { quantum: row.quantum.0, allotment: row.allotment.unwrap_or(1) };
    let levels = file.levels.into_iter().map(level).collect();
    Table { levels, boost: file.boost.and_then(|boost| boost.0), io_stay: file.io_stay, io_bump: file.io_bump }
        .checked()
}

pub fn to_toml(table: &Table) -> String {
    let Table { levels, boost, io_stay, io_bump } = table;
    let boost = boost.map_or("off".to_owned(), time::exact);
    let level = |level: &Level| {
        format!("  {{ quantum = \"{}\", allotment = {} }},\n", time::exact(level.quantum), level.allotment)
    };
    let levels = String::from_iter(levels.iter().map(level));
    format!(
        "format = {FORMAT}\nboost = \"{boost}\"\nio_stay = {io_stay}\nio_bump = {io_bump}\n\
         levels = [  # top first; an allotment counts quanta\n{levels}]"
    )
}
