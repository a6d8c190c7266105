//! A joblog as the list of the jobs that have ended.

use std::time::{SystemTime, UNIX_EPOCH};

use turnaround_core::error::Result;
use turnaround_core::time::{Nanos, seconds};

use super::fields::{FIELDS, command_in, fields_of, is_header, is_meant_as_job};
use crate::trace::text::lines::{Place, lines_of};
use crate::trace::text::number;

const NO_RECORD: &str = "this is not a line of a joblog, which has nine fields between tabs, with whole numbers for Seq, \
    Exitval and Signal; nothing is run";

pub struct Record {
    pub seq: usize,
    pub exit_code: i32,
    pub signal: i32,
    pub command: String,
}

impl Record {
    pub fn has_succeeded(&self) -> bool {
        (self.exit_code, self.signal) == (0, 0)
    }

    /// `received` counts the bytes of its standard output.
    pub fn line(&self, began: SystemTime, wall: Nanos, received: u64) -> String {
        let Self { seq, exit_code, signal, command } = self;
        let (began, wall) = (began.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64(), seconds(wall));
        let command = command.replace('\n', "\0");
        format!("{seq}\t:\t{began:.3}\t{wall:10.3}\t0\t{received}\t{exit_code}\t{signal}\t{command}\n")
    }
}

/// With the length of the text, less a last line that was cut off.
pub fn records(source: &str, text: &[u8]) -> Result<(Vec<Record>, usize)> {
    let last = text.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
    let is_cut = last.len() < text.len() && fields_of(last).len() < FIELDS;
    let whole = &text[..text.len() - if is_cut { last.len() } else { 0 }];
    let mut records = Vec::<Record>::new();
    for (line, text) in (1..).zip(lines_of(whole.strip_prefix("\u{feff}".as_bytes()).unwrap_or(whole))) {
        let fields = fields_of(text);
        let integer = |field: &[u8]| str::from_utf8(field).ok()?.parse().ok();
        match (&fields[..], records.last_mut()) {
            _ if text.trim_ascii().is_empty() || is_header(text.trim_ascii_start()) => {}
            (&[seq, _, _, _, _, _, code, signal, command], _)
                if let (Ok(seq), Some(exit_code), Some(signal)) =
                    (number::whole(seq), integer(code), integer(signal)) =>
            {
                records.push(Record { seq, exit_code, signal, command: command_in(command) });
            }
            (_, Some(above)) if !is_meant_as_job(&fields) => above.command += &format!("\n{}", command_in(text)),
            _ => return Err(Place { source, line }.error(NO_RECORD)),
        }
    }
    Ok((records, whole.len()))
}
