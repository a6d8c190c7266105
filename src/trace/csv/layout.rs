//! Which of a CSV's columns holds what.

use turnaround_core::error::{Error, Result};

use super::burst_columns;
use crate::trace::builder::Builder;
use crate::trace::columns::{Column, FEATURE_PREFIX, MACHINE_PROCESSORS};
use crate::trace::options::{Mapping, Role};
use crate::trace::text::heading::Heading;
use crate::trace::text::number;
use crate::trace::text::table::Table;

pub const KIB: u64 = 1 << 10;

/// Where a column is, and the nanoseconds or bytes in its unit.
#[derive(Clone, Copy)]
pub struct Slot {
    pub position: usize,
    pub unit: u64,
    /// Neither its heading nor a flag names the unit.
    pub is_bare: bool,
}

pub struct Layout {
    own: [Option<Slot>; Column::COUNT],
    /// Bursts in columns: CPU, I/O, CPU and so on.
    pub sequence: Vec<Slot>,
    pub start: Option<Slot>,
    pub end: Option<Slot>,
    pub elapsed: Option<Slot>,
    pub machine_processors: Option<usize>,
    pub features: Vec<Option<usize>>,
    /// The positions of the columns that have a heading, and are not read.
    pub unread: Vec<usize>,
}

impl Layout {
    /// `first_row` may be split wrongly, or empty.
    pub fn of(table: &Table, first_row: &[&[u8]], builder: &mut Builder) -> Result<Self> {
        let (options, headings) = (builder.options, table.headings());
        let is_told = options
            .columns
            .iter()
            .any(|mapping| matches!(mapping.role, Role::Own(Column::Run | Column::Bursts | Column::Io) | Role::End));
        let sequence = if is_told { Vec::new() } else { burst_columns::find(headings) };
        let is_taken = |heading: &Heading| {
            options.columns.iter().any(|mapping| mapping.heading.is(heading))
                || sequence.iter().any(|&position| headings[position].is(heading))
        };
        let burst = |&position: &usize| slot(table, Column::Run, position, &headings[position]);
        let mapped = |role: Role| {
            let mapping = options.columns.iter().rfind(|mapping| mapping.role == role);
            mapping.map(|mapping| place_mapped(table, mapping)).transpose()
        };
        let time = |role: Role, names: &[&str], goes_by_name: bool| match mapped(role)? {
            None if goes_by_name => find(table, Column::Run, names, is_taken),
            slot => Ok(slot),
        };
        let are_named = !options.column_names.is_empty();
        let mut layout = Self {
            own: [None; Column::COUNT],
            sequence: sequence.iter().map(burst).collect::<Result<_>>()?,
            start: time(Role::Start, &["start"], are_named)?,
            end: time(Role::End, &["end"], are_named)?,
            elapsed: time(Role::Elapsed, &["elapsed", "elapsedtime"], options.run_times_optional)?,
            machine_processors: headings
                .iter()
                .position(|heading| heading.is(&Heading::parse(MACHINE_PROCESSORS.as_bytes()))),
            features: Vec::new(),
            unread: Vec::new(),
        };
        if layout.end.is_some() && layout.start.is_none() {
            return Err(table.missing("--column end=… needs --column start=… too"));
        }
        let is_feature =
            |heading: &Heading| options.features.iter().any(|name| Heading::parse(name.as_bytes()).is(heading));
        let holds_number = |slot: &Slot| first_row.len() != headings.len() || may_be_number(first_row[slot.position]);
        // Beside a wall time, the CPU time may be that of many processors.
        let has_wall_time = headings
            .iter()
            .any(|heading| ["wall", "elapsed", "end"].iter().any(|start| heading.name.starts_with(start)));
        let is_unsuitable =
            |heading: &Heading| is_taken(heading) || is_feature(heading) || heading.name == "cputime" && has_wall_time;
        for column in Column::all() {
            layout.own[column as usize] = match mapped(Role::Own(column))? {
                None if column == Column::Run && layout.end.is_some() => None,
                None if column.may_hold_text() => {
                    let found = find(table, column, column.names(), is_unsuitable).ok().flatten();
                    found.filter(|slot| holds_number(slot) || is_dash(first_row[slot.position]))
                }
                // A rarer name that is in doubt is left unread, and gets a warning.
                None => find(table, column, column.names(), is_taken)?
                    .or_else(|| find(table, column, column.rarer_names(), is_unsuitable).ok()?.filter(holds_number)),
                slot => slot,
            };
        }
        if !layout.sequence.is_empty() {
            layout.own[Column::Bursts as usize] = None;
        }
        if layout.slot(Column::Run).or(layout.end).is_none() && !layout.has_bursts() && !options.run_times_optional {
            return Err(no_header(table).unwrap_or_else(|| {
                table.missing(&format!(
                    "no run-time column, such as `run_ms` or `Burst Time`; name yours with --column run=NAME:s (or \
                     another unit), or with --column start=NAME --column end=NAME{}",
                    burst_columns::hint(headings)
                ))
            }));
        }

        let stored = headings.iter().filter_map(|heading| heading.label.strip_prefix(FEATURE_PREFIX));
        let names = Vec::from_iter(if options.features.is_empty() {
            stored.map(str::to_owned).collect()
        } else {
            options.features.clone()
        });
        let [run, bursts, wait] = [Column::Run, Column::Bursts, Column::RecordedWait].map(|column| layout.slot(column));
        let outcome =
            [run, bursts, wait, layout.start, layout.end].into_iter().flatten().chain(layout.sequence.clone());
        let outcome = Vec::from_iter(outcome.map(|slot| Some(slot.position)));
        let place = |name: &str| {
            let spellings =
                [name.to_owned(), format!("{FEATURE_PREFIX}{name}")].map(|name| Heading::parse(name.as_bytes()));
            headings.iter().position(|heading| spellings.iter().any(|spelling| spelling.is(heading)))
        };
        layout.features = builder.choose_features(&names, place, &outcome).map_err(|what| table.missing(&what))?;

        let others = layout.features.iter().chain([&layout.machine_processors]).flatten().chain(&sequence).copied();
        let read = Vec::from_iter(layout.slots().map(|(_, slot)| slot.position).chain(others));
        if read.is_empty() {
            let unknown = || table.missing("no known column, such as `job`, `program` or `input_size`");
            return Err(no_header(table).unwrap_or_else(unknown));
        }
        let is_unread =
            |&position: &usize| !read.contains(&position) && !["", "-"].contains(&&*headings[position].label);
        layout.unread = (0..headings.len()).filter(is_unread).collect();
        layout.unread.iter().for_each(|&position| builder.ignore_column(&headings[position].label));
        Ok(layout)
    }

    #[inline(always)]
    pub fn slot(&self, column: Column) -> Option<Slot> {
        self.own[column as usize]
    }

    pub fn has_bursts(&self) -> bool {
        self.slot(Column::Bursts).is_some() || !self.sequence.is_empty()
    }

    pub fn slots(&self) -> impl Iterator<Item = (Role, Slot)> {
        let others = [(Role::Start, self.start), (Role::End, self.end), (Role::Elapsed, self.elapsed)];
        Column::all().map(Role::Own).zip(self.own).chain(others).filter_map(|(role, slot)| Some((role, slot?)))
    }
}

/// As people mark a cell that is left empty.
pub fn is_dash(cell: &[u8]) -> bool {
    ["-", "--", "–", "—"].iter().any(|dash| cell == dash.as_bytes())
}

/// A date or a number with a unit counts, and so does a cell that is empty.
pub fn may_be_number(cell: &[u8]) -> bool {
    number::is_absent(cell) || number::means_no_limit(cell) || cell.iter().any(u8::is_ascii_digit)
}

/// If what stands in for the header is a row of numbers.
fn no_header(table: &Table) -> Option<Error> {
    let labels = table.headings().iter().map(|heading| &heading.label).skip_while(|label| label.is_empty());
    let numbers = Vec::from_iter(labels.map(|label| label.chars().next().is_none_or(|first| first.is_ascii_digit())));
    let usual: &[&str] = match numbers[..] {
        [true] => &["run"],
        [true, true] | [true, true, false, ..] => &["arrival", "run"],
        [false, true] | [false, true, false, ..] => &["job", "run"],
        [_, true, true, ..] => &["job", "arrival", "run"],
        _ if numbers.contains(&true) => &[],
        _ => return None,
    };
    let mut names = Vec::from_iter(usual.iter().copied().chain(std::iter::repeat("-")).take(numbers.len()));
    if usual.is_empty() {
        names[numbers.iter().rposition(|&is_number| is_number)?] = "run";
    }
    Some(table.place().error(format_args!(
        "the table has no header; name its columns in their order, as in --columns {}",
        names.join(",")
    )))
}

fn place_mapped(table: &Table, mapping: &Mapping) -> Result<Slot> {
    let Some((position, heading)) =
        table.headings().iter().enumerate().find(|(_, heading)| mapping.heading.is(heading))
    else {
        return Err(table.missing(&format!("--column names `{}`, and there is no such column", mapping.heading.label)));
    };
    let heading = Heading {
        unit: if mapping.unit.is_empty() { &heading.unit } else { &mapping.unit }.clone(),
        ..heading.clone()
    };
    let column = if let Role::Own(column) = mapping.role { column } else { Column::Arrival };
    slot(table, column, position, &heading)
}

fn find(
    table: &Table,
    column: Column,
    names: &[&str],
    is_taken: impl Fn(&Heading) -> bool + Copy,
) -> Result<Option<Slot>> {
    let named = |name| {
        table.headings().iter().enumerate().filter(move |(_, heading)| heading.name == name && !is_taken(heading))
    };
    let mut found = names.iter().copied().flat_map(named);
    let Some((position, heading)) = found.next() else { return Ok(None) };
    // A table may well have a job's number and its name; two run times are a real doubt.
    if let Some((_, rival)) = found.next().filter(|_| column != Column::Job) {
        let (one, other) = (&heading.label, &rival.label);
        let meant = if names == column.names() { column.heading() } else { names[0] };
        return Err(table.place().error(format_args!(
            "both `{one}` and `{other}` stand for `{meant}`; rename one, or choose with --column{}",
            burst_columns::hint(table.headings())
        )));
    }
    let mut heading = heading.clone();
    // In `Burst Time (BT)` the brackets hold no unit.
    if column.names().contains(&heading.unit.as_str()) {
        heading.unit.clear();
    }
    slot(table, column, position, &heading).map(Some)
}

fn slot(table: &Table, column: Column, position: usize, heading: &Heading) -> Result<Slot> {
    use Column::*;
    let (unit, known) = match column {
        _ if column.is_time() => (heading.time_unit(), "ns, us, ms, s, min, h or d"),
        Text | Data | Rodata | Bss | ProgramSize => (heading.size_unit(1), "bytes, KiB, MiB or GiB"),
        Storage => (heading.size_unit(KIB), "bytes, KiB, MiB or GiB"),
        _ => (Some(1), ""),
    };
    let unknown = || table.place().error(format_args!("column `{}` has an unknown unit; use {known}", heading.label));
    Ok(Slot { position, unit: unit.ok_or_else(unknown)?, is_bare: heading.unit.is_empty() })
}
