//! Dates, times of day and clock durations, as logs and spreadsheets spell them.

use std::cell::Cell;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::fmt::{rfc2822, strtime};
use jiff::tz::TimeZone;
use turnaround_core::time::{DAY, HOUR, MINUTE, Nanos, SECOND};

use super::number;
use super::number::Fault;

/// Separators are made spaces first. `D M` stands for the day and the month, in the file's order.
const DATES: [&str; 8] = ["%Y %m %d", "D M %Y", "D M %y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y"];
const TIMES: [&str; 5] = [" %H:%M:%S%.f", " %H:%M", " %I:%M:%S%.f %p", " %I:%M %p", ""];

/// Reads the instants of one file. One without a zone counts as UTC.
pub struct Dates {
    told: Option<bool>,
    day_first: Option<bool>,
    /// Tried first, since a file keeps to one spelling.
    last_spelling: Cell<usize>,
}

/// The two numbers that start a date such as `15/11/2024`, and their separator.
fn day_and_month(word: &str) -> Option<([u8; 2], char)> {
    let separator = word.chars().find(|letter| !letter.is_ascii_digit()).filter(|&letter| "/-.".contains(letter))?;
    let mut parts = word.splitn(3, separator);
    let numbers = [parts.next()?, parts.next()?].map(|part| part.parse().ok().filter(|_| part.len() <= 2));
    parts.next().filter(|year| year.starts_with(|letter: char| letter.is_ascii_digit()))?;
    Some(([numbers[0]?, numbers[1]?], separator))
}

impl Dates {
    /// Unless it is given, the order of day and month is that of the first date in `head` that shows it.
    pub fn new(head: &[u8], day_first: Option<bool>) -> Self {
        let head = String::from_utf8_lossy(head);
        let shows = |word: &str| {
            let ([first, second], separator) = day_and_month(word)
                .filter(|&([first, second], separator)| separator != '.' && first.max(second) <= 31)?;
            // In `26/01/31` the year may as well come first.
            match word.rsplit(separator).next()?.chars().take_while(char::is_ascii_digit).count() {
                4 if first > 12 && second <= 12 => Some(true),
                2 | 4 if second > 12 && first <= 12 => Some(false),
                _ => None,
            }
        };
        let shown = head.split([',', ';', '|', '"', '\t', ' ', '\r', '\n']).find_map(shows);
        Self { told: day_first, day_first: day_first.or(shown), last_spelling: Cell::new(0) }
    }

    /// Nanoseconds since 1970.
    pub fn instant(&self, cell: &[u8]) -> Result<Nanos, Fault> {
        let text = str::from_utf8(cell).map_err(|_| Fault::NotADate)?;
        let text = text.strip_suffix(" UTC").unwrap_or(text);
        let is_iso = text.get(4..5) == Some("-");
        let has_zone = is_iso && text.get(11..).is_some_and(|time| time.contains(['Z', 'z', '+', '-']));
        let in_utc = |local: DateTime| TimeZone::UTC.to_timestamp(local).ok();
        let instant = match has_zone {
            true => text.parse().or_else(|_| text.replace(" +", "+").replace(" -", "-").parse::<Timestamp>()).ok(),
            false if is_iso && let Ok(local) = text.parse() => in_utc(local),
            false => {
                self.spelled_otherwise(text)?.and_then(in_utc).or_else(|| Some(rfc2822::parse(text).ok()?.timestamp()))
            }
        };
        let nanos = instant.ok_or(Fault::NotADate)?.as_nanosecond();
        Nanos::try_from(nanos).ok().filter(|&nanos| nanos < Nanos::MAX).ok_or(Fault::OutOfEra)
    }

    fn spelled_otherwise(&self, text: &str) -> Result<Option<DateTime>, Fault> {
        let numeric = day_and_month(text);
        let day_first = match numeric {
            Some((_, '.')) | None => self.told.unwrap_or(true),
            Some(_) => self.day_first.ok_or(Fault::DayOrMonth)?,
        };
        let time_starts = text.find(':').and_then(|colon| text[..colon].rfind([' ', 'T'])).unwrap_or(text.len());
        let (date, time) = text.split_at(time_starts);
        let words = date.split(['/', '-', '.', ',', ' ']).chain(time.get(1..)).filter(|word| !word.is_empty());
        let text = Vec::from_iter(words).join(" ");
        let read = |spelling: usize| {
            let date = DATES[spelling / TIMES.len()];
            if date.starts_with('D') != numeric.is_some() {
                return None;
            }
            let format = date.replace("D M", if day_first { "%d %m" } else { "%m %d" }) + TIMES[spelling % TIMES.len()];
            // `%Y` also takes two digits.
            let local = strtime::parse(format, &text).ok()?.to_datetime().ok().filter(|local| local.year() >= 100)?;
            self.last_spelling.set(spelling);
            Some(local)
        };
        Ok(read(self.last_spelling.get()).or_else(|| (0..DATES.len() * TIMES.len()).find_map(read)))
    }
}

/// `[D-]HH:MM:SS[.fff]`.
pub fn clock_duration(cell: &[u8]) -> Result<Nanos, Fault> {
    let (days, clock) =
        cell.iter().position(|&byte| byte == b'-').map_or((&b"0"[..], cell), |dash| (&cell[..dash], &cell[dash + 1..]));
    let mut parts = clock.split(|&byte| byte == b':');
    let (Some(hours), Some(minutes), Some(seconds), None) = (parts.next(), parts.next(), parts.next(), parts.next())
    else {
        return Err(Fault::NotANumber);
    };
    let mut parts = [(days, DAY), (hours, HOUR), (minutes, MINUTE), (seconds, SECOND)].into_iter();
    parts.try_fold(0, |sum: Nanos, (part, unit)| {
        sum.checked_add(number::scaled(part, unit)?).filter(|&sum| sum < Nanos::MAX).ok_or(Fault::TooLarge)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_one_instant_reads_alike() {
        for text in [
            "2024-11-15 16:57:00",
            "2024-11-15T16:57",
            "2024-11-15T17:57:00+01:00",
            "2024-11-15 11:57:00 -0500",
            "2024-11-15T16:57:00.000Z",
            "2024-11-15 16:57:00 UTC",
            "2024/11/15 16:57:00",
            "15.11.2024 16:57",
            "15/11/2024 16:57:00",
            "15-11-2024 16:57",
            "11/15/2024 4:57 PM",
            "11/15/24 04:57:00 pm",
            "15-Nov-2024 16:57:00",
            "November 15, 2024 16:57",
            "Fri, 15 Nov 2024 16:57:00 +0000",
        ] {
            assert_eq!(
                Dates::new(text.as_bytes(), None).instant(text.as_bytes()),
                Ok(1_731_689_820 * SECOND),
                "{text}"
            );
        }
    }

    #[test]
    fn the_order_of_day_and_month_is_never_guessed() {
        let read = |head: &str, order| Dates::new(head.as_bytes(), order).instant(b"02/01/1970");
        assert_eq!(read("02/01/1970", None), Err(Fault::DayOrMonth));
        assert_eq!(read("1-13-2,26/01/31", None), Err(Fault::DayOrMonth));
        assert_eq!(read("02/01/1970,13/01/1970", None), Ok(DAY));
        assert_eq!(read("", Some(false)), Ok(31 * DAY));
        assert_eq!(clock_duration(b"3-00:01:22.5"), Ok(3 * DAY + 82_500_000_000));
    }
}
