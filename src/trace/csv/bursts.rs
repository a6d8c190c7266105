//! A job as a sequence of CPU and I/O bursts: listed in one cell, or spread over columns.

use turnaround_core::error::Result;
use turnaround_core::time::{NEVER, Nanos};

use super::layout::{Slot, is_dash};
use super::row::{Row, Spelling};
use crate::trace::columns::Column;
use crate::trace::text::heading::{split_unit, time_unit};
use crate::trace::text::number;

/// What a row says of its run time.
#[derive(Default)]
pub struct Times {
    pub run: Option<Nanos>,
    /// CPU and I/O times in turn, which start and end with a CPU time. It is empty if the row gives none.
    pub bursts: Vec<Nanos>,
    /// Why the row's bursts were left unread, in favour of its run time.
    pub doubt: Option<String>,
}

#[inline(always)]
pub fn times_of(row: &Row) -> Result<Times> {
    match row.time(Column::Run) {
        Ok(run) if !row.layout.has_bursts() => Ok(Times { run, ..Times::default() }),
        run => with_bursts(row, run),
    }
}

fn with_bursts(row: &Row, run: Result<Option<Nanos>>) -> Result<Times> {
    let in_run_column = row.layout.slot(Column::Run).filter(|slot| row.table.cell(slot.position).contains(&b'/'));
    let (run, list) = match run {
        Err(_) if in_run_column.is_some() => (None, in_run_column),
        run => (run?, row.layout.slot(Column::Bursts)),
    };
    let sum = |bursts: &[Nanos]| Some(bursts.iter().step_by(2).sum()).filter(|&sum| sum > 0);
    // A file of format 1 may have anything under these headings, so a run time beside them always wins.
    let unread =
        |why: String| Ok(Times { run, bursts: Vec::new(), doubt: Some(format!("{why}; only the run time is read")) });
    match of_row(row, list) {
        Ok(bursts) if run.is_none() || run == sum(&bursts) => Ok(Times { run: sum(&bursts), bursts, doubt: None }),
        Ok(bursts) if bursts.len() <= 1 => Ok(Times { run, ..Times::default() }),
        Ok(_) => unread(format!("line {}: the CPU bursts do not add up to the run time", row.table.place().line)),
        Err(_) if run.is_some() => {
            unread(format!("line {}: the bursts are not CPU and I/O times in turn", row.table.place().line))
        }
        Err(error) => Err(error),
    }
}

fn of_row(row: &Row, list: Option<Slot>) -> Result<Vec<Nanos>> {
    let mut times = list.map_or(Ok(Vec::new()), |slot| listed(row, slot))?;
    for &slot in &row.layout.sequence {
        times.push(row.duration(Some(slot).filter(|slot| !is_dash(row.table.cell(slot.position))))?);
    }
    // A job with fewer bursts than the table has columns leaves the rest empty, or fills them with zeros.
    while times.pop_if(|last| last.unwrap_or(0) == 0).is_some() {}
    let refuse = |why: &str| Err(row.table.place().error(why));
    let Some(times) = times.into_iter().collect::<Option<Vec<Nanos>>>() else {
        return refuse("a burst is missing between two others");
    };
    if times.iter().step_by(2).any(|&cpu| cpu == 0) {
        return refuse("a CPU burst is zero; a job starts on the CPU, and has CPU time between any two I/Os");
    }
    if !times.is_empty() && times.len().is_multiple_of(2) {
        return refuse("the bursts end with an I/O; they go CPU, I/O, CPU, as in 5/3/2, and the last is on the CPU");
    }
    if times.iter().fold(0, |sum: Nanos, &time| sum.saturating_add(time)) == NEVER {
        return refuse("the bursts add up to more than 584 years, the limit of the clock");
    }
    Ok(times)
}

fn listed(row: &Row, slot: Slot) -> Result<Vec<Option<Nanos>>> {
    let cell = row.table.cell(slot.position);
    if number::is_absent(cell) {
        return Ok(Vec::new());
    }
    let items = items(cell.strip_prefix(b"'").unwrap_or(cell), row.table.has_commas());
    if !items.is_sorted_by(|a, b| split_unit(a, time_unit).is_some() == split_unit(b, time_unit).is_some()) {
        return Err(row
            .table
            .complaint(slot.position, "has a unit for only some of its times; name one in the heading"));
    }
    let time = |item: &[u8]| {
        let (digits, unit) = split_unit(item, time_unit).map_or((item, None), |(digits, unit)| (digits, Some(unit)));
        row.spellings[slot.position].set(Some(unit.map_or(Spelling::Number, Spelling::WithUnit)));
        let fault = |_| row.table.complaint(slot.position, "is not a list of times, such as 5/3/2");
        number::scaled(digits, unit.unwrap_or(slot.unit)).map(Some).map_err(fault)
    };
    items.into_iter().map(time).collect()
}

/// A comma may be a decimal mark and a space may lead a unit, so those separate only where nothing else does.
fn items(cell: &[u8], commas_separate: bool) -> Vec<&[u8]> {
    let list = match cell {
        [b'[' | b'(', inside @ .., b']' | b')'] => inside.trim_ascii(),
        _ => cell,
    };
    let split = |separator: u8| Vec::from_iter(list.split(|&byte| byte == separator).map(<[u8]>::trim_ascii));
    match b"/;|".iter().find(|separator| list.contains(separator)) {
        Some(&separator) => split(separator),
        None if split(b',').len() > 2 - usize::from(commas_separate) => split(b','),
        None if split(b' ').len() > 2 => split(b' ').into_iter().filter(|item| !item.is_empty()).collect(),
        None => vec![list],
    }
}
