//! `sacct --json`, read one job at a time. The versions differ in how they write numbers and states.

use std::fmt;
use std::io::BufReader;

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, Error as _, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_json::error::Category;
use turnaround_core::error::{Error, Result};

use super::job::NO_VALUE;
use super::log::Log;
use super::row::Row;
use crate::trace::builder::Builder;
use crate::trace::text::dates::Dates;
use crate::trace::text::lines::{Lines, Place, lines_of, shown};
use crate::trace::text::table::ABOVE_HEADER;

/// As `sacct -P` names them, in the order of [`Record::fill`].
const NAMES: [&str; 30] = [
    "jobid",
    "jobidraw",
    "state",
    "submit",
    "eligible",
    "start",
    "end",
    "elapsedraw",
    "suspended",
    "timelimitraw",
    "reqmem",
    "alloccpus",
    "reqcpus",
    "nnodes",
    "alloctres",
    "reqtres",
    "jobname",
    "user",
    "group",
    "partition",
    "account",
    "qos",
    "cluster",
    "constraints",
    "comment",
    "workdir",
    "nodelist",
    "reservation",
    "licenses",
    "submitline",
];

/// Messages of `sacct` may stand above the JSON.
fn lines_above(head: &[u8]) -> Option<usize> {
    lines_of(head).take(20).position(|line| matches!(line.trim_ascii_start(), [b'{' | b'[', ..]))
}

pub fn recognises(head: &[u8]) -> bool {
    let Some(above) = lines_above(head) else { return false };
    let packed = lines_of(head).skip(above).flatten().copied().filter(|byte| !byte.is_ascii_whitespace());
    let packed = String::from_utf8_lossy(&Vec::from_iter(packed)).into_owned();
    let has = |text: &str| packed.contains(text);
    let has_job = has(r#""job_id":"#) && has(r#""time":{"#);
    has(r#""jobs":["#) && (has_job || has(r#""plugin":{"#) || has(r#""allocation_nodes":"#))
        || packed.starts_with("[{") && has_job && has(r#""submission":"#)
}

pub fn read(mut lines: Lines, builder: &mut Builder) -> Result<()> {
    for _ in 0..lines_above(lines.head()).unwrap_or(0) {
        lines.advance()?;
        builder.skip(ABOVE_HEADER, (!lines.current().trim_ascii().is_empty()).into());
    }
    let Place { source, line: above } = lines.place();
    let log = Log::new(&NAMES, Dates::new(b"", None), Place { source, line: above + 1 }, builder)?;
    let mut dump = Dump { log, builder, row: Row::default() };
    let mut json = serde_json::Deserializer::from_reader(BufReader::new(lines.into_rest()));
    let explain = |error: serde_json::Error| {
        let (place, column) = (Place { source, line: above + error.line() as u64 }, error.column());
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
        match error.classify() {
            Category::Io => Error::Failed(format!("{source}: {cause}")),
            Category::Eof => place.error("the JSON is cut off; record or copy it again"),
            Category::Syntax => place.error(format_args!("the JSON is damaged at column {column} ({cause})")),
            Category::Data => {
                place.error(String::from_iter(cause.chars().filter(|letter| !letter.is_control()).take(300)))
            }
        }
    };
    // Several dumps may follow each other.
    loop {
        dump.deserialize(&mut json).map_err(explain)?;
        match json.end() {
            Ok(()) => return dump.log.finish(dump.builder),
            Err(error) if error.is_io() => return Err(explain(error)),
            Err(_) => {}
        }
    }
}

/// Visits a whole dump, or its list of jobs.
struct Dump<'a, 'b, 'c> {
    log: Log<'a>,
    builder: &'b mut Builder<'c>,
    row: Row,
}

impl<'de> DeserializeSeed<'de> for &mut Dump<'_, '_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Dump<'_, '_, '_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("the jobs of `sacct --json`")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let mut has_jobs = false;
        while let Some(key) = map.next_key::<String>()? {
            has_jobs |= key == "jobs";
            match key.as_str() {
                "jobs" => map.next_value_seed(&mut *self)?,
                "errors" => {
                    if let Some(error) = map.next_value::<Value>()?.get(0) {
                        let said = [&error["description"], &error["error"]]
                            .map(text)
                            .into_iter()
                            .find(|said| !said.is_empty());
                        let said = shown(said.unwrap_or("").as_bytes());
                        self.builder.doubt(format!("sacct reported the error `{said}`, so jobs may be missing"));
                    }
                }
                _ => _ = map.next_value::<IgnoredAny>()?,
            }
        }
        if has_jobs { Ok(()) } else { Err(A::Error::custom("this JSON has no `jobs`, as `sacct --json` has")) }
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut jobs: A) -> Result<(), A::Error> {
        while let Some(record) = jobs.next_element::<Record>()? {
            let taken = record.fill(&mut self.row).and_then(|()| self.log.take(&self.row, self.builder));
            taken.map_err(|error| A::Error::custom(format_args!("job {}: {error}", figure(&record.job_id))))?;
        }
        Ok(())
    }
}

/// What is read of a job. Its steps are most of a dump, and are passed over.
#[derive(Default, Deserialize)]
#[serde(default, expecting = "a job")]
struct Record {
    job_id: Value,
    array: Value,
    het: Value,
    state: Value,
    time: Value,
    tres: Value,
    required: Value,
    allocation_nodes: Value,
    name: Value,
    user: Value,
    association: Value,
    group: Value,
    partition: Value,
    account: Value,
    qos: Value,
    cluster: Value,
    constraints: Value,
    comment: Value,
    working_directory: Value,
    nodes: Value,
    reservation: Value,
    licenses: Value,
    submit_line: Value,
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or("")
}

/// A plain number, or `{set, infinite, number}`, as a cell; empty if it is not set. What is no number is left for the
/// reader of the cell to refuse.
fn figure(value: &Value) -> String {
    match value {
        Value::Object(_) if value["infinite"] == true || value["set"] == false => String::new(),
        Value::Object(parts) if parts.contains_key("number") => figure(&value["number"]),
        Value::Null => String::new(),
        Value::String(text) if ["Infinity", "NaN"].contains(&text.as_str()) => String::new(),
        Value::String(text) => text.clone(),
        _ if [NO_VALUE, NO_VALUE + 1].iter().any(|marker| value == marker) => String::new(),
        // A program that passed the dump on may have written 7 as 7.0.
        _ => value.to_string().trim_end_matches(".0").to_owned(),
    }
}

/// For times and IDs, where 0 stands for none.
fn positive(value: &Value) -> Option<String> {
    Some(figure(value)).filter(|figure| !["", "0"].contains(&figure.as_str()))
}

fn resources(list: &Value) -> impl Iterator<Item = (String, u64)> {
    list.as_array().into_iter().flatten().filter_map(|item| {
        let name = [text(&item["type"]), text(&item["name"])].join("/");
        Some((name.trim_end_matches('/').to_owned(), figure(&item["count"]).parse().ok()?))
    })
}

fn amount_of(list: &Value, wanted: &str) -> Option<String> {
    resources(list).find(|(name, count)| name == wanted && *count > 0).map(|(_, count)| count.to_string())
}

impl Record {
    fn id(&self) -> String {
        let (task, tasks) = (figure(&self.array["task_id"]), text(&self.array["task"]));
        match (positive(&self.array["job_id"]), positive(&self.het["job_id"])) {
            (Some(array), _) if !task.is_empty() => format!("{array}_{task}"),
            (Some(array), _) if !tasks.is_empty() => format!("{array}_[{tasks}]"),
            (_, Some(leader)) => format!("{leader}+{}", figure(&self.het["job_offset"])),
            _ => figure(&self.job_id),
        }
    }

    /// One word, or a list of a state and its flags. A run that has one of these flags is over, whatever its state.
    fn state(&self) -> &str {
        let current = self.state.get("current").unwrap_or(&self.state);
        let words = current.as_array().map_or(std::slice::from_ref(current), Vec::as_slice);
        let flag = words.iter().map(text).find(|word| ["REQUEUED", "RESIZING"].contains(word));
        flag.or(words.first().map(text)).unwrap_or("")
    }

    /// Some of the versions with plain numbers write the eligible time in place of the start.
    fn start(&self) -> Option<String> {
        let seconds = |key: &str| figure(&self.time[key]).parse::<u64>().ok();
        let from_end = || seconds("end")?.checked_sub(seconds("elapsed")?)?.checked_sub(seconds("suspended")?);
        let is_suspect = self.time["limit"].as_object().is_none() && seconds("start") == seconds("eligible");
        let mended = from_end().filter(|&start| is_suspect && Some(start) > seconds("start"));
        positive(&self.time["start"]).map(|start| mended.map_or(start, |start| start.to_string()))
    }

    fn memory(&self) -> Option<String> {
        let per = |key: &str, suffix: &str| Some(positive(&self.required[key])? + suffix);
        amount_of(&self.tres["requested"], "mem")
            .or_else(|| per("memory_per_cpu", "c"))
            .or_else(|| per("memory_per_node", "n"))
    }

    fn fill(&self, row: &mut Row) -> Result<()> {
        let time = &self.time;
        if !time.is_object() {
            return Err(Error::Failed(
                "it has no `time`, so this is not the JSON of sacct; squeue's is not read".to_owned(),
            ));
        }
        let limit =
            time.get("limit").map(figure).map(|limit| if limit.is_empty() { "UNLIMITED".to_owned() } else { limit });
        let listed = |key: &str| {
            Some(Vec::from_iter(resources(&self.tres[key]).map(|(name, count)| format!("{name}={count}"))).join(","))
        };
        let cells = [
            Some(self.id()),
            positive(&self.job_id),
            Some(self.state().to_owned()),
            positive(&time["submission"]),
            positive(&time["eligible"]),
            self.start(),
            positive(&time["end"]),
            Some(figure(&time["elapsed"])),
            positive(&time["suspended"]).map(|seconds| format!("0:0:{seconds}")),
            limit,
            self.memory(),
            amount_of(&self.tres["allocated"], "cpu"),
            positive(&self.required["CPUs"]),
            positive(&self.allocation_nodes),
            listed("allocated"),
            listed("requested"),
        ];
        let user = if text(&self.user).is_empty() { &self.association["user"] } else { &self.user };
        let texts = [
            &self.name,
            user,
            &self.group,
            &self.partition,
            &self.account,
            &self.qos,
            &self.cluster,
            &self.constraints,
            &self.comment["job"],
            &self.working_directory,
            &self.nodes,
            &self.reservation["name"],
            &self.licenses,
            &self.submit_line,
        ];
        row.clear();
        cells.into_iter().for_each(|cell| row.push(cell.unwrap_or_default()));
        texts.into_iter().for_each(|value| row.push(text(value)));
        Ok(())
    }
}
