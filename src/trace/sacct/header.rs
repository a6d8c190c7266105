//! Finding `sacct`'s header, and how it sets its columns apart.

use super::fields::full_name;
use super::fixed::columns_of_dashes;
use super::layout::{LONGEST_SEPARATOR, Layout, Shape, USUAL_SEPARATORS};
use crate::trace::text::lines::lines_of;

const LINES_SEARCHED: usize = 100;
const MOST_COLUMNS: usize = 500;
const COMMON_FIELDS: [&str; 10] =
    ["jobid", "jobidraw", "jobname", "elapsed", "elapsedraw", "start", "end", "submit", "state", "partition"];
/// A header with one of each group is `sacct`'s, whatever its separator.
const TYPICAL_FIELDS: [&[&str]; 3] =
    [&["jobid", "jobidraw"], &["elapsed", "elapsedraw"], &["state", "alloccpus", "ncpus", "timelimit"]];

pub struct Header {
    /// From 1.
    pub line: u64,
    pub text: String,
    pub layout: Layout,
}

impl Header {
    /// Whether no spreadsheet or table of another kind is set out like this.
    pub fn is_saccts_own(&self) -> bool {
        match &self.layout.shape {
            Shape::Separated(separator) => {
                !self.text.starts_with('|') && ![",", ";", "\t", " "].contains(&separator.as_str())
            }
            _ => true,
        }
    }

    fn is_likely(&self, format_was_given: bool) -> bool {
        let names = &self.layout.names;
        let is_typical = TYPICAL_FIELDS.iter().all(|group| count_among(names, group) > 0);
        // With another separator than its own it may be anyone's CSV, so two common names are not enough.
        // Prose such as `JobID and Start` has a separator too, so a rare one needs three.
        let is_rare =
            matches!(&self.layout.shape, Shape::Separated(separator) if separator != "|") && !format_was_given;
        let is_likely = (format_was_given || self.is_saccts_own())
            && count_among(names, &COMMON_FIELDS) >= 2 + usize::from(is_rare);
        names.len() <= MOST_COLUMNS && (is_typical || is_likely)
    }
}

fn count_among(names: &[String], among: &[&str]) -> usize {
    names.iter().filter(|name| among.contains(&name.as_str())).count()
}

fn separated(line: &str, separator: &str) -> Layout {
    let names = line.split(separator).map(|name| name.trim().trim_matches('"').to_lowercase()).collect();
    Layout { shape: Shape::Separated(separator.to_owned()), names }
}

/// What `--delimiter` was: the text beside `JobID` that leaves nothing but names, and the most common ones.
fn with_any_separator(line: &str) -> Option<Layout> {
    let lower = line.to_ascii_lowercase();
    let start = lower.find("jobid")?;
    let end = start + if lower[start..].starts_with("jobidraw") { "jobidraw".len() } else { "jobid".len() };
    let beside =
        |length: usize| [line.get(end..end + length), start.checked_sub(length).and_then(|at| line.get(at..start))];
    let has_only_names = |layout: &Layout| {
        let names = layout.names.strip_suffix(&[String::new()]).unwrap_or(&layout.names);
        names.iter().all(|name| !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric()))
    };
    let separators = (1..=LONGEST_SEPARATOR).rev().flat_map(beside).flatten().filter(|text| !text.starts_with("  "));
    let layouts = separators.map(|text| separated(line, if text.trim().is_empty() { text } else { text.trim() }));
    layouts.filter(has_only_names).max_by_key(|layout| count_among(&layout.names, &COMMON_FIELDS))
}

pub fn find_header(head: &[u8], format_was_given: bool) -> Option<Header> {
    let lines = Vec::from_iter(lines_of(head).take(LINES_SEARCHED).map(String::from_utf8_lossy));
    lines.iter().enumerate().find_map(|(index, line)| {
        let fixed = lines.get(index + 1).and_then(|next| columns_of_dashes(next)).map(|columns| Layout {
            shape: Shape::Fixed(columns),
            names: line.split_whitespace().map(full_name).collect(),
        });
        let usual = USUAL_SEPARATORS.into_iter().map(|separator| separated(line, separator));
        let layouts = fixed.into_iter().chain(with_any_separator(line)).chain(usual);
        layouts
            .map(|layout| Header { line: index as u64 + 1, text: line.trim().to_owned(), layout })
            .find(|header| header.is_likely(format_was_given))
    })
}
