//! A table as people save or type it, turned into rows of cells. It knows nothing about jobs.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use csv::ByteRecord;
use turnaround_core::error::{Error, Result, fail};
use turnaround_core::time::Nanos;

use super::decimal_mark::DecimalMark;
use super::header::{Header, Labels, Separator};
use super::heading::{Heading, UnitOf, split_unit, time_unit};
use super::lines::{INCOMPLETE_LAST_LINE, Lines, Place, shown};
use super::non_rows::{is_comment, is_rule, is_summary};
use super::number::Fault;
use super::quoted::Feed;
use super::{json_lines, number, spaced};

pub const REPEATED_HEADER: &str = "repeated header";
pub const ABOVE_HEADER: &str = "line above the header";
/// How a spreadsheet formula can start, and the mark that prevents one.
const NEEDS_MARK: [char; 7] = ['=', '+', '-', '@', '\t', '\r', '\''];

/// Marks a cell that a spreadsheet would take for a formula. [`unmarked`] removes the mark.
pub fn as_text(cell: &str) -> Cow<'_, str> {
    if cell.starts_with(NEEDS_MARK) { format!("'{cell}").into() } else { cell.into() }
}

pub fn unmarked(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| rest.starts_with(NEEDS_MARK)).unwrap_or(cell)
}

pub struct Table<'a> {
    reader: csv::Reader<Feed<'a>>,
    header: ByteRecord,
    headings: Vec<Heading>,
    /// The user has named the columns.
    is_named: bool,
    separator: Separator,
    /// Where the cells are in the current line; empty if they had to be parsed.
    plain_cells: Vec<Range<usize>>,
    parsed_cells: ByteRecord,
    decimal_mark: DecimalMark<'a>,
    rows: u64,
    /// A row that has this many cells is filled up with empty ones.
    least_cells: usize,
    /// A number that stands alone above the table.
    stated_rows: Option<u64>,
    remarks: Remarks,
}

#[derive(Default)]
pub struct Remarks {
    /// The rows that were left out, by reason.
    pub skipped: BTreeMap<&'static str, u64>,
    pub doubts: Vec<String>,
}

impl<'a> Table<'a> {
    /// Stops on the header whose headings have the most `weight`.
    pub fn open(lines: Lines<'a>, weight: impl Fn(&Heading) -> usize) -> Result<Self> {
        let header = Header::find(lines.head(), weight);
        Self::under(&header, lines)
    }

    pub fn under(header: &Header, mut lines: Lines<'a>) -> Result<Self> {
        let &Header { separator, lines_above, ref labels, weight } = header;
        let source = lines.place().source;
        if weight == 0 && lines.head().contains(&0) {
            fail!("{source} is not text; save it as CSV, and if it is compressed, use gzip or unpack it");
        }
        let mut above = Vec::new();
        for _ in 0..lines_above {
            lines.advance()?;
            above.push(lines.current().trim_ascii().to_vec());
        }
        let byte = if let Separator::Byte(byte) = separator { byte } else { b',' };
        let mut parser = csv::ReaderBuilder::new();
        let mut table = Self {
            reader: parser.delimiter(byte).has_headers(false).flexible(true).from_reader(Feed::new(lines)),
            header: ByteRecord::new(),
            headings: Vec::new(),
            is_named: matches!(labels, Labels::Given(_)) && separator != Separator::Json,
            separator,
            plain_cells: Vec::new(),
            parsed_cells: ByteRecord::new(),
            decimal_mark: DecimalMark::new(byte),
            rows: 0,
            least_cells: usize::MAX,
            stated_rows: None,
            remarks: Remarks::default(),
        };
        if !matches!(labels, Labels::Given(_)) && !table.read_filled_row()? {
            fail!("{source} is empty");
        }
        table.header = match labels {
            Labels::OfLine => (0..table.cell_count()).map(|column| table.cell(column)).collect(),
            Labels::Split(labels) | Labels::Given(labels) => labels.iter().collect(),
        };
        table.headings = table.header.iter().map(Heading::parse).collect();
        while table.headings.pop_if(|last| last.label.is_empty() && !table.is_named).is_some() {}
        if table.headings.is_empty() && separator == Separator::Json {
            fail!("{source} does not have a JSON object on each line; for an array of them, `jq -c '.[]'` writes that");
        }
        above.iter().for_each(|line| table.account_for(line));
        Ok(table)
    }

    /// A line above the header is a title, the number of rows, or a row that is lost.
    fn account_for(&mut self, line: &[u8]) {
        let alone = line.split(|byte| b",;".contains(byte)).filter(|cell| !cell.is_empty()).collect::<Vec<_>>();
        let has_number =
            || !is_comment(line) && line.split(|byte| b" \t,;|".contains(byte)).any(|cell| number::real(cell).is_ok());
        match alone[..] {
            [count] if self.stated_rows.is_none() && count.iter().all(u8::is_ascii_digit) => {
                self.stated_rows = Some(number::whole(count).unwrap_or(u64::MAX));
            }
            _ if self.is_named && has_number() || self.separator.could_be_row(line, self.headings.len()) => {
                self.skip(ABOVE_HEADER)
            }
            _ => {}
        }
    }

    fn skip(&mut self, reason: &'static str) {
        *self.remarks.skipped.entry(reason).or_default() += 1;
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
        let place = self.reader.get_ref().row_start;
        Place { line: place.line.max(1), ..place }
    }

    pub fn has_commas(&self) -> bool {
        matches!(self.separator, Separator::Byte(b',') | Separator::Json)
    }

    pub fn let_rows_end_after(&mut self, column: usize) {
        self.least_cells = column + 1;
    }

    /// Moves to the next row, which has a cell for every heading; false when there is none.
    pub fn advance(&mut self) -> Result<bool> {
        // Lines that do not fit are forgiven only at the end: one that was cut off, or the text under a typed table.
        let (mut first_misfit, mut misfits) = (None, 0);
        let is_typed = self.separator.is_typed();
        while self.read_filled_row()? {
            while (self.least_cells..self.headings.len()).contains(&self.cell_count()) {
                if self.plain_cells.is_empty() {
                    self.parsed_cells.push_field(b"")
                } else {
                    self.plain_cells.push(0..0)
                }
            }
            let misfit = self.misfit();
            if (misfit.is_some() || is_typed || self.is_named) && is_comment(self.line()) {
                self.skip("comment");
            } else if is_typed && is_summary(self.line()) {
                self.skip("summary below the table");
            } else if let Some((error, may_be_cut_off)) = misfit {
                let first = first_misfit.get_or_insert(error);
                misfits += 1;
                if !(is_typed && self.rows > 0 || may_be_cut_off && misfits == 1) {
                    return Err(first.clone());
                }
            } else if let Some(error) = first_misfit {
                return Err(error);
            } else if self.repeats_header() {
                self.skip(REPEATED_HEADER);
            } else {
                self.rows += 1;
                return Ok(true);
            }
        }
        (0..misfits).for_each(|_| self.skip(if is_typed { "line below the table" } else { INCOMPLETE_LAST_LINE }));
        Ok(false)
    }

    /// Why the current row does not suit the header, and whether it may only be cut off.
    #[inline]
    fn misfit(&self) -> Option<(Error, bool)> {
        let (cells, wanted) = (self.cell_count(), self.headings.len());
        // The bars around a row leave an empty cell at each end.
        let border = usize::from(self.separator == Separator::Byte(b'|') && self.header[0].is_empty());
        let is_short = cells < wanted || border == 1 && cells == wanted && self.cell(cells - 1).is_empty();
        let is_long = cells > self.header.len() && self.filled_cells() > self.header.len();
        (is_short || is_long).then(|| {
            let cells = if border == 1 { self.filled_cells() - usize::from(self.cell(0).is_empty()) } else { cells };
            self.describe_misfit(cells, wanted - border, is_long)
        })
    }

    #[cold]
    fn describe_misfit(&self, cells: usize, wanted: usize, is_long: bool) -> (Error, bool) {
        let has = format!("the row has {cells} cell{}", if cells == 1 { "" } else { "s" });
        let message = match self.separator {
            Separator::Json => "the line is not a whole JSON object".to_owned(),
            _ if self.is_named => {
                format!("{has} and --columns {wanted}; name each column, with - for one to leave out")
            }
            _ if !is_long => format!("the row has only {cells} of the header's {wanted} cells"),
            Separator::Spaces => {
                format!("{has} and the header {wanted}; set the columns apart by commas, or by two spaces")
            }
            _ => format!("{has} and the header {wanted}; put a cell that holds the separator in quotes"),
        };
        let is_closed = self.separator == Separator::Json && self.line().trim_ascii().ends_with(b"}");
        (self.place().error(message), !is_long && !is_closed)
    }

    /// Makes the checks that need every row.
    pub fn finish(mut self) -> Result<Remarks> {
        self.decimal_mark.finish()?;
        if let Some(stated) = self.stated_rows.filter(|&stated| stated != self.rows) {
            let doubt =
                format!("the number {stated} above the table is not that of its rows, {}, and is not read", self.rows);
            self.remarks.doubts.push(doubt);
        }
        Ok(self.remarks)
    }

    /// A cell of the current row, without the white space around it.
    #[inline(always)]
    pub fn cell(&self, column: usize) -> &[u8] {
        if let Some(range) = self.plain_cells.get(column) {
            return self.reader.get_ref().lines.current()[range.clone()].trim_ascii();
        }
        self.parsed_cell(column)
    }

    fn parsed_cell(&self, column: usize) -> &[u8] {
        let raw = &self.parsed_cells[column];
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
        Ok(unmarked(text))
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

    /// Reads a cell that ends in a unit, such as `5 ms`, with the size of that unit. `None` if it has none.
    pub fn number_with_unit<T>(
        &self,
        column: usize,
        unit_of: UnitOf,
        parse: impl FnOnce(&[u8], u64) -> Result<T, Fault>,
    ) -> Option<Result<T>> {
        let (number, unit) = split_unit(self.cell(column), unit_of)?;
        let value = parse(number, unit).map_err(|fault| self.complaint(column, &fault.to_string()));
        Some(value.and_then(|value| self.decimal_mark.note(number, || self.place()).map(|()| value)))
    }

    /// A time in the cell's own unit, or else in `unit`.
    pub fn time(&self, column: usize, unit: Nanos) -> Result<Option<Nanos>> {
        match self.number_with_unit(column, time_unit, number::scaled) {
            Some(time) => time.map(Some),
            None => self.number(column, |cell| number::scaled(cell, unit)),
        }
    }

    #[inline(never)]
    fn excuse(&self, column: usize, fault: Fault) -> Result<()> {
        match self.cell(column) {
            cell if number::is_absent(cell) => Ok(()),
            [b'0'..=b'9', ..] if fault == Fault::NotANumber => {
                Err(self
                    .complaint(column, "is not a plain number; it has thousands separators, or a unit that is unknown"))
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

    fn line(&self) -> &[u8] {
        self.reader.get_ref().lines.current()
    }

    fn read_filled_row(&mut self) -> Result<bool> {
        while self.reader.get_mut().start_row()? {
            if !self.line()[0].is_ascii_alphanumeric() && is_rule(self.line()) {
                continue;
            }
            match self.separator {
                Separator::Byte(separator) => {
                    if !self.split_plain_line(separator) {
                        self.parse_quoted_row()?;
                    }
                }
                Separator::Spaces => self.plain_cells = spaced::cells(self.line(), self.headings.len()),
                Separator::Json => {
                    self.parse_object();
                    return Ok(true);
                }
            }
            if !self.cell(0).is_empty() || self.filled_cells() > 0 {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A line that is no object has no cells.
    fn parse_object(&mut self) {
        const MOST_LATE_KEYS: usize = 3;
        self.parsed_cells.clear();
        let Ok(cells) = json_lines::cells(self.line()) else { return };
        for label in &self.header {
            let cell = cells.iter().find(|(key, _)| key.as_bytes() == label);
            self.parsed_cells.push_field(cell.map_or(&[], |(_, value)| value.as_bytes()));
        }
        for (key, _) in cells
            .iter()
            .filter(|(key, value)| !value.is_empty() && !self.header.iter().any(|label| label == key.as_bytes()))
        {
            let doubt =
                format!("the key `{}` is not read, because no line in the first 64 KiB has it", shown(key.as_bytes()));
            if self.remarks.doubts.len() < MOST_LATE_KEYS && !self.remarks.doubts.contains(&doubt) {
                self.remarks.doubts.push(doubt);
            }
        }
    }

    /// Most lines have no quote, and their cells need no parser and no copy.
    fn split_plain_line(&mut self, separator: u8) -> bool {
        let line = self.reader.get_ref().lines.current();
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
        self.reader.read_byte_record(&mut self.parsed_cells).map_err(|cause| Error::Failed(cause.to_string()))?;
        // Every line has a line end, so only an open quote carries a row past the last.
        if self.reader.get_ref().ended {
            return Err(self.place().error("a quote opens in this row and never closes"));
        }
        Ok(())
    }

    fn cell_count(&self) -> usize {
        if self.plain_cells.is_empty() { self.parsed_cells.len() } else { self.plain_cells.len() }
    }

    fn repeats_header(&self) -> bool {
        self.header.iter().take(self.headings.len()).enumerate().all(|(column, label)| self.cell(column) == label)
    }
}
