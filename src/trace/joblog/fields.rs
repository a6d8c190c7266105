//! The lines of a joblog.

use turnaround_core::time::SECOND;

use crate::trace::text::number;

pub const HEADER: &str = "Seq\tHost\tStarttime\tJobRuntime\tSend\tReceive\tExitval\tSignal\tCommand\n";
pub const FIELDS: usize = 9;

pub fn is_header(line: &[u8]) -> bool {
    const START: &[u8] = b"seq\thost\tstarttime\tjobruntime";
    line.get(..START.len()).is_some_and(|start| start.eq_ignore_ascii_case(START))
}

pub fn fields_of(line: &[u8]) -> Vec<&[u8]> {
    line.trim_ascii_start().splitn(FIELDS, |&byte| byte == b'\t').map(<[u8]>::trim_ascii).collect()
}

pub fn is_digits(field: &[u8]) -> bool {
    !field.is_empty() && field.iter().all(u8::is_ascii_digit)
}

/// Seconds since 1970, in 1973 or later.
pub fn is_start_time(field: &[u8]) -> bool {
    number::scaled(field, SECOND).is_ok_and(|time| time > 100_000_000 * SECOND)
}

/// Whether it was meant as a job's line, sound or not, and is no part of a command.
pub fn is_meant_as_job(fields: &[&[u8]]) -> bool {
    match fields {
        [seq, _, start, ..] if fields.len() == FIELDS => is_digits(seq) || is_start_time(start),
        [seq, _, start, ..] => is_digits(seq) && start.first().is_none_or(u8::is_ascii_digit),
        [seq, host] => is_digits(seq) && *host == b":",
        _ => false,
    }
}

/// Newer versions of GNU parallel write a newline as a NUL.
pub fn command_in(field: &[u8]) -> String {
    String::from_utf8_lossy(field).replace('\0', "\n")
}
