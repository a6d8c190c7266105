//! The lines of `sacct`'s table as rows. A newline in a job's name or command line makes one row of several lines.

use turnaround_core::error::{Result, fail, misuse};

use super::fields::{RECORD, could_be, full_name, is_free_text};
use super::fixed;
use super::header::find_header;
use super::headless;
use super::layout::{Layout, Shape};
use super::log::Log;
use super::row::Row;
use crate::trace::builder::Builder;
use crate::trace::limits::LINE_BYTES;
use crate::trace::text::dates::Dates;
use crate::trace::text::lines::{INCOMPLETE_LAST_LINE, Lines, Place};
use crate::trace::text::table::{ABOVE_HEADER, REPEATED_HEADER};

const MOST_ROW_LINES: u64 = 1000;
/// More lines that fit nothing at the end of a file are not one row that was cut off.
const MOST_CUT_LINES: u64 = 2;

pub fn read(lines: Lines, builder: &mut Builder) -> Result<()> {
    let dates = Dates::new(lines.head(), None);
    let mut table = Table::open(lines, &builder.options.column_names)?;
    let mut log = Log::new(&table.layout.names, dates, table.start, builder)?;
    while table.advance(builder)? {
        log.take(&table.row, builder).map_err(|error| table.start.error(error))?;
        builder.check_room(log.runs(), table.start)?;
    }
    log.finish(builder)
}

struct Table<'a> {
    lines: Lines<'a>,
    layout: Layout,
    /// 0 and empty if there is none.
    header_line: u64,
    header: String,
    has_submit_line: bool,
    row: Row,
    start: Place<'a>,
}

impl<'a> Table<'a> {
    fn open(lines: Lines<'a>, columns: &[String]) -> Result<Self> {
        let at = |line| Place { line, ..lines.place() };
        let (header_line, header, layout) = match find_header(lines.head(), true) {
            Some(header) => (header.line, header.text, header.layout),
            None if columns.is_empty() => fail!(
                "{}: no sacct header; name the fields as in `--columns JobID,Submit,Elapsed,State`, \
                 or record the log with `{RECORD}`",
                at(1)
            ),
            None => match headless::guess_layout(lines.head(), columns) {
                Some(layout) => (0, String::new(), layout),
                None => fail!(
                    "{}: the rows do not have the {} fields that --columns names; give it what sacct's --format had, \
                     with any widths",
                    at(1),
                    columns.len()
                ),
            },
        };
        if header.contains('\x1b') {
            fail!("{}: the header has control characters", at(header_line));
        }
        let (start, names) = (at(header_line.max(1)), &layout.names);
        let named = names.iter().filter(|name| !name.is_empty()).cloned();
        if header_line > 0 && !columns.is_empty() && !named.eq(columns.iter().map(|name| full_name(name))) {
            misuse!("{start}: this header names other fields than --columns does; leave --columns out");
        }
        if matches!(&layout.shape, Shape::Fixed(columns) if columns.len() != names.len()) {
            fail!("{start}: the header does not match its row of dashes; record the log with `{RECORD}`");
        }
        let has_submit_line = names.iter().any(|name| name == "submitline");
        Ok(Self { lines, layout, header_line, header, has_submit_line, row: Row::default(), start })
    }

    /// Appends the next line to the row.
    fn take_line(&mut self) -> Result<bool> {
        let found = self.lines.advance()?;
        let line = self.lines.current();
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        match str::from_utf8(line) {
            Ok(line) => self.row.text.push_str(line),
            Err(_) => fixed::decode(line, &mut self.row.text),
        }
        if self.row.text.len() > LINE_BYTES { Err(self.start.too_long("the row")) } else { Ok(found) }
    }

    fn take_filled_line(&mut self) -> Result<bool> {
        loop {
            self.row.clear();
            let found = self.take_line()?;
            self.start = self.lines.place();
            if !found || self.row.text.contains(char::is_alphanumeric) {
                return Ok(found);
            }
        }
    }

    fn advance(&mut self, builder: &mut Builder) -> Result<bool> {
        while self.take_filled_line()? {
            let fits = self.layout.split(&mut self.row);
            if self.row.text.trim() == self.header || fits && self.names_the_fields() {
                builder.skip(REPEATED_HEADER, (self.start.line != self.header_line).into());
            } else if self.start.line < self.header_line && !(fits && self.layout.is_plausible(&self.row)) {
                builder.skip(ABOVE_HEADER, 1);
            } else if fits && self.is_whole_row() {
                return Ok(true);
            } else if find_header(self.row.text.as_bytes(), true).is_some() {
                fail!(
                    "{}: this header names other fields than the first; give each dump the same --format",
                    self.start
                );
            } else if let Some(reason) = self.reason_to_skip() {
                builder.skip(reason, 1);
            } else if self.join_following_lines(builder)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn names_the_fields(&self) -> bool {
        self.layout.names.iter().enumerate().all(|(position, name)| self.row.at(position).eq_ignore_ascii_case(name))
    }

    /// The first line of a longer row may have the right number of pieces by chance.
    fn is_whole_row(&self) -> bool {
        let is_plausible = |(position, name): (usize, &String)| {
            !["", "jobid", "state", "elapsed"].contains(&name.as_str()) || could_be(name, self.row.at(position))
        };
        !self.has_submit_line || self.layout.names.iter().enumerate().all(is_plausible)
    }

    /// If a row starts or ends with a text, nothing shows that another line is a part of it.
    fn reason_to_skip(&self) -> Option<&'static str> {
        let (names, cells) = (&self.layout.names, self.row.cells.len());
        let starts_a_row = cells > 1 && self.layout.is_plausible(&self.row);
        match names.last()?.as_str() {
            "submitline" if !self.may_end_in_earlier_text() => Some("rest of a SubmitLine, or an incomplete line"),
            last if is_free_text(last) && !starts_a_row || is_free_text(&names[0]) && cells <= 1 => {
                Some("part of a name or comment, or an incomplete line")
            }
            _ => None,
        }
    }

    /// Whether the row starts as it should, and breaks off in a text that is not its last cell.
    fn may_end_in_earlier_text(&self) -> bool {
        let (names, cells) = (&self.layout.names, self.row.cells.len());
        (2..names.len()).contains(&cells) && is_free_text(&names[cells - 1]) && self.layout.is_plausible(&self.row)
    }

    /// True once the row fits the header, and false if the file ends first.
    fn join_following_lines(&mut self, builder: &mut Builder) -> Result<bool> {
        let (start, cells, wanted) = (self.start, self.row.cells.len(), self.layout.names.len());
        // A date where a text should start shows a row that lacks the text, not one that breaks off in it.
        let first_text = self.layout.names.iter().take(cells).position(|name| is_free_text(name));
        let is_date = |cell: &str| {
            cell.starts_with(|first: char| first.is_ascii_digit()) && cell.contains(':') && could_be("submit", cell)
        };
        let may_hold_newline = first_text.is_some_and(|position| !is_date(self.row.at(position)));
        let mut filled_lines = 1;
        while self.lines.place().line - start.line < MOST_ROW_LINES {
            self.row.text.push('\n');
            let line_start = self.row.text.len();
            if !self.take_line()? {
                if cells >= wanted || filled_lines > MOST_CUT_LINES {
                    break;
                }
                builder.skip(INCOMPLETE_LAST_LINE, filled_lines);
                return Ok(false);
            }
            let line = &self.row.text[line_start..];
            if !line.contains(char::is_alphanumeric) && !may_hold_newline {
                continue;
            }
            // A row that was cut off must not take its missing cells from the next.
            if !may_hold_newline || self.layout.is_a_row(line) {
                break;
            }
            filled_lines += u64::from(!line.trim().is_empty());
            if self.layout.split(&mut self.row) && self.layout.is_plausible(&self.row) {
                return Ok(true);
            }
        }
        Err(match self.layout.shape {
            Shape::Separated(_) if cells == wanted => start.error("the row's values do not suit their fields"),
            Shape::Separated(_) if self.header_line == 0 => {
                start.error(format_args!("the row's {cells} fields do not match the {wanted} of --columns"))
            }
            Shape::Separated(_) => {
                start.error(format_args!("the row's {cells} fields do not match the header's {wanted}"))
            }
            _ => start.error("the row's values do not line up with the columns; record the log with -P"),
        })
    }
}
