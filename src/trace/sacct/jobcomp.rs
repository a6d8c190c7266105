//! The job completion log of `JobCompType=jobcomp/filetxt`: a line of `Key=value` for each run, with nothing quoted.

use memchr::memmem;
use turnaround_core::error::Result;

use super::log::Log;
use super::row::Row;
use crate::trace::builder::Builder;
use crate::trace::limits::LINE_BYTES;
use crate::trace::text::dates::Dates;
use crate::trace::text::lines::{INCOMPLETE_LAST_LINE, Lines, Place, lines_of};

const ISO_LENGTH: usize = "2026-01-31T14:05:00".len();
/// The fields that [`fill`] works out.
const DERIVED: [&str; 6] = ["jobid", "jobidraw", "jobname", "user", "group", "state"];
/// `sacct`'s name and the log's key. Old versions have neither of the last two.
const COPIED: [(&str, &str); 14] = [
    ("partition", "Partition"),
    ("timelimitraw", "TimeLimit"),
    ("start", "StartTime"),
    ("end", "EndTime"),
    ("nodelist", "NodeList"),
    ("nnodes", "NodeCnt"),
    ("alloccpus", "ProcCnt"),
    ("reservation", "ReservationName"),
    ("reqtres", "Tres"),
    ("account", "Account"),
    ("qos", "QOS"),
    ("cluster", "Cluster"),
    ("submit", "SubmitTime"),
    ("eligible", "EligibleTime"),
];

fn starts_a_record(line: &[u8]) -> bool {
    let after_id =
        line.trim_ascii_start().strip_prefix(b"JobId=").and_then(|rest| rest.splitn(2, |&byte| byte == b' ').nth(1));
    after_id.is_some_and(|rest| rest.starts_with(b"UserId="))
}

pub fn recognises(head: &[u8]) -> bool {
    lines_of(head).take(100).any(starts_a_record)
}

pub fn read(mut lines: Lines, builder: &mut Builder) -> Result<()> {
    let has_submit = memmem::find(lines.head(), b" SubmitTime=").is_some();
    let copied = &COPIED[..COPIED.len() - if has_submit { 0 } else { 2 }];
    let names = Vec::from_iter(DERIVED.into_iter().chain(copied.iter().map(|&(name, _)| name)));
    let mut start = Place { line: 1, ..lines.place() };
    let mut log = Log::new(&names, Dates::new(lines.head(), None), start, builder)?;
    let (mut record, mut row) = (String::new(), Row::default());
    while lines.advance()? {
        let line = lines.current();
        match (record.is_empty(), starts_a_record(line)) {
            (true, true) => start = lines.place(),
            (true, false) => {
                builder.skip("line that is no job", (!line.trim_ascii().is_empty()).into());
                continue;
            }
            (false, true) => return Err(start.error("the job's line breaks off")),
            (false, false) => record.push('\n'),
        }
        record.push_str(String::from_utf8_lossy(line).trim_end_matches(['\r', '\n']));
        if record.len() > LINE_BYTES {
            return Err(start.too_long("the job's line"));
        }
        if fill(&mut row, &record, copied).is_some() {
            log.take(&row, builder).map_err(|error| start.error(error))?;
            builder.check_room(log.runs(), start)?;
            record.clear();
        }
    }
    builder.skip(INCOMPLETE_LAST_LINE, record.lines().filter(|line| !line.trim().is_empty()).count() as u64);
    log.finish(builder)
}

/// `None` while the record is incomplete, as after a newline in its name or folder.
fn fill(row: &mut Row, record: &str, copied: &[(&str, &str)]) -> Option<()> {
    let (owner, rest) = record.trim_start().strip_prefix("JobId=")?.split_once(" Name=")?;
    let (raw_id, owner) = owner.split_once(" UserId=")?;
    let (user, group) = owner.split_once(" GroupId=").unwrap_or((owner, ""));
    let (name, rest) = rest.rsplit_once(" JobState=")?;
    let (state, rest) = rest.split_once(' ')?;
    let pairs = Vec::from_iter(rest.split(' ').filter_map(|word| word.split_once('=')));
    let value = |key: &str| pairs.iter().find(|pair| pair.0 == key).map(|pair| pair.1);
    // Old versions stop after the nodes or the folder, and like all versions end the line with a space.
    let is_old = copied.len() < COPIED.len() || rest.ends_with(' ') && value("ReservationName").is_none();
    let has_last_time = value("EligibleTime").is_some_and(|time| !rest.ends_with(time) || time.len() >= ISO_LENGTH);
    if !(has_last_time || value("ExitCode").is_some() || is_old && value("NodeCnt").is_some()) {
        return None;
    }
    row.clear();
    match (value("ArrayJobId").zip(value("ArrayTaskId")), value("HetJobId").zip(value("HetJobOffset"))) {
        (Some((array, task)), _) => row.push(format_args!("{array}_{task}")),
        (_, Some((leader, offset))) => row.push(format_args!("{leader}+{offset}")),
        _ => row.push(raw_id),
    }
    let [user, group] = [user, group].map(|text| text.rsplit_once('(').map_or(text, |(name, _)| name));
    // The log drops the flags of a state, and without its flag a run that was requeued reads as pending.
    let state = if state == "PENDING" { "REQUEUED" } else { state };
    [raw_id, name, user, group, state].into_iter().for_each(|cell| row.push(cell));
    copied.iter().for_each(|(_, key)| row.push(value(key).unwrap_or("")));
    Some(())
}
