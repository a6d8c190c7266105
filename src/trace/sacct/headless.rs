//! The output of `sacct -n`, whose fields the user names with `--columns`.

use std::collections::BTreeSet;

use super::fields::full_name;
use super::fixed;
use super::layout::{LONGEST_SEPARATOR, Layout, Shape, USUAL_SEPARATORS, split_separated};
use super::row::Row;
use crate::trace::text::dates::clock_duration;
use crate::trace::text::lines::lines_of;

const LINES_JUDGED: usize = 20;
const STATES: [&str; 10] = [
    "COMPLETED",
    "FAILED",
    "CANCELLED",
    "TIMEOUT",
    "RUNNING",
    "PENDING",
    "OUT_OF_ME",
    "NODE_FAIL",
    "PREEMPTED",
    "REQUEUED",
];

/// Whether `--columns` names Slurm's fields.
pub fn are_field_names(names: &[String]) -> bool {
    let has = |among: &[&str]| names.iter().any(|name| among.contains(&full_name(name).as_str()));
    let has_unit = names.iter().any(|name| name.contains([':', '_']));
    has(&["jobid", "jobidraw"]) && has(&["elapsed", "elapsedraw", "end"]) && !has(&["arrival", "run"]) && !has_unit
}

fn first_lines(head: &[u8]) -> Vec<String> {
    let decoded = |line| {
        let mut text = String::new();
        fixed::decode(line, &mut text);
        text
    };
    lines_of(head).filter(|line| !line.trim_ascii().is_empty()).take(LINES_JUDGED).map(decoded).collect()
}

/// It has a number, and two of these: a state, a time or an exit code, and `sacct`'s separator.
fn looks_like_a_row(line: &str) -> bool {
    let words = || line.split(|letter: char| !letter.is_ascii_alphanumeric() && !":_".contains(letter));
    let is_id = |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit() || byte == b'_');
    let is_time = |word: &str| clock_duration(word.rsplit('T').next().unwrap_or(word).as_bytes()).is_ok();
    let signs = [
        words().any(|word| STATES.iter().any(|state| word.starts_with(state))),
        words().any(|word| word == "0:0" || is_time(word)),
        line.contains('|'),
    ];
    !line.starts_with(['#', ';', '|', '{']) && words().any(is_id) && signs.into_iter().filter(|&sign| sign).count() >= 2
}

/// A title may look like a row too, but then a header follows it.
pub fn recognises(head: &[u8]) -> bool {
    let lines = first_lines(head);
    !lines.is_empty() && lines.iter().take(3).all(|line| looks_like_a_row(line))
}

/// The width that follows `%`, or else `sacct`'s default.
fn width(column: &str) -> usize {
    let given = column.split_once('%').and_then(|(_, width)| width.trim().trim_start_matches('-').parse::<u16>().ok());
    given.filter(|&width| width > 0).map_or_else(
        || match full_name(column).as_str() {
            "uid" | "gid" => 6,
            "exitcode" | "nnodes" | "ntasks" | "reqcpus" | "reqnodes" => 8,
            "user" | "group" => 9,
            "jobid" | "jobidraw" => 12,
            "comment" => 14,
            "nodelist" | "admincomment" | "systemcomment" | "derivedexitcode" => 15,
            "submit" | "eligible" | "start" | "end" | "constraints" => 19,
            "submitline" | "workdir" | "reservation" => 20,
            _ => 10,
        },
        usize::from,
    )
}

/// What `--delimiter` may have been: any text without digits that follows one of the line's first numbers.
fn separators(line: &str) -> BTreeSet<&str> {
    let after_numbers = line.split(|letter: char| letter.is_ascii_digit()).skip(1).filter(|text| !text.is_empty());
    let starts =
        after_numbers.take(12).flat_map(|text| (1..=LONGEST_SEPARATOR).filter_map(|length| text.get(..length)));
    let is_inside_values = |text: &str| ["-", ":", ".", "_", "+", "T"].contains(&text) || text.starts_with("  ");
    starts.filter(|text| !is_inside_values(text)).chain(USUAL_SEPARATORS).collect()
}

/// The layout that suits the first lines best; `None` if none gives them these columns.
pub fn guess_layout(head: &[u8], columns: &[String]) -> Option<Layout> {
    let (lines, names) = (first_lines(head), Vec::from_iter(columns.iter().map(|name| full_name(name))));
    let ended = [&names[..], &[String::new()]].concat();
    let separated = separators(lines.first()?).into_iter().flat_map(|separator| {
        [&ended, &names].map(|names| Layout { shape: Shape::Separated(separator.to_owned()), names: names.clone() })
    });
    let fixed = Shape::Fixed(fixed::columns_of_widths(columns.iter().map(|column| width(column))));
    let aligned = [Shape::Words, fixed].map(|shape| Layout { shape, names: names.clone() });
    let judged = |layout: Layout| {
        let plausible = lines.iter().filter(|line| layout.is_a_row(line)).count();
        let (exact, length) = match &layout.shape {
            Shape::Separated(separator) => {
                let has_no_surplus = |line: &&String| {
                    let mut row = Row::of_line(line);
                    split_separated(&mut row, separator);
                    row.cells.len() == layout.names.len()
                };
                let exact = lines.iter().filter(has_no_surplus).count();
                let is_possible = match separator.as_str() {
                    // Only these may be inside a value of every row. Else a name would swallow a forgotten column.
                    "," | " " => plausible > 0,
                    // A bad value is then named in the error.
                    "|" if layout.names == names => exact > 0,
                    _ => plausible > 0 && exact > 0,
                };
                is_possible.then_some((exact, separator.len()))?
            }
            _ => (plausible > 0).then_some((plausible, usize::MAX))?,
        };
        Some(((plausible, exact, length), layout))
    };
    separated.chain(aligned).filter_map(judged).max_by_key(|(score, _)| *score).map(|(_, layout)| layout)
}
