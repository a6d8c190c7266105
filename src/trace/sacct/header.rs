//! Finding `sacct`'s header, and how it sets its columns apart.

use std::ops::Range;

use crate::trace::text::lines::lines_of;

const LINES_SEARCHED: usize = 100;
const MOST_COLUMNS: usize = 500;
const COMMON_FIELDS: [&str; 10] =
    ["jobid", "jobidraw", "jobname", "elapsed", "elapsedraw", "start", "end", "submit", "state", "partition"];
/// A header with one of each group is `sacct`'s, whatever its separator.
const TYPICAL_FIELDS: [&[&str]; 3] =
    [&["jobid", "jobidraw"], &["elapsed", "elapsedraw"], &["state", "alloccpus", "ncpus", "timelimit"]];

pub enum Shape {
    Separated(char),
    /// In characters, from the row of dashes.
    Fixed(Vec<Range<usize>>),
}

impl Shape {
    /// `None` unless `line` is the row of dashes under a fixed-width header.
    fn of_dashes(line: &str) -> Option<Self> {
        if !line.starts_with("--") || !line.chars().all(|letter| "- ".contains(letter)) {
            return None;
        }
        let (mut columns, mut start) = (Vec::new(), 0);
        for dashes in line.split(' ') {
            columns.extend((!dashes.is_empty()).then_some(start..start + dashes.len()));
            start += dashes.len() + 1;
        }
        Some(Self::Fixed(columns))
    }

    fn is_saccts_own(&self) -> bool {
        matches!(self, Self::Separated('|') | Self::Fixed(_))
    }

    /// In lower case.
    pub fn field_names(&self, header: &str) -> Vec<String> {
        let cells = match self {
            Self::Separated(separator) => header.split(*separator).collect(),
            Self::Fixed(_) => Vec::from_iter(header.split_whitespace()),
        };
        cells.into_iter().map(|name| name.trim().trim_matches('"').to_lowercase()).collect()
    }
}

fn is_header(line: &str, shape: &Shape, format_was_given: bool) -> bool {
    let names = shape.field_names(line);
    let count = |among: &[&str]| names.iter().filter(|name| among.contains(&name.as_str())).count();
    let is_typical = TYPICAL_FIELDS.iter().all(|group| count(group) > 0);
    // With another separator than its own it may be anyone's CSV, so two common names are not enough.
    let is_likely = (format_was_given || shape.is_saccts_own()) && count(&COMMON_FIELDS) >= 2;
    names.len() <= MOST_COLUMNS && (is_typical || is_likely)
}

/// The number of lines above the header, and its shape.
pub fn find_header(head: &[u8], format_was_given: bool) -> Option<(usize, Shape)> {
    let lines = Vec::from_iter(lines_of(head).take(LINES_SEARCHED).map(String::from_utf8_lossy));
    lines.iter().enumerate().find_map(|(index, line)| {
        let fixed = lines.get(index + 1).and_then(|next| Shape::of_dashes(next));
        let mut shapes = fixed.into_iter().chain(['|', ',', ';', '\t'].map(Shape::Separated));
        Some((index, shapes.find(|shape| is_header(line, shape, format_was_given))?))
    })
}

pub fn recognises(head: &[u8]) -> bool {
    find_header(head, false).is_some()
}

/// Whether it is as `sacct` prints it, and so no CSV.
pub fn is_untouched(head: &[u8]) -> bool {
    find_header(head, false).is_some_and(|(_, shape)| shape.is_saccts_own())
}

/// Whether `--columns` names Slurm's fields.
pub fn are_field_names(names: &[String]) -> bool {
    let has = |among: &[&str]| names.iter().any(|name| among.contains(&name.trim().to_lowercase().as_str()));
    has(&["jobid", "jobidraw"]) && has(&["elapsed", "elapsedraw", "end"])
}
