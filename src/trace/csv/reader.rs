//! A table's rows as jobs.

use std::cell::Cell;

use turnaround_core::error::Result;
use turnaround_core::time::SECOND;

use super::bare_units::TimeColumn;
use super::bursts::{Times, times_of};
use super::layout::{Layout, Slot};
use super::row::{Row, Spelling};
use super::{bare_units, burst_columns, unread};
use crate::trace::builder::{Builder, Entry};
use crate::trace::columns::Column;
use crate::trace::options::Role;
use crate::trace::text::dates::Dates;
use crate::trace::text::header::{Header, SEPARATORS};
use crate::trace::text::heading::Heading;
use crate::trace::text::lines::{Lines, lines_of, shown};
use crate::trace::text::non_rows::is_summary;
use crate::trace::text::number;
use crate::trace::text::table::Table;

/// Whether the first line names a run time. Then no text in the rows can make the file pass for another format.
pub fn has_own_header(head: &[u8]) -> bool {
    let first = lines_of(head).next().unwrap_or_default();
    !first.starts_with(b";")
        && first
            .split(|byte| SEPARATORS.contains(byte))
            .any(|cell| matches!(Column::headed(&Heading::parse(cell)), Some(Column::Run | Column::Bursts)))
}

pub fn read(lines: Lines, builder: &mut Builder) -> Result<()> {
    let (mappings, names) = (&builder.options.columns, &builder.options.column_names);
    let weight = |heading: &Heading| match Column::headed(heading) {
        _ if mappings.iter().any(|mapping| mapping.heading.is(heading)) => Column::COUNT,
        Some(Column::Run | Column::Bursts) => Column::COUNT,
        Some(_) => 1,
        None if Column::Run.rarer_names().contains(&&*heading.name) => 2,
        None if burst_columns::may_be_cpu(heading) || burst_columns::may_be_io(heading) => 1,
        None => Column::all().any(|column| column.rarer_names().contains(&&*heading.name)).into(),
    };
    let dates = Dates::new(lines.head(), mappings.iter().find_map(|mapping| mapping.day_first));
    let header = if names.is_empty() { Header::find(lines.head(), weight) } else { Header::given(lines.head(), names) };
    let head = lines.head().to_vec();
    let mut table = Table::under(&header, lines)?;
    let [above, first_row] = header.around_start(&head, table.headings().len());
    let layout = Layout::of(&table, &first_row, builder)?;
    if let Some(doubt) = unread::contradiction(&above, &table).filter(|_| !names.is_empty()) {
        builder.doubt(doubt);
    }
    if layout.sequence.last().is_some_and(|last| last.position + 1 == table.headings().len()) {
        table.let_rows_end_after(layout.sequence[0].position);
    }
    let declaring =
        Column::all().filter(|column| column.is_declared()).filter_map(|column| Some(layout.slot(column)?.position));
    let declaring = Vec::from_iter(declaring.chain(layout.features.iter().flatten().copied()));
    let spellings = vec![Cell::new(None); table.headings().len()];
    let (mut total_run, mut first_start, mut has_doubted_bursts) = (0, None, false);
    let (mut first_undated, mut any_dated) = (None, false);
    while table.advance()? {
        let row = Row { table: &table, layout: &layout, dates: &dates, spellings: &spellings };
        let (name, start) = (row.text(Column::Job)?, row.instant(layout.start)?);
        let Times { run, bursts, doubt } = times_of(&row)?;
        if let Some(doubt) = doubt.filter(|_| !std::mem::replace(&mut has_doubted_bursts, true)) {
            builder.doubt(doubt);
        }
        let run = match (run, start.zip(row.instant(layout.end)?)) {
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
        if bursts.len() > 1 {
            if entry.io_every > 0 {
                return Err(table.place().error("the job has both a list of bursts and an I/O period; give one"));
            }
            builder.set_bursts(&bursts);
        }
        if let Some(elapsed) = row.duration(layout.elapsed)? {
            builder.set_elapsed(elapsed);
        }
        if let Some(position) = layout.machine_processors {
            let stated = table.number(position, number::whole)?.filter(|&processors| processors > 0);
            stated
                .max(builder.trace().processors)
                .into_iter()
                .for_each(|processors| builder.set_processors(processors));
        }
        if builder.trace().jobs.len() == 1 {
            first_start = start;
            unread::doubts(&table, &layout, builder.options).into_iter().for_each(|doubt| builder.doubt(doubt));
        }
    }
    let time_column = |(role, slot): (Option<Role>, Slot)| {
        let unit = match spellings[slot.position].get()? {
            Spelling::Zero => return None,
            Spelling::Number => (!slot.is_bare).then_some(slot.unit),
            Spelling::WithUnit(unit) => Some(unit),
            Spelling::Clock | Spelling::Date => Some(SECOND),
        };
        Some(TimeColumn { role, label: &table.headings()[slot.position].label, unit })
    };
    let slots =
        layout.slots().map(|(role, slot)| (Some(role), slot)).chain(layout.sequence.iter().map(|&slot| (None, slot)));
    bare_units::judge(&Vec::from_iter(slots.filter_map(time_column)), first_start, builder);
    let lengths = [layout.slot(Column::Run), layout.slot(Column::Bursts), layout.sequence.first().copied()];
    let unit_of = |slot: Slot| time_column((None, slot)).map(|column| column.unit.unwrap_or(slot.unit));
    builder.set_run_unit(lengths.into_iter().flatten().find_map(unit_of));
    let jobs = &builder.trace().jobs;
    let counts_the_rest = |cell: &&[u8]| jobs.len() > 2 && number::whole(cell) == Ok(jobs.len() - 1);
    if !names.is_empty() && first_row.first().is_some_and(counts_the_rest) {
        builder.doubt("the first line is read as a job, though it may hold the number of jobs".to_owned());
    }
    let last_name = builder.trace().names.get(builder.trace().jobs.len().saturating_sub(1) as u32);
    if is_summary(last_name.as_bytes()) {
        builder.doubt(format!("the last row, `{}`, is read as a job", shown(last_name.as_bytes())));
    }
    let remarks = table.finish()?;
    remarks.skipped.into_iter().for_each(|(reason, rows)| builder.skip(reason, rows));
    remarks.doubts.into_iter().for_each(|doubt| builder.doubt(doubt));
    Ok(())
}

fn says_total(cell: &[u8]) -> bool {
    ["total", "sum"].iter().any(|word| cell.eq_ignore_ascii_case(word.as_bytes()))
}
