//! `sacct`'s rows as cells. It quotes nothing, so a job's name may hold the separator, and its command line a newline.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use turnaround_core::error::{Result, fail};

use super::builder::Builder;
use super::limits::LINE_BYTES;
use super::lines::{INCOMPLETE_LAST_LINE, Lines, Place, lines_of};
use super::sacct::{RECORD, is_absent};

const HEADER_SEARCH: usize = 100;
/// More separators than this inside a row's texts are not sorted out.
const MOST_EXTRA: usize = 200;
const MOST_ROW_LINES: u64 = 1000;
const MOST_COLUMNS: usize = 500;
const FREE_TEXT: [&str; 9] = [
    "jobname",
    "constraints",
    "submitline",
    "comment",
    "admincomment",
    "systemcomment",
    "workdir",
    "extra",
    "licenses",
];

enum Shape {
    Separated(char),
    /// In characters, from the row of dashes.
    Fixed(Vec<Range<usize>>),
}

fn names(line: &str, shape: &Shape) -> Vec<String> {
    let cells = match shape {
        Shape::Separated(separator) => line.split(*separator).collect(),
        Shape::Fixed(_) => Vec::from_iter(line.split_whitespace()),
    };
    cells.into_iter().map(|name| name.trim().trim_matches('"').to_lowercase()).collect()
}

/// The lines above the header, and its shape.
fn find_header(head: &[u8], told: bool) -> Option<(usize, Shape)> {
    let lines = Vec::from_iter(lines_of(head).take(HEADER_SEARCH).map(String::from_utf8_lossy));
    lines.iter().enumerate().find_map(|(index, line)| {
        let dashes = lines
            .get(index + 1)
            .filter(|next| next.starts_with("--") && next.chars().all(|letter| "- ".contains(letter)));
        let fixed = dashes.map(|dashes| {
            let runs = dashes.split(' ').scan(0, |start, run| {
                Some(std::mem::replace(start, *start + run.len() + 1)).map(|from| from..from + run.len())
            });
            Shape::Fixed(runs.filter(|run| !run.is_empty()).collect())
        });
        let shape = fixed.into_iter().chain(['|', ',', ';', '\t'].map(Shape::Separated)).find(|shape| {
            let names = names(line, shape);
            let count = |among: &[&str]| names.iter().filter(|name| among.contains(&name.as_str())).count();
            let known = count(&[
                "jobid",
                "jobidraw",
                "jobname",
                "elapsed",
                "elapsedraw",
                "start",
                "end",
                "submit",
                "state",
                "partition",
            ]);
            // With another separator than its own it may be anyone's CSV, so more is asked of it.
            let is_plain = told || matches!(shape, Shape::Separated('|') | Shape::Fixed(_));
            let is_typical =
                [&["jobid", "jobidraw"][..], &["elapsed", "elapsedraw"], &["state", "alloccpus", "ncpus", "timelimit"]]
                    .iter()
                    .all(|among| count(among) > 0);
            names.len() <= MOST_COLUMNS && (is_typical || is_plain && known >= 2)
        });
        Some((index, shape?))
    })
}

pub fn recognises(head: &[u8]) -> bool {
    find_header(head, false).is_some()
}

/// Whether it is as `sacct` prints it, and so no CSV.
pub fn is_untouched(head: &[u8]) -> bool {
    matches!(find_header(head, false), Some((_, Shape::Separated('|') | Shape::Fixed(_))))
}

/// Whether a cell could belong in a column. It tells where a text with separators in it ends.
fn could_be(name: &str, cell: &str) -> bool {
    let is_figure = || is_absent(cell) || cell.starts_with(|letter: char| letter.is_ascii_digit());
    match name {
        "" => cell.is_empty(),
        "jobid" | "jobidraw" => !cell.is_empty() && is_figure() && !cell.contains(' '),
        "submit" | "eligible" | "start" | "end" => is_absent(cell) || is_figure() && cell.len() >= 8,
        "elapsed" | "timelimit" | "exitcode" => is_absent(cell) || is_figure() && cell.contains(':'),
        "elapsedraw" | "timelimitraw" | "ncpus" | "alloccpus" | "reqcpus" | "nnodes" | "uid" | "gid" | "reqmem" => {
            is_figure()
        }
        "state" => cell.is_empty() || cell.chars().take(4).filter(char::is_ascii_uppercase).count() == 4,
        "submitline" => cell.is_empty() || ["sbatch", "srun", "salloc", "/"].iter().any(|word| cell.contains(word)),
        "workdir" => cell.is_empty() || cell.starts_with('/'),
        "user" | "account" | "partition" | "qos" | "cluster" | "group" => !cell.contains([' ', '\n']),
        _ => true,
    }
}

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
        let names = names(&header, &shape);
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
        let command = self.positions.get("submitline").copied();
        while self.take_filled_line()? {
            if self.row.trim() == self.header {
                builder.skip("repeated header", 1);
                continue;
            }
            let command_is_last = command == Some(self.names.len() - 1);
            let mut fits = self.split();
            let may_go_on = !command_is_last && command.is_some_and(|command| self.cells.len() > command);
            while !fits
                && may_go_on
                && self.lines.place().line - self.start.line < MOST_ROW_LINES
                && self.take_line()?
            {
                fits = self.split();
            }
            let (start, cells, wanted) = (self.start, self.cells.len(), self.names.len());
            match () {
                _ if fits => return Ok(true),
                _ if command_is_last => builder.skip("rest of a SubmitLine, or an incomplete line", 1),
                _ if cells < wanted && !self.take_filled_line()? => builder.skip(INCOMPLETE_LAST_LINE, 1),
                _ => {
                    return Err(
                        start.error(format_args!("the row's {cells} fields do not match the header's {wanted}"))
                    );
                }
            }
        }
        Ok(false)
    }

    /// False if the row does not fit the header.
    fn split(&mut self) -> bool {
        self.cells.clear();
        let separator = match &self.shape {
            Shape::Separated(separator) => *separator,
            Shape::Fixed(columns) => {
                let row = self.row.trim_end_matches(['\r', '\n']);
                let offsets = Vec::from_iter(row.char_indices().map(|(offset, _)| offset));
                let offset = |character: usize| offsets.get(character).copied().unwrap_or(row.len());
                let is_there = |column: &&Range<usize>| column.start < offsets.len();
                self.cells
                    .extend(columns.iter().filter(is_there).map(|column| offset(column.start)..offset(column.end)));
                return self.cells.len() == columns.len();
            }
        };
        // Other separators come from a spreadsheet, which quotes.
        let (mut start, mut is_quoted) = (0, false);
        let separates = |letter: char| {
            is_quoted ^= letter == '"' && separator != '|';
            letter == separator && !is_quoted
        };
        for (end, _) in self.row.match_indices(separates).chain([(self.row.len(), "")]) {
            self.cells.push(std::mem::replace(&mut start, end + 1)..end);
        }
        let Some(extra) = self.cells.len().checked_sub(self.names.len()).filter(|&extra| extra <= MOST_EXTRA) else {
            return false;
        };
        if extra == 0 {
            // The first line of a longer row may have the right number of pieces by chance.
            let is_telling = |name: &str| {
                ["", "jobid", "state", "elapsed"].contains(&name) && self.positions.contains_key("submitline")
            };
            return self
                .names
                .iter()
                .enumerate()
                .all(|(position, name)| !is_telling(name) || could_be(name, self.at(position)));
        }
        let mut fitted = Vec::new();
        let fits = self.fit(extra, &mut fitted, &mut FxHashSet::default());
        if fits {
            self.cells = fitted;
        }
        fits
    }

    /// Shares `extra` pieces among the texts in the columns that are left, so that every cell could be right.
    fn fit(&self, extra: usize, fitted: &mut Vec<Range<usize>>, failed: &mut FxHashSet<(usize, usize)>) -> bool {
        let Some(name) = self.names.get(fitted.len()) else { return extra == 0 };
        let first = self.cells.len() - extra - (self.names.len() - fitted.len());
        if !failed.insert((fitted.len(), extra)) || !could_be(name, self.at(first)) {
            return false;
        }
        (0..=if FREE_TEXT.contains(&name.as_str()) { extra } else { 0 }).any(|taken| {
            fitted.push(self.cells[first].start..self.cells[first + taken].end);
            self.fit(extra - taken, fitted, failed) || fitted.pop().is_none()
        })
    }
}
