//! Telling Slurm's logs from other files, and from each other.

use turnaround_core::error::{Result, misuse};

use super::header::find_header;
use super::{headless, jobcomp, json, table};
use crate::trace::builder::Builder;
use crate::trace::text::lines::Lines;

fn names_its_values(head: &[u8]) -> bool {
    json::recognises(head) || jobcomp::recognises(head)
}

/// Whether it has no header, so that a word in its first line must not be taken for a heading.
pub fn starts_with_a_job(head: &[u8]) -> bool {
    names_its_values(head) || headless::recognises(head)
}

pub fn recognises(head: &[u8]) -> bool {
    starts_with_a_job(head) || find_header(head, false).is_some()
}

/// Whether it is as Slurm prints it, and so no CSV.
pub fn is_untouched(head: &[u8]) -> bool {
    names_its_values(head) || find_header(head, false).is_some_and(|header| header.is_saccts_own())
}

pub fn read(lines: Lines, builder: &mut Builder) -> Result<()> {
    let head = lines.head();
    if names_its_values(head) && !builder.options.column_names.is_empty() {
        misuse!("--columns does not apply to {}, which names its own fields", lines.place().source);
    }
    match () {
        _ if json::recognises(head) || head.trim_ascii_start().starts_with(b"{") => json::read(lines, builder),
        _ if jobcomp::recognises(head) => jobcomp::read(lines, builder),
        _ => table::read(lines, builder),
    }
}
