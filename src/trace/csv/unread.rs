//! Columns that are not read, though they look as if they should be.

use super::layout::{Layout, may_be_number};
use crate::trace::columns::Column;
use crate::trace::options::{ReadOptions, Role};
use crate::trace::text::heading::{Heading, size_unit, words};
use crate::trace::text::table::Table;

/// A role, how a word of a heading for it may start, and whole headings that may mean it.
#[rustfmt::skip]
const SIGNS: [(Column, &[&str], &[&str]); 11] = [
    (Column::Arrival, &["arriv", "submi", "release", "creat", "enqueue"], &["time", "timestamp", "date", "start", "starttime", "queued", "ready"]),
    (Column::Run, &["burst", "duration", "runtime"], &["elapsed", "length"]),
    (Column::Io, &["disk", "block", "sleep"], &[]),
    (Column::Priority, &["priorit"], &[]),
    (Column::Requested, &["timelimit", "estimat"], &["limit", "timelimit", "walltime", "reqtime", "timereq", "request"]),
    (Column::Width, &[], &["cpus", "cores", "procs", "processors", "ncpus", "nprocs", "numcpus", "cpunum", "alloccpus", "nodes"]),
    (Column::User, &[], &["username", "userid", "uid", "owner"]),
    (Column::Program, &[], &["app", "application", "executable", "command", "programname"]),
    (Column::Storage, &[], &["memory", "mem"]),
    (Column::InputSize, &[], &["size", "input"]),
    (Column::Job, &[], &["name", "task", "taskid", "taskname", "proc", "processes", "jobs"]),
];

/// How the headings of results start. A table may well hold them, and none is a role.
const RESULTS: [&str; 12] =
    ["wait", "wt", "turnaround", "tat", "complet", "ct", "finish", "end", "exit", "respon", "rt", "wall"];

fn resembles(heading: &Heading, column: Column) -> bool {
    let (name, words) = (heading.name.as_str(), words(&heading.label));
    let typos = |known: &str| usize::from(known.len() >= 5) + usize::from(known.len() >= 9);
    let is_misspelt = column.names().iter().any(|known| strsim::osa_distance(name, known) <= typos(known));
    let has_sign = SIGNS.iter().filter(|signs| signs.0 == column).any(|(_, starts, names)| {
        names.contains(&name) || words.iter().any(|word| starts.iter().any(|start| word.starts_with(start)))
    });
    let says_io = column == Column::Io
        && (words.iter().any(|word| word.trim_end_matches(|last: char| last.is_ascii_digit()) == "io")
            || heading.label.to_lowercase().contains("i/o")
            || name.starts_with("iot"));
    let is_size = !heading.unit.is_empty() && size_unit(&heading.unit).is_some() && heading.time_unit().is_none();
    (is_misspelt || has_sign || says_io || column.rarer_names().contains(&name)) && !(column.is_time() && is_size)
}

fn is_number_or_date(cell: &[u8]) -> bool {
    2 * cell.iter().filter(|byte| byte.is_ascii_digit()).count() > cell.len()
}

/// For a table whose columns `--columns` has named, though the line above its rows has these cells.
pub fn contradiction(above: &[&[u8]], table: &Table) -> Option<String> {
    let pairs = above.iter().map(|cell| Heading::parse(cell)).zip(table.headings());
    let differ = |(own, given): &(Heading, &Heading)| {
        Column::headed(own).zip(Column::headed(given)).is_some_and(|(own, given)| own != given)
    };
    let (own, given) = pairs.filter(|_| above.len() >= table.headings().len()).find(differ)?;
    Some(format!(
        "--columns reads the column `{}` as `{}`; leave --columns out to go by the file's header",
        own.label, given.label
    ))
}

/// `table` is on its first job.
pub fn doubts(table: &Table, layout: &Layout, options: &ReadOptions) -> Vec<String> {
    let lacks = |column| layout.slot(column).is_none();
    let is_chosen = |column| options.columns.iter().any(|mapping| mapping.role == Role::Own(column));
    let mut doubts = Vec::new();
    let mut unknown_numbers = Vec::new();
    for &position in &layout.unread {
        let heading = &table.headings()[position];
        let cell = table.cell(position);
        let is_open = |column| match column {
            Column::Job | Column::User | Column::Program => lacks(column),
            _ if !may_be_number(cell) => false,
            Column::Run => !is_chosen(column) && layout.end.is_none(),
            Column::Bursts => !layout.has_bursts(),
            Column::Arrival if column.rarer_names().contains(&&*heading.name) => !is_chosen(column),
            _ => lacks(column),
        };
        let label = &heading.label;
        let looks_like =
            [Column::Io].into_iter().chain(Column::all()).find(|&column| is_open(column) && resembles(heading, column));
        match looks_like {
            Some(Column::Io) => doubts.push(format!("the column `{label}` is not read; {IO_NEEDS}")),
            Some(column) => {
                let flag = Role::Own(column).flag(label, None);
                doubts.push(format!("the column `{label}` is not read; if it is the `{}`, give {flag}", column.role()));
            }
            None if options.run_times_optional
                && layout.elapsed.is_none()
                && strsim::osa_distance(&heading.name, "elapsed") <= 2 =>
            {
                let flag = Role::Elapsed.flag(label, None);
                doubts.push(format!("the column `{label}` is not read; if it is the time already run, give {flag}"));
            }
            // A history of `run` has these.
            None if ["command", "file_bytes"].contains(&label.as_str()) => {}
            None if RESULTS.iter().any(|start| heading.name.starts_with(start)) || heading.name.is_empty() => {}
            None => unknown_numbers.extend(is_number_or_date(cell).then_some(label)),
        }
    }
    if let (Some(first), true) = (unknown_numbers.first(), lacks(Column::Arrival) && !options.run_times_optional) {
        let labels = Vec::from_iter(unknown_numbers.iter().take(10).map(|label| format!("`{label}`"))).join(", ");
        let flag = Role::Own(Column::Arrival).flag(first, None);
        doubts.push(format!("no column is read as the arrival, and these are not read at all: {labels}; if one is the arrival, name it, as in {flag}"));
    }
    if let [Some(alone), None] | [None, Some(alone)] = [Column::Io, Column::IoEvery].map(|column| layout.slot(column)) {
        doubts.push(format!("the column `{}` has no effect; {IO_NEEDS}", table.headings()[alone.position].label));
    }
    doubts
}

const IO_NEEDS: &str = "I/O takes two columns: `io_every_ms`, the CPU time between I/Os, and `io_ms`, the length of each; \
    or else a job's bursts, as `bursts_ms` or as columns such as CPU1, IO1, CPU2";
