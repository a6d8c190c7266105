//! Recognising a trace's format, and handing it to that format's reader.

use std::io::Read;
use std::path::Path;

use turnaround_core::error::{Error, Result, misuse};

use super::builder::Builder;
use super::jobs::Trace;
use super::options::{Format, ReadOptions};
use super::text::lines::Lines;
use super::text::unpack;
use super::{csv, joblog, sacct, sched, swf};

/// A new format is one folder and one entry in [`READERS`].
struct Reader {
    format: Format,
    /// Judges by the first 64 KiB.
    recognises: fn(head: &[u8]) -> bool,
    read: fn(Lines<'_>, &mut Builder<'_>) -> Result<()>,
}

/// Tried in order.
const READERS: [Reader; 5] = [
    Reader { format: Format::Joblog, recognises: joblog::recognises, read: joblog::read },
    Reader { format: Format::Sacct, recognises: sacct::recognises, read: sacct::read },
    Reader { format: Format::Swf, recognises: swf::recognises, read: swf::read },
    Reader { format: Format::Sched, recognises: sched::recognises, read: sched::read },
    Reader { format: Format::Csv, recognises: |_| true, read: csv::read },
];

/// Reads a trace of any format, plain or gzipped. `-` is standard input.
pub fn read(path: &Path, options: &ReadOptions) -> Result<Trace> {
    let (source, input) = unpack::open(path)?;
    read_from(&source, input, options)
}

/// As [`read`]; `source` names the input in messages.
pub fn read_from(source: &str, input: impl Read, options: &ReadOptions) -> Result<Trace> {
    let lines = Lines::new(source, input)?;
    let mut builder = Builder::new(source, options);
    let is_mapped = !options.columns.is_empty() && !sacct::is_untouched(lines.head());
    let by_names = (!options.column_names.is_empty())
        .then(|| if sacct::are_field_names(&options.column_names) { Format::Sacct } else { Format::Csv });
    let is_headless_log = joblog::starts_with_a_job(lines.head()) || sacct::starts_with_a_job(lines.head());
    let is_own = csv::has_own_header(lines.head()) && !is_headless_log;
    let told = options.format.or(by_names).or((is_mapped || is_own).then_some(Format::Csv));
    let is_it = |reader: &&Reader| told.map_or_else(|| (reader.recognises)(lines.head()), |told| told == reader.format);
    let reader = READERS.iter().find(is_it).unwrap_or(&READERS[READERS.len() - 1]);
    for (flag, given, formats) in [
        ("--column", !options.columns.is_empty(), &[Format::Csv][..]),
        ("--columns", !options.column_names.is_empty(), &[Format::Csv, Format::Sacct]),
        ("--feature", !options.features.is_empty() && !options.features_optional, &[Format::Csv, Format::Sacct]),
        ("--partition", options.partition.is_some(), &[Format::Sacct, Format::Swf]),
    ] {
        if given && !formats.contains(&reader.format) {
            misuse!(
                "{flag} does not apply to {source}, which is read as {}",
                format!("{:?}", reader.format).to_lowercase()
            );
        }
    }
    let is_coloured = reader.format != Format::Sched && memchr::memmem::find(lines.head(), b"\x1b[").is_some();
    (reader.read)(lines, &mut builder).map_err(|error| match error {
        Error::Failed(message) if is_coloured => {
            Error::Failed(format!("{message} (the file has a terminal's colour codes; save it without them)"))
        }
        error => error,
    })?;
    builder.finish()
}
