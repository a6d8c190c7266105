//! A job as a sequence of CPU and I/O bursts: listed in one cell, or spread over columns.

use turnaround_core::error::Result;
use turnaround_core::time::{NEVER, Nanos};

use super::row::{Row, Spelling};
use crate::trace::columns::Column;
use crate::trace::text::heading::{split_unit, time_unit};
use crate::trace::text::number;

/// CPU and I/O times in turn, which start and end with a CPU time. It is empty if the row gives none.
pub fn of_row(row: &Row) -> Result<Vec<Nanos>> {
    let mut times = listed(row)?;
    for &slot in &row.layout.sequence {
        let is_dash = str::from_utf8(row.table.cell(slot.position))
            .is_ok_and(|cell| cell.chars().all(|letter| "-–—".contains(letter)));
        times.push(row.duration(Some(slot).filter(|_| !is_dash))?);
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

fn listed(row: &Row) -> Result<Vec<Option<Nanos>>> {
    let Some(slot) = row.layout.slot(Column::Bursts) else { return Ok(Vec::new()) };
    let cell = row.table.cell(slot.position);
    let items = items(cell.strip_prefix(b"'").unwrap_or(cell));
    // Beside a run time, one number may well be a count of bursts.
    if number::is_absent(cell) || items.len() == 1 && row.time(Column::Run)?.is_some() {
        return Ok(Vec::new());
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
fn items(cell: &[u8]) -> Vec<&[u8]> {
    let list = match cell {
        [b'[' | b'(', inside @ .., b']' | b')'] => inside.trim_ascii(),
        _ => cell,
    };
    let split = |separator: u8| Vec::from_iter(list.split(|&byte| byte == separator).map(<[u8]>::trim_ascii));
    match b"/;|".iter().find(|separator| list.contains(separator)) {
        Some(&separator) => split(separator),
        None if split(b',').len() > 2 => split(b','),
        None if split(b' ').len() > 2 => split(b' ').into_iter().filter(|item| !item.is_empty()).collect(),
        None => vec![list],
    }
}
