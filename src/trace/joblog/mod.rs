//! GNU parallel's `--joblog`. A start is not an arrival, so all jobs are ready at once, in the order of their input.

use turnaround_core::error::Result;
use turnaround_core::time::SECOND;

use super::builder::{Builder, Entry};
use super::command_line::CommandLine;
use super::text::lines::{INCOMPLETE_LAST_LINE, Lines, lines_of, shown};
use super::text::number;

const FIELDS: usize = 9;

fn is_header(line: &[u8]) -> bool {
    line.to_ascii_lowercase().starts_with(b"seq\thost\tstarttime\tjobruntime")
}

pub fn recognises(head: &[u8]) -> bool {
    lines_of(head).take(100).any(is_header)
}

pub fn read(mut lines: Lines, builder: &mut Builder) -> Result<()> {
    let mut above_header = recognises(lines.head());
    let (mut jobs, mut short_line) = (Vec::new(), None);
    while lines.advance()? {
        let (line, place) = (lines.current().trim_ascii_start(), lines.place());
        if line.is_empty() {
            continue;
        }
        if let Some(error) = short_line {
            return Err(error);
        }
        if above_header || is_header(line) {
            builder.skip("repeated header", (!above_header).into());
            above_header &= !is_header(line);
            continue;
        }
        let fields = Vec::from_iter(line.splitn(FIELDS, |&byte| byte == b'\t').map(<[u8]>::trim_ascii));
        let [seq, _, _, run, _, _, _, _, command] = fields[..] else {
            short_line = Some(place.error(format_args!("the joblog line has {} of {FIELDS} fields", fields.len())));
            continue;
        };
        let complain = |cell, name, fault| place.error(format_args!("`{}` in column `{name}` {fault}", shown(cell)));
        let seq: u64 = number::whole(seq).map_err(|fault| complain(seq, "Seq", fault))?;
        let run = number::scaled(run, SECOND).map_err(|fault| complain(run, "JobRuntime", fault))?;
        if builder.admits(run) {
            let declared =
                builder.declare([command], || Ok(CommandLine::parse(&String::from_utf8_lossy(command)).declared()))?;
            jobs.push((seq, run, declared));
            builder.check_room(jobs.len(), place)?;
        }
    }
    builder.skip(INCOMPLETE_LAST_LINE, short_line.is_some().into());
    jobs.sort_by_key(|job| job.0);
    jobs.into_iter().try_for_each(|(seq, run, declared)| {
        builder.push(&seq.to_string(), Entry { run, declared, ..Entry::default() }, lines.place())
    })
}
