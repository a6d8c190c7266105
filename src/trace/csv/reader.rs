//! A CSV's rows as jobs.

use std::cell::Cell;

use turnaround_core::error::Result;
use turnaround_core::job::{Declared, Sections};
use turnaround_core::time::Nanos;

use super::layout::{KIB, Layout, Slot};
use crate::trace::builder::{Builder, Entry};
use crate::trace::columns::Column;
use crate::trace::text::dates::{Dates, clock_duration};
use crate::trace::text::heading::Heading;
use crate::trace::text::lines::{Lines, lines_of};
use crate::trace::text::number;
use crate::trace::text::number::Fault;
use crate::trace::text::table::Table;

/// Whether the first line names a run time. Then no text in the rows can make the file pass for another format.
pub fn has_own_header(head: &[u8]) -> bool {
    let first = lines_of(head).next().unwrap_or_default();
    !first.starts_with(b";")
        && first
            .split(|byte| b",;\t".contains(byte))
            .any(|cell| Column::headed(&Heading::parse(cell)) == Some(Column::Run))
}

pub fn read(lines: Lines, builder: &mut Builder) -> Result<()> {
    let mappings = &builder.options.columns;
    let weight = |heading: &Heading| match Column::headed(heading) {
        _ if mappings.iter().any(|mapping| mapping.heading.is(heading)) => Column::COUNT,
        Some(Column::Run) => Column::COUNT,
        other => usize::from(other.is_some()),
    };
    let dates = Dates::new(lines.head(), mappings.iter().find_map(|mapping| mapping.day_first));
    let mut table = Table::open(lines, weight)?;
    let layout = Layout::of(&table, builder)?;
    let declaring =
        Column::all().filter(|column| column.is_declared()).filter_map(|column| Some(layout.slot(column)?.position));
    let declaring = Vec::from_iter(declaring.chain(layout.features.iter().flatten().copied()));
    let spellings = vec![Cell::new(None); table.headings().len()];
    let mut total_run = 0;
    let (mut first_undated, mut any_dated) = (None, false);
    while table.advance()? {
        let row = Row { table: &table, layout: &layout, dates: &dates, spellings: &spellings };
        let (name, start) = (row.text(Column::Job)?, row.instant(layout.start)?);
        let run = match (row.time(Column::Run)?, start.zip(row.instant(layout.end)?)) {
            (None, Some((start, end))) if end < start => {
                builder.skip("end before start", 1);
                continue;
            }
            (run, between) => run.or(between.map(|(start, end)| end - start)).unwrap_or(0),
        };
        if !builder.admits(run) {
            continue;
        }
        if u128::from(run) == total_run && [name.as_bytes(), table.cell(0)].into_iter().any(says_total) {
            builder.skip("row of totals", 1);
            continue;
        }
        total_run += u128::from(run);
        let arrival = row.instant(layout.slot(Column::Arrival))?;
        any_dated |= arrival.is_some();
        first_undated = first_undated.or(arrival.is_none().then(|| table.place()));
        if let (Some(place), true) = (first_undated, any_dated) {
            return Err(place.error("the arrival time is empty, though other jobs have one"));
        }
        let entry = Entry {
            arrival: arrival.unwrap_or(0),
            run,
            io_every: row.time(Column::IoEvery)?.unwrap_or(0),
            io: row.time(Column::Io)?.unwrap_or(0),
            wait: row
                .time(Column::RecordedWait)?
                .or(start.zip(arrival).and_then(|(start, arrival)| start.checked_sub(arrival))),
            declared: builder.declare(declaring.iter().map(|&position| table.cell(position)), || row.declared())?,
        };
        builder.push(name, entry, table.place())?;
    }
    for slot in layout.slots().filter(|slot| slot.is_bare && spellings[slot.position].get() == Some(Spelling::Number)) {
        let label = &table.headings()[slot.position].label;
        builder.doubt(format!(
            "`{label}` names no unit, so it is read in ms; for seconds, write `{label}:s` in its --column"
        ));
    }
    for (reason, rows) in table.finish()? {
        builder.skip(reason, rows);
    }
    Ok(())
}

fn says_total(cell: &[u8]) -> bool {
    ["total", "sum"].iter().any(|word| cell.eq_ignore_ascii_case(word.as_bytes()))
}

/// Of a column of times.
#[derive(Clone, Copy, PartialEq)]
enum Spelling {
    Number,
    Clock,
    Date,
}

/// The table's current row, by column. A column that is absent reads as empty.
struct Row<'a, 'source> {
    table: &'a Table<'source>,
    layout: &'a Layout,
    dates: &'a Dates,
    /// By position, that of its first time.
    spellings: &'a [Cell<Option<Spelling>>],
}

impl<'a> Row<'a, '_> {
    #[inline(always)]
    fn text(&self, column: Column) -> Result<&'a str> {
        let Some(slot) = self.layout.slot(column) else { return Ok("") };
        self.table.text(slot.position)
    }

    fn number<T>(&self, column: Column, parse: impl Fn(&[u8], u64) -> Result<T, Fault>) -> Result<Option<T>> {
        let Some(Slot { position, unit, .. }) = self.layout.slot(column) else { return Ok(None) };
        self.table.number(position, |cell| parse(cell, unit))
    }

    #[inline(always)]
    fn time(&self, column: Column) -> Result<Option<Nanos>> {
        let Some(slot) = self.layout.slot(column) else { return Ok(None) };
        self.any_time(slot, false)
    }

    #[inline(always)]
    fn instant(&self, slot: Option<Slot>) -> Result<Option<Nanos>> {
        let Some(slot) = slot else { return Ok(None) };
        self.any_time(slot, true)
    }

    #[inline(always)]
    fn any_time(&self, slot: Slot, may_be_date: bool) -> Result<Option<Nanos>> {
        if self.spellings[slot.position].get() == Some(Spelling::Number) {
            return self.table.number(slot.position, |cell| number::scaled(cell, slot.unit));
        }
        self.first_or_spelled_time(slot, may_be_date)
    }

    /// A column keeps to the spelling of its first time, since a number among dates could mean anything.
    fn first_or_spelled_time(&self, slot: Slot, may_be_date: bool) -> Result<Option<Nanos>> {
        let (cell, spelling) = (self.table.cell(slot.position), &self.spellings[slot.position]);
        if number::is_absent(cell) {
            return Ok(None);
        }
        let is_date = || {
            may_be_date
                && number::scaled(cell, 1) == Err(Fault::NotANumber)
                && cell.len() >= 6
                && cell.iter().filter(|byte| b"-/.: ".contains(byte)).count() >= 2
        };
        let found = spelling.get().unwrap_or_else(|| match clock_duration(cell) {
            Ok(_) => Spelling::Clock,
            Err(_) if is_date() => Spelling::Date,
            Err(_) => Spelling::Number,
        });
        spelling.set(Some(found));
        let time = match found {
            Spelling::Number => return self.any_time(slot, may_be_date),
            Spelling::Clock => {
                clock_duration(cell).map_err(|_| "is not hours:minutes:seconds, as those above it are".to_owned())
            }
            Spelling::Date => self.dates.instant(cell).map_err(|fault| fault.to_string()),
        };
        time.map(Some).map_err(|fault| self.table.complaint(slot.position, &fault))
    }

    fn bytes(&self, column: Column) -> Result<u64> {
        let parse = |cell: &[u8], unit| if unit == 1 { number::whole(cell) } else { number::scaled(cell, unit) };
        Ok(self.number(column, parse)?.unwrap_or(0))
    }

    fn declared(&self) -> Result<Declared> {
        let kib = |cell: &[u8], unit| {
            let storage = number::amount(cell)? * (unit as f64 / KIB as f64);
            if storage.is_finite() { Ok(storage) } else { Err(Fault::TooLarge) }
        };
        Ok(Declared {
            program: self.text(Column::Program)?.to_owned(),
            user: self.text(Column::User)?.to_owned(),
            input_type: self.text(Column::InputType)?.to_owned(),
            input_size: self.number(Column::InputSize, |cell, _| number::amount(cell))?,
            sections: Sections {
                text: self.bytes(Column::Text)?,
                data: self.bytes(Column::Data)?,
                rodata: self.bytes(Column::Rodata)?,
                bss: self.bytes(Column::Bss)?,
                size: self.bytes(Column::ProgramSize)?,
            },
            priority: self.number(Column::Priority, |cell, _| number::real(cell))?,
            storage: self.number(Column::Storage, kib)?,
            requested: self.time(Column::Requested)?,
            width: self.number(Column::Width, |cell, _| number::whole(cell))?,
            features: self
                .layout
                .features
                .iter()
                .map(|at| Ok(at.map_or(Ok(""), |at| self.table.text(at))?.to_owned()))
                .collect::<Result<_>>()?,
        })
    }
}
