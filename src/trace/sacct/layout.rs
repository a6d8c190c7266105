//! Cutting a row into its cells. `sacct` quotes nothing, so a job's name may hold the separator.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::fields::{could_be, goes_on, is_free_text, is_list, is_never_blank};
use super::fixed;
use super::fixed::{Fit, Unit};
use super::row::Row;

/// More separators than this inside a row's texts are not sorted out.
const MOST_EXTRA: usize = 200;
/// The separators of spreadsheets, and `sacct`'s own.
pub const USUAL_SEPARATORS: [&str; 4] = ["|", ",", ";", "\t"];
pub const LONGEST_SEPARATOR: usize = 16;

#[derive(Clone)]
pub enum Shape {
    Separated(String),
    Fixed(Vec<Range<usize>>),
    /// Fixed widths that are not known.
    Words,
}

pub struct Layout {
    pub shape: Shape,
    /// In lower case. Under `sacct -p` the last is empty.
    pub names: Vec<String>,
}

impl Layout {
    /// False if the row has too few cells or too many.
    pub fn split(&self, row: &mut Row) -> bool {
        row.is_fixed = !matches!(self.shape, Shape::Separated(_));
        match &self.shape {
            Shape::Fixed(columns) => return self.split_fixed(row, columns),
            Shape::Separated(separator) => split_separated(row, separator),
            Shape::Words => self.split_words(row),
        }
        match row.cells.len().checked_sub(self.names.len()) {
            Some(0) => true,
            Some(..=MOST_EXTRA) => {
                self.rejoin(row, is_free_text) || self.rejoin(row, |name| is_free_text(name) || is_list(name))
            }
            _ => false,
        }
    }

    /// Whether each cell that the row has could belong in its column.
    pub fn is_plausible(&self, row: &Row) -> bool {
        self.names.iter().take(row.cells.len()).enumerate().all(|(position, name)| could_be(name, row.at(position)))
    }

    pub fn is_a_row(&self, line: &str) -> bool {
        let mut row = Row::of_line(line);
        self.split(&mut row) && self.is_plausible(&row)
    }

    fn split_fixed(&self, row: &mut Row, columns: &[Range<usize>]) -> bool {
        let is_ascii = row.text.is_ascii();
        let units: &[Unit] = if is_ascii { &[Unit::Byte] } else { &[Unit::Byte, Unit::Character] };
        units.iter().any(|&unit| {
            let fit = fixed::split(row, columns, unit);
            let is_sure = fit == Fit::Exact && is_ascii || fit != Fit::Not && self.is_plausible(row);
            is_sure && self.restore_blank_cells(row, columns)
        })
    }

    /// Editors strip the blank columns at the end of a line. False if the line broke off for another reason.
    fn restore_blank_cells(&self, row: &mut Row, columns: &[Range<usize>]) -> bool {
        let Some(last) = row.cells.len().checked_sub(1) else { return false };
        let missing = &self.names[last + 1..];
        let is_whole = missing.is_empty()
            || row.cells[last].len() >= columns[last].len() && !missing.iter().any(|name| is_never_blank(name));
        if is_whole {
            row.cells.resize(columns.len(), 0..0);
        }
        is_whole
    }

    fn split_words(&self, row: &mut Row) {
        let columns = fixed::columns_of_widths(row.text.split(' ').map(str::len));
        row.cells = columns.into_iter().filter(|word| !word.is_empty()).collect();
        // A step has blank cells, and nothing but its ID matters.
        if self.names[0].starts_with("jobid") && !row.cells.is_empty() && row.at(0).contains('.') {
            row.cells.truncate(1);
            row.cells.resize(self.names.len(), 0..0);
        }
    }

    /// Gives the surplus pieces back to the cells that they were cut from, if every cell can then be right.
    fn rejoin(&self, row: &mut Row, takes_any: fn(&str) -> bool) -> bool {
        let mut search = Search { names: &self.names, row, takes_any, cells: Vec::new(), tried: FxHashSet::default() };
        let fits = search.assign_from(0);
        if fits {
            row.cells = search.cells;
        }
        fits
    }
}

/// A depth-first search for the pieces of each cell.
struct Search<'a> {
    names: &'a [String],
    row: &'a Row,
    takes_any: fn(&str) -> bool,
    cells: Vec<Range<usize>>,
    /// Columns, each with its first piece.
    tried: FxHashSet<(usize, usize)>,
}

impl Search<'_> {
    fn assign_from(&mut self, first: usize) -> bool {
        let (row, column) = (self.row, self.cells.len());
        let Some(name) = self.names.get(column) else { return first == row.cells.len() };
        if !self.tried.insert((column, first)) || !could_be(name, row.at(first)) {
            return false;
        }
        let through = |last: usize| row.cells[first].start..row.cells[last].end;
        let latest = row.cells.len() - (self.names.len() - column);
        let earliest = (first..latest).find(|&last| !goes_on(name, &row.text[through(last)], row.at(last + 1)));
        let earliest = earliest.unwrap_or(latest);
        for last in earliest..=if (self.takes_any)(name) { latest } else { earliest } {
            self.cells.push(through(last));
            if self.assign_from(last + 1) {
                return true;
            }
            self.cells.pop();
        }
        false
    }
}

pub fn split_separated(row: &mut Row, separator: &str) {
    let (text, cells) = (row.text.as_bytes(), &mut row.cells);
    let may_quote = USUAL_SEPARATORS[1..].contains(&separator);
    let skip_quoted =
        |start: usize| if may_quote { start + quoted_length(&row.text[start..], separator) } else { start };
    let (mut start, mut searched) = (0, skip_quoted(0));
    cells.clear();
    for end in memchr::memchr_iter(separator.as_bytes()[0], text) {
        if end >= searched && (separator.len() == 1 || text[end..].starts_with(separator.as_bytes())) {
            cells.push(start..end);
            start = end + separator.len();
            searched = skip_quoted(start);
        }
    }
    cells.push(start..text.len());
}

/// Of the cell that starts `text`, if a spreadsheet has quoted it; else 0, since a name may hold a lone quote.
fn quoted_length(text: &str, separator: &str) -> usize {
    let Some(inner) = text.trim_start_matches(' ').strip_prefix('"') else { return 0 };
    let mut rest = inner;
    while let Some((_, after)) = rest.split_once('"') {
        let next = after.trim_start_matches(' ');
        match after.strip_prefix('"') {
            Some(after_pair) => rest = after_pair,
            None if next.is_empty() || next.starts_with(separator) => return text.len() - after.len(),
            None => break,
        }
    }
    0
}
