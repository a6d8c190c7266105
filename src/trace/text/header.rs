//! Where a table starts in a file, and what sets its cells apart.

use std::cmp::Reverse;

use super::heading::Heading;
use super::lines::lines_of;
use super::non_rows::{is_comment, is_row, is_rule};
use super::{json_lines, number, spaced};

pub const SEPARATORS: [u8; 4] = *b",;\t|";
/// The header is looked for among this many lines.
const LINES_SEARCHED: usize = 100;
/// A longer line is hardly typed with spaces, and slow to try.
const LONGEST_SPACED: usize = 1000;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Separator {
    Byte(u8),
    Spaces,
    /// Each line is a JSON object.
    Json,
}

pub struct Header {
    pub separator: Separator,
    /// Before the header's line or, if it has none, before the first row.
    pub lines_above: usize,
    pub labels: Labels,
    /// Of its headings together.
    pub weight: usize,
}

pub enum Labels {
    /// The cells of the header's line, read as any row is.
    OfLine,
    /// Of the header's line, which no row's rule could split.
    Split(Vec<Vec<u8>>),
    /// No line holds them.
    Given(Vec<Vec<u8>>),
}

fn starts_with_digit(cell: &[u8]) -> bool {
    cell.first().is_some_and(u8::is_ascii_digit)
}

fn filled<'a>(cells: &[&'a [u8]]) -> impl Iterator<Item = &'a [u8]> {
    cells.iter().copied().filter(|cell| !cell.is_empty())
}

impl Separator {
    fn all() -> impl Iterator<Item = Self> {
        SEPARATORS.into_iter().map(Self::Byte).chain([Self::Spaces])
    }

    /// Whether people type such tables, and so put other lines among them.
    pub fn is_typed(self) -> bool {
        matches!(self, Self::Spaces | Self::Byte(b'|'))
    }

    /// A rough split, which knows no quotes.
    pub fn split(self, line: &[u8], wanted: usize) -> Vec<&[u8]> {
        match self {
            Self::Byte(separator) => line.split(|&byte| byte == separator).map(<[u8]>::trim_ascii).collect(),
            _ => spaced::cells(line, wanted).into_iter().map(|cell| &line[cell]).collect(),
        }
    }

    /// Whether a line above a header of so many `columns` could be a row.
    pub fn could_be_row(self, line: &[u8], columns: usize) -> bool {
        let cells = self.split(line, columns);
        let is_wide_enough =
            if self == Self::Spaces { cells.len() == columns } else { filled(&cells).count() >= columns.min(2) };
        is_wide_enough && !is_comment(line) && filled(&cells).any(|cell| number::real(cell).is_ok())
    }
}

/// One way to read one line as the header.
struct Candidate<'a> {
    index: usize,
    separator: Separator,
    cells: Vec<&'a [u8]>,
    weight: usize,
    /// The row below has a cell for each heading, and none without.
    fits: bool,
}

impl<'a> Candidate<'a> {
    fn all_of(lines: &[&'a [u8]], index: usize, weight: &impl Fn(&Heading) -> usize) -> Vec<Self> {
        let line = lines[index];
        let rows = || lines[index + 1..].iter().copied().filter(|line| is_row(line));
        let below = rows().next().unwrap_or_default();
        let candidate = |separator: Separator, cells: Vec<&'a [u8]>| {
            let row = separator.split(below, cells.len());
            let is_headed = |(heading, cell): (&&[u8], &&[u8])| !heading.is_empty() || cell.is_empty();
            let fits = row.len() == cells.len() && cells.iter().zip(&row).skip(1).all(is_headed);
            // Tabs that only align leave a row with too many cells, but not too many that are filled.
            let is_aligned = |row: Vec<&[u8]>| {
                row.len() > cells.len() && filled(&row).count() == cells.len() && !row[row.len() - 1].is_empty()
            };
            let fits = fits
                && match separator {
                    Separator::Spaces => filled(&row).any(starts_with_digit),
                    Separator::Byte(b'\t') if cells.len() > 1 => !rows().any(|row| is_aligned(separator.split(row, 0))),
                    _ => true,
                };
            Self {
                index,
                separator,
                weight: filled(&cells).map(|cell| weight(&Heading::parse(cell))).sum(),
                cells,
                fits,
            }
        };
        let mut all =
            Vec::from(SEPARATORS.map(Separator::Byte).map(|separator| candidate(separator, separator.split(line, 0))));
        // Then a row that does not fit is the row's fault.
        let is_plainly_header = |found: &Self| {
            let is_known = |cell: &&&[u8]| weight(&Heading::parse(cell)) > 0;
            let numbers = filled(&Separator::Spaces.split(below, 0)).filter(|cell| number::real(cell).is_ok()).count();
            numbers > 1 && found.cells.iter().filter(is_known).count() > 1
        };
        let spaced = spaced::header_texts(line).filter(|_| line.len() <= LONGEST_SPACED).flat_map(|text| {
            spaced::headings(text, |heading| weight(heading) > 0)
                .map(|cells| Vec::from_iter(cells.into_iter().map(|cell| &text[cell])))
        });
        all.extend(
            spaced
                .filter(|cells| cells.len() > 1)
                .map(|cells| candidate(Separator::Spaces, cells))
                .filter(|found| found.fits || is_plainly_header(found)),
        );
        all
    }

    fn width(&self) -> usize {
        filled(&self.cells).count()
    }

    /// Spaces part the cells only where no other separator does so.
    fn rank_in_line(&self) -> impl Ord + use<> {
        let is_parted = self.fits && self.width() > 1;
        let (is_sure, is_byte) = (is_parted && self.weight > 0, self.separator != Separator::Spaces);
        Reverse((is_sure, is_sure && is_byte, self.weight, is_parted, is_parted && is_byte, self.width()))
    }

    fn rank_of_line(&self) -> impl Ord + use<> {
        Reverse((self.weight, self.weight > 0 && !filled(&self.cells).any(starts_with_digit), self.width()))
    }
}

impl Header {
    /// The line, and the separator, whose headings have the most `weight`. If none is known, the widest line stands in.
    pub fn find(head: &[u8], weight: impl Fn(&Heading) -> usize) -> Self {
        let lines = Vec::from_iter(lines_of(head).take(2 * LINES_SEARCHED));
        let first = lines.iter().position(|line| is_row(line)).unwrap_or(0);
        if json_lines::looks_like_json(&lines[first..lines.len().min(first + 3)].concat()) {
            return Self { lines_above: first, ..Self::of_json(head) };
        }
        let best_of = |index| Candidate::all_of(&lines, index, &weight).into_iter().min_by_key(Candidate::rank_in_line);
        let best = (0..lines.len().min(LINES_SEARCHED)).filter_map(best_of).min_by_key(Candidate::rank_of_line);
        let Candidate { index, separator, cells, weight, .. } = best.expect("a text has a line");
        let labels = match separator {
            Separator::Spaces => Labels::Split(cells.into_iter().map(Vec::from).collect()),
            _ => Labels::OfLine,
        };
        Self { separator, lines_above: index, labels, weight }
    }

    /// The keys of the first lines, in the order in which they appear.
    fn of_json(head: &[u8]) -> Self {
        let mut keys = Vec::new();
        for (key, _) in lines_of(head).flat_map(json_lines::cells).flatten() {
            if !keys.iter().any(|known| known == key.as_bytes()) {
                keys.push(key.into_bytes());
            }
        }
        Self { separator: Separator::Json, lines_above: 0, labels: Labels::Given(keys), weight: 1 }
    }

    /// The cells of the last line above the rows, and of the first row, as far as a rough split shows them.
    pub fn around_start<'h>(&self, head: &'h [u8], columns: usize) -> [Vec<&'h [u8]>; 2] {
        let start = self.lines_above + usize::from(!matches!(self.labels, Labels::Given(_)));
        let lines = [
            lines_of(head).take(start).filter(|line| !is_rule(line)).last(),
            lines_of(head).skip(start).find(|line| is_row(line)),
        ];
        lines.map(|line| {
            line.filter(|_| self.separator != Separator::Json)
                .map_or(Vec::new(), |line| self.separator.split(line, columns))
        })
    }

    /// For a table without a header. It starts at the first line that has a number, and a cell for each of the `names`.
    pub fn given(head: &[u8], names: &[String]) -> Self {
        let lines = || lines_of(head).take(LINES_SEARCHED).enumerate().filter(|(_, line)| !is_comment(line));
        let readings = || {
            let readings =
                lines().flat_map(|(index, line)| Separator::all().map(move |separator| (index, separator, line)));
            let readings =
                readings.map(|(index, separator, line)| (index, separator, separator.split(line, names.len())));
            readings.filter(|(.., cells)| filled(cells).any(starts_with_digit))
        };
        let is_bordered =
            |separator: Separator, cells: &[&[u8]]| separator == Separator::Byte(b'|') && cells[0].is_empty();
        let fits = |(_, separator, cells): &(usize, Separator, Vec<&[u8]>)| {
            let cells = &cells[usize::from(is_bordered(*separator, cells))..];
            cells.len() >= names.len() && filled(&cells[names.len()..]).next().is_none()
        };
        // Where none fits, the widest is the one to complain of.
        let first = readings().find(fits).or_else(|| readings().min_by_key(|(.., cells)| Reverse(cells.len())));
        let (lines_above, separator, cells) = first.unwrap_or((0, Separator::Byte(b','), Vec::new()));
        let border = is_bordered(separator, &cells).then(Vec::new);
        let labels = border.into_iter().chain(names.iter().map(|name| name.trim().into())).collect();
        Self { separator, lines_above, labels: Labels::Given(labels), weight: 1 }
    }
}
