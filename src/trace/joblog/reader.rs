//! A joblog as a trace. A start is not an arrival, so all jobs are ready at once, in the order of their input.

use turnaround_core::error::Result;
use turnaround_core::time::{Nanos, SECOND};

use super::fields::{FIELDS, command_in, fields_of, is_digits, is_header, is_meant_as_job, is_start_time};
use crate::trace::builder::{Builder, Entry};
use crate::trace::command_line::CommandLine;
use crate::trace::limits::LINE_BYTES;
use crate::trace::text::lines::{INCOMPLETE_LAST_LINE, Lines, Place, lines_of, shown};
use crate::trace::text::number;
use crate::trace::text::table::{ABOVE_HEADER, REPEATED_HEADER};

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
            let parse = || Ok(CommandLine::parse(&command_in(&self.command)).declared());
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
