//! Rows of fixed width. `sacct` pads to a number of bytes, and lets a long number push the rest of its row to the right.

use std::ops::Range;

use super::row::Row;

#[derive(PartialEq)]
pub enum Fit {
    /// Every value is inside its column.
    Exact,
    Pushed,
    Not,
}

/// What a column's width counts. Characters are for files that an editor has lined up.
#[derive(Clone, Copy)]
pub enum Unit {
    Byte,
    Character,
}

/// The columns under a row of dashes.
pub fn columns_of_dashes(line: &str) -> Option<Vec<Range<usize>>> {
    if !line.starts_with("--") || !line.chars().all(|letter| "- ".contains(letter)) {
        return None;
    }
    let columns = columns_of_widths(line.split(' ').map(str::len));
    Some(columns.into_iter().filter(|column| !column.is_empty()).collect())
}

pub fn columns_of_widths(widths: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
    let column = |start: &mut usize, width| {
        let column = *start..*start + width;
        *start = column.end + 1;
        Some(column)
    };
    widths.scan(0, column).collect()
}

/// Appends a line, with one replacement character for each byte of a character that `sacct` has cut in two.
pub fn decode(line: &[u8], text: &mut String) {
    for chunk in line.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|_| char::REPLACEMENT_CHARACTER));
    }
}

/// Finds the cells of those columns that the row reaches.
pub fn split(row: &mut Row, columns: &[Range<usize>], unit: Unit) -> Fit {
    let (text, cells) = (row.text.as_str(), &mut row.cells);
    let units_of = |(offset, letter): (usize, char)| match unit {
        Unit::Byte if letter != char::REPLACEMENT_CHARACTER => std::iter::repeat_n(offset, letter.len_utf8()),
        _ => std::iter::repeat_n(offset, 1),
    };
    let offsets = (!text.is_ascii()).then(|| Vec::from_iter(text.char_indices().flat_map(units_of)));
    let offset = |place: usize| match &offsets {
        Some(offsets) => offsets.get(place).copied().unwrap_or(text.len()),
        None => place.min(text.len()),
    };
    let is_gap = |place: usize| text.as_bytes().get(offset(place)).is_none_or(|&byte| byte == b' ');
    let is_blank = |text: &str| text.trim_ascii().is_empty();
    let (mut pushed, mut last_end) = (0, 0);
    cells.clear();
    for column in columns {
        let start = column.start + pushed;
        if offset(start) == text.len() {
            break;
        }
        while !is_gap(column.end + pushed) && !is_gap(start) {
            pushed += 1;
        }
        if !is_gap(column.end + pushed) || !is_blank(&text[last_end..offset(start)]) {
            return Fit::Not;
        }
        last_end = offset(column.end + pushed);
        cells.push(offset(start)..last_end);
    }
    match pushed {
        _ if !is_blank(&text[last_end..]) => Fit::Not,
        0 => Fit::Exact,
        _ => Fit::Pushed,
    }
}
