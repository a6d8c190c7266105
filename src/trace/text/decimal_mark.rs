//! Keeps `1,234` and `1.234` from being misread: a table must show which mark is its decimal one.

use std::cell::{Cell, OnceCell};

use turnaround_core::error::Result;

use super::lines::{Place, shown};

pub struct DecimalMark<'a> {
    /// The mark that files with this separator usually have.
    usual: u8,
    /// The first number with a mark.
    first: OnceCell<(u8, String, Place<'a>)>,
    /// Once the mark is beyond doubt, the other one.
    settled_against: Cell<Option<u8>>,
}

impl<'a> DecimalMark<'a> {
    pub fn new(separator: u8) -> Self {
        let usual = if separator == b';' { b',' } else { b'.' };
        Self { usual, first: OnceCell::new(), settled_against: Cell::new(None) }
    }

    /// Refuses a number whose mark differs from an earlier one's.
    #[inline]
    pub fn note(&self, number: &[u8], place: impl Fn() -> Place<'a>) -> Result<()> {
        let doubted = self.settled_against.get().map_or(*b".,", |other| [other; 2]);
        if number.iter().all(|byte| !doubted.contains(byte)) {
            return Ok(());
        }
        self.examine(number, place())
    }

    #[inline(never)]
    fn examine(&self, number: &[u8], place: Place<'a>) -> Result<()> {
        let Some(position) = number.iter().rposition(|byte| matches!(byte, b'.' | b',')) else { return Ok(()) };
        let mark = number[position];
        let (first_mark, first, first_place) = self.first.get_or_init(|| (mark, shown(number), place));
        if mark != *first_mark {
            return Err(place.error(format_args!(
                "`{}` and `{first}` on line {} differ in their decimal mark; use one, and no thousands separators",
                shown(number),
                first_place.line
            )));
        }
        let may_be_thousands = (1..=3).contains(&position) && number[0] != b'0' && number.len() == position + 4;
        if mark == self.usual || !may_be_thousands {
            self.settled_against.set(Some(if mark == b'.' { b',' } else { b'.' }));
        }
        Ok(())
    }

    /// Refuses a table in which every mark may as well separate thousands.
    pub fn finish(&self) -> Result<()> {
        match self.first.get() {
            Some((_, first, place)) if self.settled_against.get().is_none() => Err(place.error(format_args!(
                "`{first}` may have a decimal mark or a thousands separator; write `{}` or `{}`",
                first.replace(['.', ','], &char::from(self.usual).to_string()),
                first.replace(['.', ','], "")
            ))),
            _ => Ok(()),
        }
    }
}
