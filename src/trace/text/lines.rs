//! Numbered lines of bounded length, ended by LF, CRLF or CR.

use std::fmt;
use std::fmt::Display;
use std::io::Read;
use std::ops::Range;

use turnaround_core::error::{Context, Error, Result, fail};

use super::{foreign, unpack};
use crate::trace::limits::{LINE_BYTES, LINES, MIB};

const CHUNK: usize = 1 << 16;

/// Why a last line that lacks fields, as in a log still being written, is skipped.
pub const INCOMPLETE_LAST_LINE: &str = "incomplete last line";

/// A line of a file, as messages name it.
#[derive(Debug, Clone, Copy)]
pub struct Place<'a> {
    pub source: &'a str,
    pub line: u64,
}

impl Place<'_> {
    #[cold]
    pub fn error(self, message: impl Display) -> Error {
        Error::Failed(format!("{self}: {message}"))
    }

    pub fn too_long(self, what: &str) -> Error {
        self.error(format_args!("{what} is longer than the limit of {} MiB", LINE_BYTES / MIB))
    }
}

impl Display for Place<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}", self.source, self.line)
    }
}

/// A user's text, made short and harmless enough for a one-line message.
pub fn shown(text: &[u8]) -> String {
    const LONGEST: usize = 40;
    let text = String::from_utf8_lossy(text);
    let start = text.chars().take(LONGEST).map(|letter| if letter.is_control() { '\u{fffd}' } else { letter });
    start.chain(text.chars().nth(LONGEST).map(|_| '…')).collect()
}

pub struct Lines<'a> {
    input: Box<dyn Read + 'a>,
    buffer: Vec<u8>,
    current: Range<usize>,
    place: Place<'a>,
    exhausted: bool,
}

impl<'a> Lines<'a> {
    /// Starts before the first line. An input of nothing but white space is an error.
    pub fn new(source: &'a str, input: impl Read + 'a) -> Result<Self> {
        let input = unpack::text(input).at(source)?;
        let place = Place { source, line: 0 };
        let mut lines = Self { input, buffer: Vec::new(), current: 0..0, place, exhausted: false };
        lines.refill()?;
        if lines.exhausted && lines.buffer.trim_ascii().is_empty() {
            fail!("{source} is empty");
        }
        if let Some(kind) = foreign::describe(source, lines.head()) {
            fail!("{source} is {kind}");
        }
        Ok(lines)
    }

    /// The start of the text, until the first [`Self::advance`].
    pub fn head(&self) -> &[u8] {
        &self.buffer
    }

    /// The line with its line end, which even the last one has.
    pub fn current(&self) -> &[u8] {
        &self.buffer[self.current.clone()]
    }

    pub fn place(&self) -> Place<'a> {
        self.place
    }

    /// Moves to the next line; false when there is none.
    pub fn advance(&mut self) -> Result<bool> {
        self.place.line += 1;
        loop {
            let start = self.current.end;
            let rest = &self.buffer[start..];
            let end = memchr::memchr2(b'\n', b'\r', rest);
            if end.unwrap_or(rest.len()) > LINE_BYTES {
                return Err(self.place.too_long("the line"));
            }
            let length = match end.map(|end| (end, &rest[end..])) {
                Some((end, [b'\r', b'\n', ..])) => end + 2,
                Some((end, [b'\n', ..] | [b'\r', _, ..])) => end + 1,
                None if self.exhausted => {
                    self.current = start..start;
                    return Ok(false);
                }
                // Also a CR whose LF may be in the next chunk.
                _ => {
                    self.refill()?;
                    continue;
                }
            };
            if self.place.line > LINES {
                return Err(self.place.error(format_args!("more than the limit of {LINES} lines")));
            }
            self.current = start..start + length;
            return Ok(true);
        }
    }

    /// The text after the current line, for a format whose lines may be of any length.
    pub fn into_rest(mut self) -> impl Read + 'a {
        // A text that was cut off must not seem to end with the line end that `refill` adds.
        self.buffer.pop_if(|&mut last| last == b'\n' && self.exhausted);
        let start = self.current.end.min(self.buffer.len());
        std::io::Cursor::new(self.buffer.split_off(start)).chain(self.input)
    }

    fn refill(&mut self) -> Result<()> {
        self.buffer.drain(..self.current.end);
        self.current = 0..0;
        self.buffer.reserve(CHUNK);
        let count = self.input.by_ref().take(CHUNK as u64).read_to_end(&mut self.buffer).at(self.place.source)?;
        self.exhausted = count < CHUNK;
        if self.exhausted && self.buffer.last().is_some_and(|&last| last != b'\n') {
            self.buffer.push(b'\n');
        }
        Ok(())
    }
}

/// Splits [`Lines::head`] where [`Lines::advance`] will.
pub fn lines_of(head: &[u8]) -> impl Iterator<Item = &[u8]> {
    head.split(|&byte| byte == b'\n')
        .flat_map(|line| line.strip_suffix(b"\r").unwrap_or(line).split(|&byte| byte == b'\r'))
}
