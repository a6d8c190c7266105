//! GNU parallel's `--joblog`. A start is not an arrival, so all jobs are ready at once, in the order of their input.

use turnaround_core::error::Result;
use turnaround_core::time::{Nanos, SECOND};

use super::builder::{Builder, Entry};
use super::command_line::CommandLine;
use super::limits::LINE_BYTES;
use super::text::lines::{INCOMPLETE_LAST_LINE, Lines, Place, lines_of, shown};
use super::text::number;
use super::text::table::{ABOVE_HEADER, REPEATED_HEADER};

const FIELDS: usize = 9;

fn is_header(line: &[u8]) -> bool {
    const START: &[u8] = b"seq\thost\tstarttime\tjobruntime";
    line.get(..START.len()).is_some_and(|start| start.eq_ignore_ascii_case(START))
}

fn fields_of(line: &[u8]) -> Vec<&[u8]> {
    line.trim_ascii_start().splitn(FIELDS, |&byte| byte == b'\t').map(<[u8]>::trim_ascii).collect()
}

fn is_digits(field: &[u8]) -> bool {
    !field.is_empty() && field.iter().all(u8::is_ascii_digit)
}

/// Seconds since 1970, in 1973 or later.
fn is_start_time(field: &[u8]) -> bool {
    number::scaled(field, SECOND).is_ok_and(|time| time > 100_000_000 * SECOND)
}

/// Whether it was meant as a job's line, sound or not, and is no part of a command.
fn is_meant_as_job(fields: &[&[u8]]) -> bool {
    match fields {
        [seq, _, start, ..] if fields.len() == FIELDS => is_digits(seq) || is_start_time(start),
        [seq, _, start, ..] => is_digits(seq) && start.first().is_none_or(u8::is_ascii_digit),
        [seq, host] => is_digits(seq) && *host == b":",
        _ => false,
    }
}

/// `--joblog +FILE` writes no header.
pub fn starts_with_a_job(head: &[u8]) -> bool {
    let first = lines_of(head).find(|line| !line.trim_ascii().is_empty()).unwrap_or_default();
    let [seq, _, start, ref figures @ .., _] = fields_of(first)[..] else { return false };
    is_digits(seq)
        && is_start_time(start)
        && figures.len() == 5
        && figures.iter().all(|field| number::real(field).is_ok())
}

pub fn recognises(head: &[u8]) -> bool {
    starts_with_a_job(head) || lines_of(head).take(100).any(is_header)
}

/// The jobs so far. The last is open, since the next line may be more of its command.
#[derive(Default)]
struct Jobs {
    closed: Vec<(u64, Nanos, u32)>,
    open: Option<(u64, Nanos)>,
    command: Vec<u8>,
}

impl Jobs {
    fn close(&mut self, builder: &mut Builder, place: Place) -> Result<()> {
        if let Some((seq, run)) = self.open.take().filter(|&(_, run)| builder.admits(run)) {
            let parse = || {
                // Newer versions write a newline as a NUL. It ends a command, unless a backslash comes first.
                let script = String::from_utf8_lossy(&self.command).replace('\0', "\n");
                Ok(CommandLine::parse(&script.replace("\\\n", " ").replace('\n', "\n;")).declared())
            };
            self.closed.push((seq, run, builder.declare([&self.command[..]], parse)?));
        }
        self.command.clear();
        builder.check_room(self.closed.len(), place)
    }
}

pub fn read(mut lines: Lines, builder: &mut Builder) -> Result<()> {
    let (mut jobs, mut short_line, mut has_begun) = (Jobs::default(), None, false);
    let (mut joined_lines, mut first_joined) = (0u64, None);
    while lines.advance()? {
        let (line, place) = (lines.current().trim_ascii_start(), lines.place());
        if line.is_empty() {
            continue;
        }
        if let Some(error) = short_line {
            return Err(error);
        }
        let fields = fields_of(line);
        if is_header(line) {
            jobs.close(builder, place)?;
            builder.skip(REPEATED_HEADER, std::mem::replace(&mut has_begun, true).into());
            continue;
        }
        let is_job = is_meant_as_job(&fields);
        if !is_job && !has_begun {
            builder.skip(ABOVE_HEADER, 1);
            continue;
        }
        if !is_job && jobs.open.is_some() {
            jobs.command.push(b'\n');
            jobs.command.extend(line.trim_ascii_end());
            if jobs.command.len() > LINE_BYTES {
                return Err(place.too_long("the command"));
            }
            (joined_lines, first_joined) = (joined_lines + 1, first_joined.or(Some(place.line)));
            continue;
        }
        let [seq, _, _, run, _, _, _, _, command] = fields[..] else {
            short_line = Some(place.error(format_args!("the joblog line has {} of {FIELDS} fields", fields.len())));
            continue;
        };
        let complain = |cell, name, fault| place.error(format_args!("`{}` in column `{name}` {fault}", shown(cell)));
        let seq = number::whole(seq).map_err(|fault| complain(seq, "Seq", fault))?;
        let run = number::scaled(run, SECOND).map_err(|fault| complain(run, "JobRuntime", fault))?;
        jobs.close(builder, place)?;
        (jobs.open, has_begun) = (Some((seq, run)), true);
        jobs.command.extend(command);
    }
    jobs.close(builder, lines.place())?;
    builder.skip(INCOMPLETE_LAST_LINE, short_line.is_some().into());
    match (first_joined, joined_lines) {
        (Some(line), 1) => builder.doubt(format!("line {line} is read as more of the command above it")),
        (Some(line), count) => {
            builder.doubt(format!("{count} lines, from line {line} on, are read as more of the commands above them"))
        }
        (None, _) => {}
    }
    jobs.closed.sort_by_key(|job| job.0);
    jobs.closed.into_iter().try_for_each(|(seq, run, declared)| {
        builder.push(&seq.to_string(), Entry { run, declared, ..Entry::default() }, lines.place())
    })
}
