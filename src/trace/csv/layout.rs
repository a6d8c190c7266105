//! Which of a CSV's columns holds what.

use turnaround_core::error::Result;

use crate::trace::builder::Builder;
use crate::trace::columns::{Column, FEATURE_PREFIX};
use crate::trace::options::{Mapping, Role};
use crate::trace::text::heading::Heading;
use crate::trace::text::table::Table;

pub const KIB: u64 = 1 << 10;

/// Where a column is, and the nanoseconds or bytes in its unit.
#[derive(Clone, Copy)]
pub struct Slot {
    pub position: usize,
    pub unit: u64,
    /// The user mapped it, and nothing says what its unit is.
    pub is_bare: bool,
}

pub struct Layout {
    own: [Option<Slot>; Column::COUNT],
    pub start: Option<Slot>,
    pub end: Option<Slot>,
    pub features: Vec<Option<usize>>,
}

impl Layout {
    pub fn of(table: &Table, builder: &mut Builder) -> Result<Self> {
        let (options, headings) = (builder.options, table.headings());
        let mapped = |role: Role| {
            options
                .columns
                .iter()
                .rfind(|mapping| mapping.role == role)
                .map(|mapping| place_mapped(table, mapping))
                .transpose()
        };
        let mut layout = Self {
            own: [None; Column::COUNT],
            start: mapped(Role::Start)?,
            end: mapped(Role::End)?,
            features: Vec::new(),
        };
        if layout.end.is_some() && layout.start.is_none() {
            return Err(table.missing("--column end=… needs --column start=… too"));
        }
        let is_taken = |heading: &Heading| options.columns.iter().any(|mapping| mapping.heading.is(heading));
        for column in Column::all() {
            layout.own[column as usize] = match mapped(Role::Own(column))? {
                None if column == Column::Run && layout.end.is_some() => None,
                None => find(table, column, is_taken)?,
                slot => slot,
            };
        }
        if layout.slot(Column::Run).or(layout.end).is_none() && !options.run_times_optional {
            return Err(table.missing(
                "no run-time column, such as `run_ms` or `Burst Time`; name yours with --column run=NAME:s (or another \
                 unit), or with --column start=NAME --column end=NAME",
            ));
        }

        let stored = headings.iter().filter_map(|heading| heading.label.strip_prefix(FEATURE_PREFIX));
        let names = Vec::from_iter(if options.features.is_empty() {
            stored.map(str::to_owned).collect()
        } else {
            options.features.clone()
        });
        let outcome = [layout.slot(Column::Run), layout.slot(Column::RecordedWait), layout.start, layout.end]
            .map(|slot| Some(slot?.position));
        let place = |name: &str| {
            let spellings =
                [name.to_owned(), format!("{FEATURE_PREFIX}{name}")].map(|name| Heading::parse(name.as_bytes()));
            headings.iter().position(|heading| spellings.iter().any(|spelling| spelling.is(heading)))
        };
        layout.features = builder.choose_features(&names, place, &outcome).map_err(|what| table.missing(&what))?;

        let read =
            Vec::from_iter(layout.slots().map(|slot| slot.position).chain(layout.features.iter().flatten().copied()));
        if read.is_empty() {
            return Err(table.missing("no known column, such as `job`, `program` or `input_size`"));
        }
        for (_, heading) in headings
            .iter()
            .enumerate()
            .filter(|(position, heading)| !heading.label.is_empty() && !read.contains(position))
        {
            builder.ignore_column(&heading.label);
        }
        Ok(layout)
    }

    #[inline(always)]
    pub fn slot(&self, column: Column) -> Option<Slot> {
        self.own[column as usize]
    }

    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        self.own.into_iter().chain([self.start, self.end]).flatten()
    }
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
    Ok(Slot { is_bare: heading.unit.is_empty() && column.is_time(), ..slot(table, column, position, &heading)? })
}

fn find(table: &Table, column: Column, is_taken: impl Fn(&Heading) -> bool + Copy) -> Result<Option<Slot>> {
    let named = |name| {
        table.headings().iter().enumerate().filter(move |(_, heading)| heading.name == name && !is_taken(heading))
    };
    let mut found = column.names().iter().copied().flat_map(named);
    let Some((position, heading)) = found.next() else { return Ok(None) };
    // A table may well have a job's number and its name; two run times are a real doubt.
    if let Some((_, rival)) = found.next().filter(|_| column != Column::Job) {
        let (one, other, meant) = (&heading.label, &rival.label, column.heading());
        return Err(table.place().error(format_args!(
            "both `{one}` and `{other}` stand for `{meant}`; rename one, or choose with --column"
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
    Ok(Slot { position, unit: unit.ok_or_else(unknown)?, is_bare: false })
}
