//! Times without a unit are read as milliseconds. This says so, and warns where the file speaks against it.

use std::ops::Range;

use turnaround_core::time::{DAY, HOUR, MICROSECOND, MILLISECOND, MINUTE, Nanos, SECOND, readable, seconds};

use crate::trace::builder::Builder;
use crate::trace::columns::Column;
use crate::trace::jobs::{BareTimes, Trace};
use crate::trace::options::Role;

/// The years 1980 to 2100, in seconds since 1970.
const EPOCH_SECONDS: Range<u64> = 315_000_000..4_100_000_000;
/// As seconds, these are eight hours to six weeks.
const CROWDED_SPAN: Range<Nanos> = 30 * SECOND..HOUR;
/// As seconds, up to two years.
const CROWDED_ON_CLUSTER: Range<Nanos> = 1..18 * HOUR;
/// A table of fewer jobs is taken for an exercise, whose times have no unit at all.
const EXERCISE_JOBS: usize = 50;

pub struct TimeColumn<'a> {
    /// `None` for one of several bursts, which no flag can name.
    pub role: Option<Role>,
    pub label: &'a str,
    /// `None` if it is bare. Dates and clock times count as seconds.
    pub unit: Option<Nanos>,
}

pub fn judge(columns: &[TimeColumn], first_start: Option<Nanos>, builder: &mut Builder) {
    let (bare, named): (Vec<_>, Vec<_>) = columns.iter().partition(|column| column.unit.is_none());
    let labels = Vec::from_iter(bare.iter().map(|column| format!("`{}`", column.label)));
    let assumed = match &labels[..] {
        [] => return,
        [only] => format!("{only} names no unit, so it is read as milliseconds"),
        [others @ .., last] => {
            format!("{} and {last} name no unit, so they are read as milliseconds", others.join(", "))
        }
    };
    let remedy = |unit: Nanos| {
        let (name, symbol) = spell(unit);
        let flags = bare.iter().map(|column| Some(column.role?.flag(column.label, Some(symbol))));
        match flags.collect::<Option<Vec<_>>>() {
            Some(flags) => format!("for {name}, give {}", flags.join(" ")),
            None => format!("for {name}, end each heading with ({symbol})"),
        }
    };
    let other_unit =
        named.iter().find_map(|column| Some((column.label, column.unit.filter(|&unit| unit != MILLISECOND)?)));
    let is_bare = |column| bare.iter().any(|bare| bare.role == Some(Role::Own(column)));
    let first_start = first_start.filter(|_| bare.iter().any(|column| column.role == Some(Role::Start)));
    let is_submitted = bare.iter().any(|column| column.label.to_lowercase().contains("submi"));
    let by_start = first_start
        .filter(|&start| is_epoch_seconds(start))
        .map(|_| "the starts look like seconds since 1970".to_owned());
    if let Some(sign) = by_start.or_else(|| sign_of_seconds(builder.trace(), is_bare, is_submitted)) {
        builder.doubt(format!("{assumed}, but {sign}; {}", remedy(SECOND)));
    } else if let Some((label, unit)) = other_unit {
        builder.doubt(format!("{assumed}, unlike `{label}`; {}", remedy(unit)));
    } else {
        let is_exercise = named.is_empty() && builder.trace().jobs.len() < EXERCISE_JOBS;
        builder.set_bare_times(BareTimes { note: format!("{assumed}; {}", remedy(SECOND)), is_exercise });
    }
}

fn spell(unit: Nanos) -> (&'static str, &'static str) {
    match unit {
        1 => ("nanoseconds", "ns"),
        MICROSECOND => ("microseconds", "us"),
        MINUTE => ("minutes", "min"),
        HOUR => ("hours", "h"),
        DAY => ("days", "d"),
        _ => ("seconds", "s"),
    }
}

fn is_epoch_seconds(time: Nanos) -> bool {
    EPOCH_SECONDS.contains(&(time / MILLISECOND))
}

/// `is_submitted` is true if the headings speak of submissions, as a cluster's do.
fn sign_of_seconds(trace: &Trace, is_bare: impl Fn(Column) -> bool, is_submitted: bool) -> Option<String> {
    let arrivals = || trace.jobs.iter().map(|job| job.arrival);
    let (first, last, jobs) = (arrivals().min()?, arrivals().max()?, trace.jobs.len());
    let is_of_cluster = is_submitted || trace.declared.iter().any(|job| job.width.is_some() || !job.user.is_empty());
    let crowded_span = if is_of_cluster && first < DAY { CROWDED_ON_CLUSTER } else { CROWDED_SPAN };
    let mut requests = trace.declared.iter().filter_map(|job| job.requested_time()).peekable();
    if is_bare(Column::Arrival) && is_epoch_seconds(first) && is_epoch_seconds(last) {
        Some("the arrivals look like seconds since 1970".to_owned())
    } else if jobs < EXERCISE_JOBS {
        None
    } else if is_bare(Column::Arrival) && crowded_span.contains(&(last - first)) {
        Some(format!("then all {jobs} jobs arrive within {}", readable(seconds(last - first))))
    } else {
        let are_minutes = requests.peek().is_some() && requests.all(|time| time.is_multiple_of(60 * MILLISECOND));
        (is_bare(Column::Requested) && are_minutes).then(|| "every requested time is a multiple of 60".to_owned())
    }
}
