//! Writing a Pro-log, new or extended.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind};
use std::path::Path;

use csv::{ByteRecord, ReaderBuilder, Terminator, Trim, WriterBuilder};
use turnaround_core::error::{Context, Result, fail};
use turnaround_core::job::Declared;
use turnaround_core::time::{self, MILLISECOND, Nanos};

use super::blocking::Io;
use super::program::folder_of;
use crate::files::write_atomically;
use crate::trace::as_text;

/// The last is written only where programs have classes.
#[rustfmt::skip]
pub const COLUMNS: [&str; 15] = [
    "job", "run_ms", "program", "input_type", "input_size", "text", "data", "rodata", "bss", "program_size",
    "io_every_ms", "io_ms", "storage", "wall_ms", "priority",
];

/// A run that succeeded.
pub struct Row {
    pub declared: Declared,
    pub cpu: Nanos,
    pub wall: Nanos,
    pub peak_kib: Option<u64>,
    pub io: Option<Io>,
}

/// What is kept of the file that is there.
#[derive(Default)]
struct Earlier {
    rows: Vec<ByteRecord>,
    has_priorities: bool,
    bytes: Vec<u8>,
    last_job: u64,
}

/// Finds out, before any run, whether the rows could be saved. Returns the job number that they would follow.
pub fn check(path: &Path, append: bool) -> Result<u64> {
    check_place(path, append)?;
    Ok(earlier(path, append)?.last_job)
}

pub fn check_place(path: &Path, append: bool) -> Result<()> {
    let cannot_write = format!("cannot write {}", path.display());
    if path.is_dir() {
        fail!("{cannot_write}: it is a folder");
    }
    let is_stream = path == Path::new("-") || (path.exists() && !path.is_file());
    if is_stream && append {
        fail!("{cannot_write}: --append needs a regular file");
    }
    if !is_stream {
        tempfile::tempfile_in(folder_of(path)).at(cannot_write)?;
    }
    Ok(())
}

/// Keeps other writers out until it is dropped.
pub(super) fn locked(path: &Path) -> io::Result<File> {
    loop {
        let file = OpenOptions::new().read(true).append(true).create(true).open(path)?;
        file.lock()?;
        // The writer that we waited for may have replaced the file.
        if same_file::Handle::from_file(file.try_clone()?)? == same_file::Handle::from_path(path)? {
            return Ok(file);
        }
    }
}

pub fn save(path: &Path, append: bool, rows: &[Row]) -> Result<()> {
    // No history can grow in a file that cannot be locked, so the rows are saved anyway.
    let _lock = append.then(|| locked(path));
    // Read again, to keep what was added while the programs ran.
    let earlier = earlier(path, append)?;
    let has_priorities = earlier.has_priorities || rows.iter().any(|row| row.declared.priority.is_some());
    let columns = COLUMNS.len() - usize::from(!has_priorities);
    write_atomically(path, |out| {
        let line_end = if earlier.bytes.windows(2).any(|pair| pair == b"\r\n") { "\r\n" } else { "\n" };
        let is_unchanged = !earlier.bytes.is_empty() && has_priorities == earlier.has_priorities;
        if is_unchanged {
            out.write_all(&earlier.bytes)?;
            out.write_all(if earlier.bytes.ends_with(b"\n") { b"" } else { line_end.as_bytes() })?;
        }
        let terminator = if line_end == "\n" { Terminator::Any(b'\n') } else { Terminator::CRLF };
        let mut writer = WriterBuilder::new().flexible(true).terminator(terminator).from_writer(out);
        if !is_unchanged {
            writer.write_record(&COLUMNS[..columns])?;
            earlier.rows.iter().try_for_each(|row| writer.write_record(row.iter().chain([&b""[..]])))?;
        }
        for (row, count) in rows.iter().zip(1..) {
            writer.write_record(&row.cells(earlier.last_job.saturating_add(count).to_string())[..columns])?;
        }
        writer.flush()
    })
}

fn earlier(path: &Path, append: bool) -> Result<Earlier> {
    if !append {
        return Ok(Earlier::default());
    }
    let bytes = match fs::read(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Vec::new(),
        read => read.at(path.display())?,
    };
    if bytes.trim_ascii().is_empty() {
        return Ok(Earlier::default());
    }
    let mut reader = ReaderBuilder::new().flexible(true).trim(Trim::All).from_reader(bytes.as_slice());
    let header = reader.byte_headers().at(path.display())?;
    let has_priorities = header.len() == COLUMNS.len();
    let wanted = &COLUMNS[..COLUMNS.len() - usize::from(!has_priorities)];
    if !header.iter().map(<[u8]>::to_ascii_lowercase).eq(wanted.iter().map(|name| name.as_bytes())) {
        fail!(
            "{}:1: cannot append, because the header is not {}; write to a new file",
            path.display(),
            wanted.join(",")
        );
    }
    let mut rows = reader.byte_records().collect::<Result<Vec<_>, _>>().at(path.display())?;
    rows.retain(|row| !row.as_slice().is_empty());
    let numbers = rows.iter().filter_map(|row| str::from_utf8(&row[0]).ok()?.parse().ok());
    let last_job = numbers.fold(rows.len() as u64, u64::max);
    Ok(Earlier { rows, has_priorities, bytes, last_job })
}

impl Row {
    pub(super) fn cells(&self, job: String) -> Vec<String> {
        let (declared, milliseconds) = (&self.declared, |time: Nanos| time::decimal(time, MILLISECOND));
        let number = |value: Option<f64>| value.map(|value| value.to_string()).unwrap_or_default();
        let texts = [&declared.program, &declared.input_type].map(|text| as_text(text).into_owned());
        let io = self.io.map_or(Default::default(), |io| [io.every, io.length].map(milliseconds));
        let last = [number(self.peak_kib.map(|kib| kib as f64)), milliseconds(self.wall), number(declared.priority)];
        [
            &[job, milliseconds(self.cpu)][..],
            &texts,
            &[number(declared.input_size)],
            &declared.sections.sizes().map(|size| size.to_string()),
            &io,
            &last,
        ]
        .concat()
    }
}
