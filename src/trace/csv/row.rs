//! The cells of one row as times, sizes and text.

use std::cell::Cell;

use turnaround_core::error::Result;
use turnaround_core::job::{Declared, Sections};
use turnaround_core::time::Nanos;

use super::layout::{KIB, Layout, Slot, is_dash};
use crate::trace::columns::Column;
use crate::trace::text::dates::{Dates, clock_duration};
use crate::trace::text::heading::{size_unit, split_unit, time_unit};
use crate::trace::text::number;
use crate::trace::text::number::Fault;
use crate::trace::text::table::Table;

/// Of a column of times.
#[derive(Clone, Copy, PartialEq)]
pub enum Spelling {
    /// So far. It needs no unit, so it may stand among numbers that have one.
    Zero,
    Number,
    /// That of the first cell.
    WithUnit(Nanos),
    Clock,
    Date,
}

/// The table's current row, by column. A column that is absent reads as empty.
pub struct Row<'a, 'source> {
    pub table: &'a Table<'source>,
    pub layout: &'a Layout,
    pub dates: &'a Dates,
    /// By position, that of its first time.
    pub spellings: &'a [Cell<Option<Spelling>>],
}

impl<'a> Row<'a, '_> {
    #[inline(always)]
    pub fn text(&self, column: Column) -> Result<&'a str> {
        let Some(slot) = self.layout.slot(column) else { return Ok("") };
        self.table.text(slot.position)
    }

    fn number<T>(&self, column: Column, parse: impl Fn(&[u8]) -> Result<T, Fault>) -> Result<Option<T>> {
        self.layout.slot(column).map_or(Ok(None), |slot| self.table.number(slot.position, parse))
    }

    fn size<T>(&self, column: Column, parse: impl Fn(&[u8], u64) -> Result<T, Fault>) -> Result<Option<T>> {
        let Some(Slot { position, unit, .. }) = self.layout.slot(column) else { return Ok(None) };
        match self.table.number_with_unit(position, size_unit, &parse) {
            Some(size) => size.map(Some),
            None => self.table.number(position, |cell| parse(cell, unit)),
        }
    }

    #[inline(always)]
    pub fn time(&self, column: Column) -> Result<Option<Nanos>> {
        self.duration(self.layout.slot(column))
    }

    #[inline(always)]
    pub fn duration(&self, slot: Option<Slot>) -> Result<Option<Nanos>> {
        let Some(slot) = slot else { return Ok(None) };
        self.any_time(slot, false)
    }

    #[inline(always)]
    pub fn instant(&self, slot: Option<Slot>) -> Result<Option<Nanos>> {
        let Some(slot) = slot else { return Ok(None) };
        self.any_time(slot, true)
    }

    #[inline(always)]
    fn any_time(&self, slot: Slot, may_be_date: bool) -> Result<Option<Nanos>> {
        if self.spellings[slot.position].get() == Some(Spelling::Number)
            && let Ok(time) = self.table.number(slot.position, |cell| number::scaled(cell, slot.unit))
        {
            return Ok(time);
        }
        self.first_or_spelled_time(slot, may_be_date)
    }

    /// A column keeps to the spelling of its first time, since a number among dates could mean anything.
    fn first_or_spelled_time(&self, slot: Slot, may_be_date: bool) -> Result<Option<Nanos>> {
        let (cell, spelling) = (self.table.cell(slot.position), &self.spellings[slot.position]);
        if number::is_absent(cell) {
            return Ok(None);
        }
        let as_number = number::scaled(cell, slot.unit);
        let is_date = || {
            may_be_date
                && as_number == Err(Fault::NotANumber)
                && cell.len() >= 6
                && cell.iter().filter(|byte| b"-/.: ".contains(byte)).count() >= 2
        };
        let own = || match split_unit(cell, time_unit) {
            _ if as_number == Ok(0) => Spelling::Zero,
            Some((_, unit)) => Spelling::WithUnit(unit),
            None => Spelling::Number,
        };
        let found = match spelling.get() {
            None if clock_duration(cell).is_ok() => Spelling::Clock,
            None if own() == Spelling::Number && is_date() => Spelling::Date,
            None | Some(Spelling::Zero) => own(),
            Some(found) => found,
        };
        spelling.set(Some(found));
        let time = match found {
            Spelling::Clock => {
                clock_duration(cell).map_err(|_| "is not hours:minutes:seconds, as those above it are".to_owned())
            }
            Spelling::Date => self.dates.instant(cell).map_err(|fault| fault.to_string()),
            Spelling::Number if slot.is_bare && matches!(own(), Spelling::WithUnit(_)) => {
                Err("has a unit, and the numbers above it have none; name theirs in the heading".to_owned())
            }
            Spelling::WithUnit(_) if slot.is_bare && as_number.is_ok_and(|time| time > 0) => {
                Err("has no unit, though the numbers above it have one".to_owned())
            }
            _ if slot.is_bare && as_number == Err(Fault::TooLarge) => {
                Err("is too large for milliseconds; name its unit in the heading".to_owned())
            }
            _ => return self.table.time(slot.position, slot.unit),
        };
        time.map(Some).map_err(|fault| self.table.complaint(slot.position, &fault))
    }

    fn bytes(&self, column: Column) -> Result<u64> {
        let parse = |cell: &[u8], unit| if unit == 1 { number::whole(cell) } else { number::scaled(cell, unit) };
        Ok(self.size(column, parse)?.unwrap_or(0))
    }

    pub fn declared(&self) -> Result<Declared> {
        let kib = |cell: &[u8], unit| {
            let storage = number::amount(cell)? * (unit as f64 / KIB as f64);
            if storage.is_finite() { Ok(storage) } else { Err(Fault::TooLarge) }
        };
        let unlimited = self.layout.slot(Column::Requested).is_some_and(|slot| {
            let cell = self.table.cell(slot.position);
            number::means_no_limit(cell)
                || number::real(cell) == Ok(-1.0)
                || number::scaled(cell, slot.unit) == Err(Fault::TooLarge)
        });
        let is_blank = |column| self.layout.slot(column).is_some_and(|slot| is_dash(self.table.cell(slot.position)));
        let lenient =
            |column| self.number(column, number::real).unwrap_or_else(|_| (!is_blank(column)).then_some(f64::NAN));
        let feature = |at: &Option<usize>| Ok(at.map_or(Ok(""), |at| self.table.text(at))?.to_owned());
        Ok(Declared {
            program: self.text(Column::Program)?.to_owned(),
            user: self.text(Column::User)?.to_owned(),
            input_type: self.text(Column::InputType)?.to_owned(),
            input_size: self.number(Column::InputSize, number::amount)?,
            sections: Sections {
                text: self.bytes(Column::Text)?,
                data: self.bytes(Column::Data)?,
                rodata: self.bytes(Column::Rodata)?,
                bss: self.bytes(Column::Bss)?,
                size: self.bytes(Column::ProgramSize)?,
            },
            priority: self.number(Column::Priority, number::real)?,
            nice: lenient(Column::Nice),
            tickets: lenient(Column::Tickets),
            queue: lenient(Column::Queue),
            storage: self.size(Column::Storage, kib)?,
            requested: if unlimited { None } else { self.time(Column::Requested)? },
            unlimited,
            width: self.number(Column::Width, number::whole)?,
            // Older files may have any text under this heading.
            own_past: None,
            gpus: self.number(Column::Gpus, number::amount).ok().flatten().map_or(0, |gpus| gpus.ceil() as u32),
            features: self.layout.features.iter().map(feature).collect::<Result<_>>()?,
        })
    }
}
