//! A CSV file as people save it, turned into rows of cells. It knows nothing about jobs.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io;
use std::io::Read;
use std::ops::Range;

use csv::ByteRecord;
use turnaround_core::error::{Error, Result, fail};

use super::decimal_mark::DecimalMark;
use super::heading::Heading;
use super::lines::{INCOMPLETE_LAST_LINE, Lines, Place, lines_of, shown};
use super::number;
use super::number::Fault;
use crate::trace::limits::LINE_BYTES;

const SEPARATORS: [u8; 3] = *b",;\t";
/// The header is looked for among this many lines.
const HEADER_SEARCH: usize = 100;
/// How a spreadsheet formula can start, and the mark that prevents one.
const NEEDS_MARK: [char; 7] = ['=', '+', '-', '@', '\t', '\r', '\''];

/// Marks a cell that a spreadsheet would take for a formula. [`Table::text`] removes the mark.
pub fn as_text(cell: &str) -> Cow<'_, str> {
    if cell.starts_with(NEEDS_MARK) { format!("'{cell}").into() } else { cell.into() }
}

pub struct Table<'a> {
    reader: csv::Reader<Feed<'a>>,
    header: ByteRecord,
    headings: Vec<Heading>,
    separator: u8,
    /// Where the cells are in the current line; empty if the row has quotes.
    plain_cells: Vec<Range<usize>>,
    quoted_cells: ByteRecord,
    decimal_mark: DecimalMark<'a>,
    skipped: BTreeMap<&'static str, u64>,
}

impl<'a> Table<'a> {
    /// Stops on the header: the line, and the separator, whose headings have the most `weight`.
    pub fn open(mut lines: Lines<'a>, weight: impl Fn(&Heading) -> usize) -> Result<Self> {
        let source = lines.place().source;
        let (title_lines, separator, found) = find_header(lines.head(), weight);
        if found == 0 && lines.head().contains(&0) {
            fail!("{source} is not text; save it as CSV, and if it is compressed, use gzip or unpack it");
        }
        for _ in 0..title_lines {
            lines.advance()?;
        }
        let feed = Feed { row_start: lines.place(), lines, unsent: 0, row_bytes: 0, ended: false };
        let mut table = Self {
            reader: csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(feed),
            header: ByteRecord::new(),
            headings: Vec::new(),
            separator,
            plain_cells: Vec::new(),
            quoted_cells: ByteRecord::new(),
            decimal_mark: DecimalMark::new(separator),
            skipped: BTreeMap::new(),
        };
        if !table.read_filled_row()? {
            fail!("{source} is empty");
        }
        table.headings = (0..table.filled_cells()).map(|column| Heading::parse(table.cell(column))).collect();
        table.header = (0..table.cell_count()).map(|column| table.cell(column)).collect();
        Ok(table)
    }

    pub fn headings(&self) -> &[Heading] {
        &self.headings
    }

    /// Says what the header lacks, and lists what it has.
    pub fn missing(&self, what: &str) -> Error {
        const LISTED: usize = 60;
        let mut labels: Vec<_> = self.headings.iter().take(LISTED).map(|found| format!("`{}`", found.label)).collect();
        labels.extend(self.headings.get(LISTED).map(|_| "…".to_owned()));
        self.place().error(format_args!("{what}; the columns are {}", labels.join(", ")))
    }

    /// Where the current row starts.
    pub fn place(&self) -> Place<'a> {
        self.reader.get_ref().row_start
    }

    /// Moves to the next row, which has a cell for every heading; false when there is none.
    pub fn advance(&mut self) -> Result<bool> {
        while self.read_filled_row()? {
            let (place, cells, wanted) = (self.place(), self.cell_count(), self.headings.len());
            let reason = if cells < wanted {
                if self.read_filled_row()? {
                    return Err(place.error(format_args!("the row has only {cells} of the header's {wanted} cells")));
                }
                INCOMPLETE_LAST_LINE
            } else if cells > self.header.len() && self.filled_cells() > self.header.len() {
                return Err(place.error(format_args!(
                    "the row has {cells} cells and the header {wanted}; put a cell that holds the separator in quotes"
                )));
            } else if self.repeats_header() {
                "repeated header"
            } else {
                return Ok(true);
            };
            *self.skipped.entry(reason).or_default() += 1;
        }
        Ok(false)
    }

    /// Makes the checks that need every row, and counts the rows that were left out by reason.
    pub fn finish(self) -> Result<BTreeMap<&'static str, u64>> {
        self.decimal_mark.finish()?;
        Ok(self.skipped)
    }

    /// A cell of the current row, without the white space around it.
    #[inline(always)]
    pub fn cell(&self, column: usize) -> &[u8] {
        if let Some(range) = self.plain_cells.get(column) {
            return self.reader.get_ref().lines.current()[range.clone()].trim_ascii();
        }
        self.quoted_cell(column)
    }

    fn quoted_cell(&self, column: usize) -> &[u8] {
        let raw = &self.quoted_cells[column];
        match raw.trim_ascii() {
            // After `, ` the parser takes quotes for text.
            [b'"', quoted @ .., b'"'] if raw[0] == b' ' => quoted.trim_ascii(),
            trimmed => trimmed,
        }
    }

    #[inline(always)]
    pub fn text(&self, column: usize) -> Result<&str> {
        let text = str::from_utf8(self.cell(column))
            .map_err(|_| self.complaint(column, "is not UTF-8; save the file as UTF-8"))?;
        Ok(text.strip_prefix('\'').filter(|rest| rest.starts_with(NEEDS_MARK)).unwrap_or(text))
    }

    /// Reads a cell with a function of [`super::number`]. An empty one is `None`.
    #[inline(always)]
    pub fn number<T>(&self, column: usize, parse: impl FnOnce(&[u8]) -> Result<T, Fault>) -> Result<Option<T>> {
        let cell = self.cell(column);
        match parse(cell) {
            Ok(value) => self.decimal_mark.note(cell, || self.place()).map(|()| Some(value)),
            Err(fault) => self.excuse(column, fault).map(|()| None),
        }
    }

    #[inline(never)]
    fn excuse(&self, column: usize, fault: Fault) -> Result<()> {
        match self.cell(column) {
            cell if number::is_absent(cell) => Ok(()),
            [b'0'..=b'9', ..] if fault == Fault::NotANumber => {
                Err(self.complaint(column, "is not a plain number; write it without a unit or thousands separators"))
            }
            _ => Err(self.complaint(column, &fault.to_string())),
        }
    }

    #[cold]
    pub fn complaint(&self, column: usize, fault: &str) -> Error {
        let (cell, label) = (shown(self.cell(column)), &self.headings[column].label);
        self.place().error(format_args!("`{cell}` in column `{label}` {fault}"))
    }

    /// Cells up to the last that holds something.
    fn filled_cells(&self) -> usize {
        (0..self.cell_count()).rfind(|&column| !self.cell(column).is_empty()).map_or(0, |last| last + 1)
    }

    fn read_filled_row(&mut self) -> Result<bool> {
        while self.reader.get_mut().start_row()? {
            if !self.split_plain_line() {
                self.parse_quoted_row()?;
            }
            if !self.cell(0).is_empty() || self.filled_cells() > 0 {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Most lines have no quote, and their cells need no parser and no copy.
    fn split_plain_line(&mut self) -> bool {
        let (line, separator) = (self.reader.get_ref().lines.current(), self.separator);
        self.plain_cells.clear();
        let mut start = 0;
        for (end, &byte) in line.iter().enumerate() {
            if byte == separator {
                self.plain_cells.push(start..end);
                start = end + 1;
            } else if byte == b'"' {
                self.plain_cells.clear();
                return false;
            }
        }
        self.plain_cells.push(start..line.len());
        true
    }

    fn parse_quoted_row(&mut self) -> Result<()> {
        self.reader.read_byte_record(&mut self.quoted_cells).map_err(|cause| Error::Failed(cause.to_string()))?;
        // Every line has a line end, so only an open quote carries a row past the last.
        if self.reader.get_ref().ended {
            return Err(self.place().error("a quote opens in this row and never closes"));
        }
        Ok(())
    }

    fn cell_count(&self) -> usize {
        if self.plain_cells.is_empty() { self.quoted_cells.len() } else { self.plain_cells.len() }
    }

    fn repeats_header(&self) -> bool {
        self.header.iter().take(self.headings.len()).enumerate().all(|(column, label)| self.cell(column) == label)
    }
}

/// The lines above the header, its separator and its weight. If nothing is known, the widest line stands in.
fn find_header(head: &[u8], weight: impl Fn(&Heading) -> usize) -> (usize, u8, usize) {
    let lines = lines_of(head).take(HEADER_SEARCH).enumerate();
    let candidates = lines.flat_map(|(index, line)| SEPARATORS.map(|separator| (index, line, separator)));
    let ranked = candidates.map(|(index, line, separator)| {
        let cells = || line.split(move |&byte| byte == separator).filter(|cell| !cell.trim_ascii().is_empty());
        let found: usize = cells().map(|cell| weight(&Heading::parse(cell))).sum();
        let has_numbers = cells().any(|cell| cell.trim_ascii()[0].is_ascii_digit());
        (Reverse((found, found > 0 && !has_numbers, cells().count())), (index, separator, found))
    });
    ranked.min_by_key(|&(rank, _)| rank).map_or((0, b',', 0), |(_, header)| header)
}

/// Hands the parser one line at a time, so that a row's line is known and its length bounded.
struct Feed<'a> {
    lines: Lines<'a>,
    /// Bytes at the end of the current line.
    unsent: usize,
    row_start: Place<'a>,
    row_bytes: usize,
    ended: bool,
}

impl Feed<'_> {
    fn start_row(&mut self) -> Result<bool> {
        let found = self.lines.advance()?;
        self.row_start = self.lines.place();
        self.unsent = self.lines.current().len();
        self.row_bytes = self.unsent;
        Ok(found)
    }
}

impl Read for Feed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unsent == 0 {
            self.ended = !self.lines.advance().map_err(io::Error::other)?;
            self.unsent = self.lines.current().len();
            self.row_bytes += self.unsent;
            if self.row_bytes > LINE_BYTES {
                return Err(io::Error::other(self.row_start.too_long("a quote is still open, and the row")));
            }
        }
        let line = self.lines.current();
        let count = self.unsent.min(buffer.len());
        buffer[..count].copy_from_slice(&line[line.len() - self.unsent..][..count]);
        self.unsent -= count;
        Ok(count)
    }
}
