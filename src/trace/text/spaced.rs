//! Columns that are set apart by spaces, where a heading or a cell may hold a space too.

use std::ops::Range;

use super::heading::Heading;

type Cells = Vec<Range<usize>>;

/// Tables that are copied from a web page have it.
const NO_BREAK_SPACE: &[u8] = "\u{a0}".as_bytes();

/// With spaces in place of no-break spaces and of the characters that draw boxes, U+2500 to U+257F.
pub fn blanked(line: &[u8]) -> Vec<u8> {
    let mut plain = line.to_vec();
    for at in 0..line.len() {
        match line[at..] {
            [0xc2, 0xa0, ..] => plain[at..at + 2].fill(b' '),
            [0xe2, 0x94 | 0x95, _, ..] => plain[at..at + 3].fill(b' '),
            _ => {}
        }
    }
    plain
}

/// The words of `line`. Where one space parts two, `joins` says from the cell so far and the word whether it goes on.
fn split(line: &[u8], joins: impl Fn(&[u8], &[u8]) -> bool) -> Cells {
    let (mut cells, mut start, plain) = (Cells::new(), 0, blanked(line));
    for word in plain.split(u8::is_ascii_whitespace) {
        let end = start + word.len();
        match cells.last_mut() {
            _ if word.is_empty() => {}
            Some(last)
                if [b" ", NO_BREAK_SPACE].contains(&&line[last.end..start]) && joins(&line[last.clone()], word) =>
            {
                last.end = end
            }
            _ => cells.push(start..end),
        }
        start = end + 1;
    }
    cells
}

fn is_unit(word: &[u8]) -> bool {
    Heading::is_unit(&String::from_utf8_lossy(word).to_lowercase())
}

/// The ways to read a row, the likeliest first: by words, with `5 ms` as one cell, and by wide gaps.
fn readings(line: &[u8]) -> [Cells; 3] {
    let is_its_unit = |cell: &[u8], word: &[u8]| cell.last().is_some_and(u8::is_ascii_digit) && is_unit(word);
    [split(line, is_its_unit), split(line, |_, _| false), split(line, |_, _| true)]
}

/// The reading that has `wanted` cells, or else the likeliest. A comment may follow them.
pub fn cells(line: &[u8], wanted: usize) -> Cells {
    let mut readings = readings(line);
    for cells in &mut readings {
        if wanted > 0 && cells.get(wanted).is_some_and(|next| line[next.start] == b'#') {
            cells.truncate(wanted);
        }
    }
    std::mem::take(&mut readings[readings.iter().position(|cells| cells.len() == wanted).unwrap_or(0)])
}

/// The ways to read a header: by wide gaps, with known headings kept whole, with `… Time` as one too, and by words.
pub fn headings(line: &[u8], is_known: impl Fn(&Heading) -> bool) -> [Cells; 4] {
    let is_among = |word: &[u8], all: &[&str]| all.iter().any(|other| word.eq_ignore_ascii_case(other.as_bytes()));
    let goes_on = |heading: &[u8], word: &[u8]| {
        let is_in_brackets = heading.contains(&b'(') && !heading.contains(&b')');
        let is_part_of_unit = word.starts_with(b"(") || word.starts_with(b"[") || is_unit(word) || word == b"in";
        is_in_brackets
            || is_part_of_unit
            || !heading.contains(&b')') && is_known(&Heading::parse(&[heading, b" ", word].concat()))
    };
    let ends_heading =
        |heading: &[u8], word: &[u8]| goes_on(heading, word) || is_among(word, &["time", "id", "no", "no.", "around"]);
    [split(line, |_, _| true), split(line, goes_on), split(line, ends_heading), split(line, |_, _| false)]
}

/// A header's line as it may be meant. A leading `#` marks a comment, perhaps with a label such as `Format:`; or else it
/// heads a column of row numbers, where no other heading does.
pub fn header_texts(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    let marks = line.iter().take_while(|byte| b"#/ \t".contains(byte)).count();
    let unmarked = &line[marks..];
    let first = unmarked.split(u8::is_ascii_whitespace).next().unwrap_or_default();
    let is_label = marks > 0 && first.ends_with(b":");
    let is_numbering = ["pid", "id", "job", "process"].iter().any(|name| first.eq_ignore_ascii_case(name.as_bytes()));
    let may_head_column = marks > 0 && !is_label && (marks > 2 || !is_numbering);
    [&unmarked[if is_label { first.len() } else { 0 }..]].into_iter().chain(may_head_column.then_some(line))
}
