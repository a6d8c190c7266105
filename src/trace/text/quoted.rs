//! Rows with quotes, which may span lines.

use std::io;
use std::io::Read;

use turnaround_core::error::Result;

use super::lines::{Lines, Place};
use crate::trace::limits::LINE_BYTES;

/// Hands the parser one line at a time, so that a row's line is known and its length bounded.
pub struct Feed<'a> {
    pub lines: Lines<'a>,
    /// Bytes at the end of the current line.
    unsent: usize,
    pub row_start: Place<'a>,
    row_bytes: usize,
    pub ended: bool,
}

impl<'a> Feed<'a> {
    pub fn new(lines: Lines<'a>) -> Self {
        Self { row_start: lines.place(), lines, unsent: 0, row_bytes: 0, ended: false }
    }

    pub fn start_row(&mut self) -> Result<bool> {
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
