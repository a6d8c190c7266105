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

#[rustfmt::skip]
const USUAL_COLUMNS: [&str; 14] = [
    "job", "run_ms", "program", "input_type", "input_size", "text", "data", "rodata", "bss", "program_size",
    "io_every_ms", "io_ms", "storage", "wall_ms",
];
/// A file gains each of these at its right when it first gets a row that has it.
const FURTHER_COLUMNS: [&str; 3] = ["priority", "command", "file_bytes"];

/// A run that succeeded.
#[derive(Default)]
pub struct Row {
    pub declared: Declared,
    pub cpu: Nanos,
    pub wall: Nanos,
    pub peak_kib: Option<u64>,
    pub io: Option<Io>,
    pub command: String,
    /// The sizes of the files that the command names.
    pub file_bytes: String,
}

/// Which of the [`FURTHER_COLUMNS`] a file has, in its order.
#[derive(Default, Clone, PartialEq)]
pub(super) struct Layout(Vec<usize>);

impl Layout {
    pub fn of(header: &ByteRecord) -> Option<Self> {
        let is = |cell: &[u8], name: &str| cell.eq_ignore_ascii_case(name.as_bytes());
        let mut cells = header.iter();
        USUAL_COLUMNS.iter().all(|name| cells.next().is_some_and(|cell| is(cell, name))).then_some(())?;
        cells.map(|cell| FURTHER_COLUMNS.iter().position(|name| is(cell, name))).collect::<Option<_>>().map(Self)
    }

    pub fn widened_for(&self, rows: &[Row]) -> Self {
        let is_new = |&column: &usize| !self.0.contains(&column) && rows.iter().any(|row| row.has(column));
        Self(self.0.iter().copied().chain((0..FURTHER_COLUMNS.len()).filter(is_new)).collect())
    }

    fn headings(&self) -> impl Iterator<Item = &'static str> {
        USUAL_COLUMNS.into_iter().chain(self.0.iter().map(|&column| FURTHER_COLUMNS[column]))
    }

    /// Empty if the file lacks the column.
    pub fn cell<'a>(&self, row: &'a ByteRecord, heading: &str) -> &'a [u8] {
        self.headings().position(|known| known == heading).and_then(|place| row.get(place)).unwrap_or_default()
    }
}

/// What is kept of the file that is there.
#[derive(Default)]
pub(super) struct Earlier {
    pub rows: Vec<ByteRecord>,
    pub layout: Layout,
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
    let names = (1..).map(|count| earlier.last_job.saturating_add(count).to_string());
    write(path, &earlier, rows, names)
}

/// Replaces the file, which must be locked.
pub(super) fn write(path: &Path, earlier: &Earlier, rows: &[Row], names: impl Iterator<Item = String>) -> Result<()> {
    let layout = earlier.layout.widened_for(rows);
    write_atomically(path, |out| {
        let line_end = if earlier.bytes.windows(2).any(|pair| pair == b"\r\n") { "\r\n" } else { "\n" };
        let is_unchanged = !earlier.bytes.is_empty() && layout == earlier.layout;
        if is_unchanged {
            out.write_all(&earlier.bytes)?;
            out.write_all(if earlier.bytes.ends_with(b"\n") { b"" } else { line_end.as_bytes() })?;
        }
        let terminator = if line_end == "\n" { Terminator::Any(b'\n') } else { Terminator::CRLF };
        let mut writer = WriterBuilder::new().flexible(true).terminator(terminator).from_writer(out);
        if !is_unchanged {
            writer.write_record(layout.headings())?;
            for row in &earlier.rows {
                let added = std::iter::repeat_n(&b""[..], layout.0.len() - earlier.layout.0.len());
                writer.write_record(row.iter().chain(added))?;
            }
        }
        for (row, name) in rows.iter().zip(names) {
            writer.write_record(row.cells(name, &layout))?;
        }
        writer.flush()
    })
}

pub(super) fn reader<R: io::Read>(input: R) -> csv::Reader<R> {
    ReaderBuilder::new().flexible(true).trim(Trim::All).from_reader(input)
}

pub(super) fn earlier(path: &Path, append: bool) -> Result<Earlier> {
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
    let mut reader = reader(bytes.as_slice());
    let Some(layout) = Layout::of(reader.byte_headers().at(path.display())?) else {
        let wanted = USUAL_COLUMNS.join(",");
        fail!("{}:1: cannot append, because the header is not {wanted}; write to a new file", path.display());
    };
    let mut rows = reader.byte_records().collect::<Result<Vec<_>, _>>().at(path.display())?;
    rows.retain(|row| !row.as_slice().is_empty());
    let numbers = rows.iter().filter_map(|row| str::from_utf8(&row[0]).ok()?.parse().ok());
    let last_job = numbers.fold(rows.len() as u64, u64::max);
    Ok(Earlier { rows, layout, bytes, last_job })
}

impl Row {
    /// Whether it needs one of the [`FURTHER_COLUMNS`]. Those of a command come together, so a history widens only once.
    fn has(&self, column: usize) -> bool {
        if column == 0 { self.declared.priority.is_some() } else { !self.command.is_empty() }
    }

    pub(super) fn cells(&self, job: String, layout: &Layout) -> Vec<String> {
        let (declared, milliseconds) = (&self.declared, |time: Nanos| time::decimal(time, MILLISECOND));
        let number = |value: Option<f64>| value.map(|value| value.to_string()).unwrap_or_default();
        let texts = [&declared.program, &declared.input_type].map(|text| as_text(text).into_owned());
        let io = self.io.map_or(Default::default(), |io| [io.every, io.length].map(milliseconds));
        let last = [number(self.peak_kib.map(|kib| kib as f64)), milliseconds(self.wall)];
        let further = [&number(declared.priority), &self.command, &self.file_bytes];
        [
            &[job, milliseconds(self.cpu)][..],
            &texts,
            &[number(declared.input_size)],
            &declared.sections.sizes().map(|size| size.to_string()),
            &io,
            &last,
            &Vec::from_iter(layout.0.iter().map(|&column| as_text(further[column]).into_owned())),
        ]
        .concat()
    }
}
