//! What a user may say about how a trace is to be read.

use turnaround_core::error::{Error, Result, misuse};

use super::columns::Column;
use super::text::heading::Heading;

#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[value(aliases = ["tsv", "jsonl", "ndjson", "markdown"])]
    Csv,
    Swf,
    #[value(aliases = ["slurm", "jobcomp"])]
    Sacct,
    #[value(alias = "parallel")]
    Joblog,
    #[value(aliases = ["ftrace", "perf", "sched_switch", "sched-switch"])]
    Sched,
}

#[derive(Debug, Default, Clone, clap::Args)]
#[command(next_help_heading = "Reading the trace")]
pub struct ReadOptions {
    /// [default: recognised from the content]
    #[arg(long, value_enum, ignore_case = true)]
    pub format: Option<Format>,
    /// Which of a CSV's columns holds what, as in run=exec_time:s, arrival=created, program=model, start=… or end=…
    #[arg(long = "column", value_name = "ROLE=NAME[:UNIT]")]
    pub columns: Vec<Mapping>,
    /// The columns of a file that has no header, as in job,arrival,run:s; for sacct, by Slurm's field names
    #[arg(long = "columns", value_name = "NAME,…", value_delimiter = ',', allow_hyphen_values = true)]
    pub column_names: Vec<String>,
    /// Another column that is known on arrival, for the network to learn from; up to 8
    #[arg(long = "feature", value_name = "COLUMN")]
    pub features: Vec<String>,
    /// Keep only this partition of a sacct or SWF log
    #[arg(long, value_name = "NAME")]
    pub partition: Option<String>,
    /// For forecasting: no run-time column is needed, and a row without a run time is kept with 0.
    #[arg(skip)]
    pub run_times_optional: bool,
    /// The features are a model's, so one that the file lacks is no error.
    #[arg(skip)]
    pub features_optional: bool,
    /// For a replay of Slurm; see [`super::Trace::slurm`].
    #[arg(skip)]
    pub keeps_slurm_details: bool,
}

impl ReadOptions {
    /// The flags that say the same.
    pub fn flags(&self) -> Vec<String> {
        let format = self.format.map(|format| ("--format", format!("{format:?}").to_lowercase()));
        let columns = self.columns.iter().map(|mapping| ("--column", mapping.text.clone()));
        let features = self.features.iter().filter(|_| !self.features_optional).map(|name| ("--feature", name.clone()));
        let flags = format
            .into_iter()
            .chain((!self.column_names.is_empty()).then(|| ("--columns", self.column_names.join(","))))
            .chain(columns)
            .chain(features)
            .chain(self.partition.clone().map(|name| ("--partition", name)));
        flags.flat_map(|(flag, value)| [flag.to_owned(), value]).collect()
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Role {
    Own(Column),
    Start,
    End,
    /// How long a job that has not ended has run.
    Elapsed,
}

impl Role {
    /// The flag that gives it to the column `label`, ready for a shell.
    pub fn flag(self, label: &str, unit: Option<&str>) -> String {
        let role = match self {
            Self::Own(column) => column.role(),
            Self::Start => "start",
            Self::End => "end",
            Self::Elapsed => "elapsed",
        };
        let value = format!("{label}{}", unit.map_or(String::new(), |unit| format!(":{unit}")));
        format!("--column {role}={}", shlex::try_quote(&value).unwrap_or_default())
    }
}

#[derive(Debug, Clone)]
pub struct Mapping {
    /// As the user typed it.
    text: String,
    pub role: Role,
    pub heading: Heading,
    /// As [`Heading::unit`]; it wins over the heading's own.
    pub unit: String,
    pub day_first: Option<bool>,
}

impl std::str::FromStr for Mapping {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let Some((role, name)) = text.split_once('=') else { misuse!("write ROLE=NAME, as in run=exec_time:s") };
        let named = Heading::parse(role.as_bytes());
        let role = match (named.name.as_str(), Column::headed(&named)) {
            ("start", _) => Role::Start,
            ("end", _) => Role::End,
            ("elapsed", _) => Role::Elapsed,
            (_, Some(column)) => Role::Own(column),
            (_, None) => {
                let roles = Vec::from_iter(Column::all().map(Column::role));
                misuse!("there is no role `{role}`; the roles are start, end, elapsed, {}", roles.join(", "))
            }
        };
        let (bare, suffix) =
            name.rsplit_once(':').map_or((name, String::new()), |(bare, suffix)| (bare, suffix.trim().to_lowercase()));
        let day_first =
            [("dmy", true), ("mdy", false)].into_iter().find(|order| order.0 == suffix).map(|order| order.1);
        let (name, unit) = match suffix {
            _ if day_first.is_some() => (bare, named.unit),
            unit if Heading::is_unit(&unit) => (bare, unit),
            _ => (name, named.unit),
        };
        Ok(Self { text: text.to_owned(), role, heading: Heading::parse(name.trim().as_bytes()), unit, day_first })
    }
}
