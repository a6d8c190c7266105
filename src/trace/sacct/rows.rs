//! `sacct`'s rows as cells. It quotes nothing, so a job's name may hold the separator, and its command line a newline.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use turnaround_core::error::{Result, fail};

use super::fields::{FREE_TEXT, RECORD, could_be};
use super::header::{Shape, find_header};
use crate::trace::builder::Builder;
use crate::trace::limits::LINE_BYTES;
use crate::trace::text::lines::{INCOMPLETE_LAST_LINE, Lines, Place};

/// More separators than this inside a row's texts are not sorted out.
const MOST_EXTRA: usize = 200;
const MOST_ROW_LINES: u64 = 1000;

pub struct Rows<'a> {
    lines: Lines<'a>,
    shape: Shape,
    header: String,
    names: Vec<String>,
    positions: FxHashMap<String, usize>,
    row: String,
    cells: Vec<Range<usize>>,
    start: Place<'a>,
}

impl<'a> Rows<'a> {
    pub fn open(mut lines: Lines<'a>) -> Result<Self> {
        let Some((above, shape)) = find_header(lines.head(), true) else {
            fail!("{}: no sacct header; record the log with `{RECORD}`", lines.place().source)
        };
        for _ in 0..=above {
            lines.advance()?;
        }
        let header = String::from_utf8_lossy(lines.current()).trim().to_owned();
        let names = shape.field_names(&header);
        let positions = names.iter().cloned().enumerate().rev().map(|(position, name)| (name, position)).collect();
        if matches!(&shape, Shape::Fixed(columns) if columns.len() != names.len()) {
            fail!("{}: the header does not match its row of dashes; record the log with `{RECORD}`", lines.place());
        }
        Ok(Self { start: lines.place(), lines, shape, header, names, positions, row: String::new(), cells: Vec::new() })
    }

    pub fn place(&self) -> Place<'a> {
        self.start
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.positions.get(&name.to_lowercase()).copied()
    }

    pub fn at(&self, position: usize) -> &str {
        self.row[self.cells[position].clone()].trim().trim_matches('"')
    }

    /// `name` is in lower case.
    pub fn cell(&self, name: &str) -> Option<&str> {
        self.positions.get(name).map(|&position| self.at(position))
    }

    /// Appends the next line to the row.
    fn take_line(&mut self) -> Result<bool> {
        let found = self.lines.advance()?;
        self.row.push_str(&String::from_utf8_lossy(self.lines.current()));
        if self.row.len() > LINE_BYTES { Err(self.start.too_long("the row")) } else { Ok(found) }
    }

    fn take_filled_line(&mut self) -> Result<bool> {
        loop {
            self.row.clear();
            let found = self.take_line()?;
            self.start = self.lines.place();
            if !found || self.row.contains(char::is_alphanumeric) {
                return Ok(found);
            }
        }
    }

    pub fn advance(&mut self, builder: &mut Builder) -> Result<bool> {
        while self.take_filled_line()? {
            if self.row.trim() == self.header {
                builder.skip("repeated header", 1);
            } else if self.split() || self.join_following_lines()? {
                return Ok(true);
            } else {
                builder.skip(self.reason_to_skip()?, 1);
            }
        }
        Ok(false)
    }

    fn submit_line(&self) -> Option<usize> {
        self.positions.get("submitline").copied()
    }

    fn ends_with_submit_line(&self) -> bool {
        self.submit_line() == Some(self.names.len() - 1)
    }

    /// For a row that breaks off inside its SubmitLine. True once it fits the header.
    fn join_following_lines(&mut self) -> Result<bool> {
        if self.ends_with_submit_line() || self.submit_line().is_none_or(|position| self.cells.len() <= position) {
            return Ok(false);
        }
        while self.lines.place().line - self.start.line < MOST_ROW_LINES && self.take_line()? {
            if self.split() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Why a row that does not fit the header is harmless, or else an error.
    fn reason_to_skip(&mut self) -> Result<&'static str> {
        let (start, cells, wanted) = (self.start, self.cells.len(), self.names.len());
        if self.ends_with_submit_line() {
            Ok("rest of a SubmitLine, or an incomplete line")
        } else if cells < wanted && !self.take_filled_line()? {
            Ok(INCOMPLETE_LAST_LINE)
        } else {
            Err(start.error(format_args!("the row's {cells} fields do not match the header's {wanted}")))
        }
    }

    /// False if the row does not fit the header.
    fn split(&mut self) -> bool {
        self.cells.clear();
        match &self.shape {
            Shape::Fixed(columns) => {
                split_fixed(&self.row, columns, &mut self.cells);
                self.cells.len() == columns.len()
            }
            Shape::Separated(separator) => {
                split_separated(&self.row, *separator, &mut self.cells);
                match self.cells.len().checked_sub(self.names.len()) {
                    Some(0) => self.is_whole_row(),
                    Some(extra @ ..=MOST_EXTRA) => self.rejoin_free_texts(extra),
                    _ => false,
                }
            }
        }
    }

    /// The first line of a longer row may have the right number of pieces by chance.
    fn is_whole_row(&self) -> bool {
        let is_plausible = |(position, name): (usize, &String)| {
            !["", "jobid", "state", "elapsed"].contains(&name.as_str()) || could_be(name, self.at(position))
        };
        self.submit_line().is_none() || self.names.iter().enumerate().all(is_plausible)
    }

    /// Gives the `extra` pieces back to the free texts that they were cut from, if every cell can then be right.
    fn rejoin_free_texts(&mut self, extra: usize) -> bool {
        let mut cells = Vec::new();
        let fits = self.assign_pieces(extra, &mut cells, &mut FxHashSet::default());
        if fits {
            self.cells = cells;
        }
        fits
    }

    /// A depth-first search for the cells that follow `assigned`. `visited` keeps it from trying a state twice.
    fn assign_pieces(
        &self,
        extra: usize,
        assigned: &mut Vec<Range<usize>>,
        visited: &mut FxHashSet<(usize, usize)>,
    ) -> bool {
        let column = assigned.len();
        let Some(name) = self.names.get(column) else { return extra == 0 };
        let pieces_left = self.names.len() - column + extra;
        let first_piece = self.cells.len() - pieces_left;
        if !visited.insert((column, extra)) || !could_be(name, self.at(first_piece)) {
            return false;
        }
        let most_joined = if FREE_TEXT.contains(&name.as_str()) { extra } else { 0 };
        for joined in 0..=most_joined {
            assigned.push(self.cells[first_piece].start..self.cells[first_piece + joined].end);
            if self.assign_pieces(extra - joined, assigned, visited) {
                return true;
            }
            assigned.pop();
        }
        false
    }
}

/// `columns` count characters, and `cells` bytes.
fn split_fixed(row: &str, columns: &[Range<usize>], cells: &mut Vec<Range<usize>>) {
    let row = row.trim_end_matches(['\r', '\n']);
    let offsets = Vec::from_iter(row.char_indices().map(|(offset, _)| offset));
    let offset = |character: usize| offsets.get(character).copied().unwrap_or(row.len());
    let present = columns.iter().filter(|column| column.start < offsets.len());
    cells.extend(present.map(|column| offset(column.start)..offset(column.end)));
}

/// Other separators than `|` come from a spreadsheet, which quotes.
fn split_separated(row: &str, separator: char, cells: &mut Vec<Range<usize>>) {
    let (mut start, mut is_quoted) = (0, false);
    let separates = |letter: char| {
        is_quoted ^= letter == '"' && separator != '|';
        letter == separator && !is_quoted
    };
    for (end, _) in row.match_indices(separates) {
        cells.push(start..end);
        start = end + 1;
    }
    cells.push(start..row.len());
}
