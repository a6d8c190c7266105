//! One job or step as cells of text, whichever log it is from.

use std::fmt::{Display, Write};
use std::ops::Range;

#[derive(Default)]
pub struct Row {
    pub text: String,
    pub cells: Vec<Range<usize>>,
    /// Whether its columns have fixed widths, so that a value may be cut short.
    pub is_fixed: bool,
}

impl Row {
    pub fn of_line(line: &str) -> Self {
        Self { text: line.to_owned(), ..Self::default() }
    }

    pub fn at(&self, position: usize) -> &str {
        let cell = &self.text[self.cells[position].clone()];
        match cell.as_bytes() {
            // Nearly every cell has nothing to trim.
            [b'0'..=b'z', .., b'0'..=b'z'] => cell,
            _ => cell.trim().trim_matches('"'),
        }
    }

    /// `sacct` ends a text that is too long for its column with `+`.
    pub fn is_cut(&self, position: usize) -> bool {
        let cell = &self.text[self.cells[position].clone()];
        self.is_fixed && cell.ends_with('+') && !cell.starts_with(' ')
    }

    pub fn clear(&mut self) {
        self.text.clear();
        self.cells.clear();
    }

    pub fn push(&mut self, cell: impl Display) {
        let start = self.text.len();
        _ = write!(self.text, "{cell}");
        self.cells.push(start..self.text.len());
    }
}
