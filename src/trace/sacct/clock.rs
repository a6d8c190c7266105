//! Which jobs may not have run when the log says. Its times are local, so one hour of a year may come twice.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use jiff::Timestamp;
use jiff::civil::{DateTime, Weekday};
use jiff::tz::TimeZone;
use turnaround_core::time::{DAY, HOUR, Nanos, SECOND};

/// When a job ran, as far as its row says.
#[derive(Default, Clone, Copy)]
pub struct Span {
    pub start: Option<Nanos>,
    pub end: Option<Nanos>,
    pub elapsed: Option<Nanos>,
    pub suspended: Nanos,
    /// Whether the times name no zone.
    pub is_local: bool,
}

impl Span {
    /// Across a clock change only Elapsed is right.
    pub fn run(&self) -> Nanos {
        let between = || Some(self.end?.saturating_sub(self.start?).saturating_sub(self.suspended));
        self.elapsed.or_else(between).unwrap_or(0)
    }

    pub fn ends_before_start(&self) -> bool {
        self.elapsed.is_none() && self.start.zip(self.end).is_some_and(|(start, end)| end < start)
    }

    /// By how much End is later than Elapsed and Suspended explain.
    fn surplus(&self) -> Option<i128> {
        Some(i128::from(self.end?) - i128::from(self.start?) - i128::from(self.elapsed?) - i128::from(self.suspended))
    }

    fn has_surplus(&self, hours: i128) -> bool {
        self.surplus().is_some_and(|surplus| surplus.abs_diff(hours * i128::from(HOUR)) <= SECOND.into())
    }

    /// The hours since 1970 of its start and its end.
    fn hours(&self) -> Option<(u64, u64)> {
        let start = self.start.filter(|_| self.is_local)?;
        Some((start / HOUR, self.end.unwrap_or(start.saturating_add(self.run())) / HOUR))
    }
}

/// The small hours of the Sundays among these hours.
fn sunday_nights(hours: RangeInclusive<u64>) -> impl Iterator<Item = (u64, DateTime)> {
    const DAY_HOURS: u64 = DAY / HOUR;
    let midnight =
        |day: u64| Some(TimeZone::UTC.to_datetime(Timestamp::from_second((day * (DAY / SECOND)) as i64).ok()?));
    let days = (hours.start() / DAY_HOURS..=hours.end() / DAY_HOURS).filter_map(move |day| Some((day, midnight(day)?)));
    days.filter(|(_, date)| date.weekday() == Weekday::Sunday)
        .flat_map(|(day, date)| (1..=3).map(move |hour| (day * DAY_HOURS + hour as u64, date.date().at(hour, 0, 0, 0))))
        .filter(move |(hour, _)| hours.contains(hour))
}

/// The hours that come twice in Europe, in North America, and in Australia and New Zealand.
fn usual_repeats(hours: RangeInclusive<u64>) -> impl Iterator<Item = u64> {
    let repeats = |time: &DateTime| {
        matches!((time.month(), time.day(), time.hour()), (10, 25.., _) | (11, ..=7, 1) | (4, ..=7, 2))
    };
    sunday_nights(hours).filter(move |(_, time)| repeats(time)).map(|(hour, _)| hour)
}

/// Whether clocks go forward in one of these hours, in the same places.
fn has_usual_leap(hours: RangeInclusive<u64>) -> bool {
    sunday_nights(hours)
        .any(|(_, time)| matches!((time.month(), time.day()), (3, 8..=14 | 25..) | (9, 24..) | (10, ..=7)))
}

pub struct ClockChanges {
    /// The hours since 1970 that may have come twice.
    repeated: BTreeSet<u64>,
    /// Whether a job's times show that the clock went back.
    pub is_proven: bool,
}

impl ClockChanges {
    /// An hour is suspect by the calendar, or because a job lost an hour around it, until a job that ran through it
    /// clears it. The calendar is needed since no job may have been running at the change.
    pub fn find<'a>(spans: impl Iterator<Item = &'a Span> + Clone) -> Self {
        let hours_of = |surplus| spans.clone().filter(move |span| span.has_surplus(surplus)).filter_map(Span::hours);
        let whole = spans.clone().filter_map(Span::hours).reduce(|all, one| (all.0.min(one.0), all.1.max(one.1)));
        let Some((first, last)) = whole else { return Self { repeated: BTreeSet::new(), is_proven: false } };
        let mut repeated = BTreeSet::from_iter(usual_repeats(first..=last));
        let witnesses = BTreeSet::from_iter(hours_of(-1).map(|(first, last)| (last, first)));
        // Of the jobs around one change, the one that ends first stands for all.
        let mut explained = None;
        for &(last, first) in witnesses.iter().filter(|(last, first)| first <= last) {
            if explained < Some(first) && repeated.range(first..=last).next().is_none() {
                repeated.extend(first..=last);
                explained = Some(last);
            }
        }
        for (first, last) in hours_of(0).filter(|(first, last)| first + 1 < *last) {
            while let Some(&hour) = repeated.range(first + 1..last).next() {
                repeated.remove(&hour);
            }
        }
        Self { repeated, is_proven: !witnesses.is_empty() }
    }

    /// Whether the job may have been off its processors at some time between its start and that plus its run time.
    pub fn is_irregular(&self, span: &Span) -> bool {
        let hours = span.hours();
        // When the clock leaps forward, a job only seems to leave early.
        let has_leapt = || span.has_surplus(1) && hours.is_some_and(|(first, last)| has_usual_leap(first..=last));
        let is_unexplained = span.surplus().is_some() && !span.has_surplus(0) && !has_leapt();
        // Without End, nothing shows whether it ran through the change.
        let doubtful = hours.map(|(first, last)| first..=if span.end.is_some() { first } else { last });
        span.suspended > 0
            || is_unexplained
            || doubtful.is_some_and(|hours| self.repeated.range(hours).next().is_some())
    }
}
