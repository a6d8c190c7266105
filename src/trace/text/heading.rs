//! A column's heading, however it is spelled: `run_ms`, `Run (ms)`, `RunMs`, `run in msec`.

use turnaround_core::time::{DAY, HOUR, MICROSECOND, MILLISECOND, MINUTE, Nanos, SECOND};

use super::lines::shown;

const TIME_UNITS: [(Nanos, &[&str]); 7] = [
    (1, &["ns", "nsec", "nanos", "nanoseconds"]),
    (MICROSECOND, &["us", "µs", "μs", "usec", "micros", "microseconds"]),
    (MILLISECOND, &["ms", "msec", "msecs", "millis", "millisecond", "milliseconds"]),
    (SECOND, &["s", "sec", "secs", "second", "seconds"]),
    (MINUTE, &["min", "mins", "minute", "minutes"]),
    (HOUR, &["h", "hr", "hrs", "hour", "hours"]),
    (DAY, &["d", "day", "days"]),
];

const SIZE_UNITS: [(u64, &[&str]); 4] =
    [(1, &["b", "bytes"]), (1 << 10, &["kb", "kib"]), (1 << 20, &["mb", "mib"]), (1 << 30, &["gb", "gib"])];

fn look_up(units: &[(u64, &[&str])], word: &str) -> Option<u64> {
    units.iter().find(|(_, spellings)| spellings.contains(&word)).map(|&(size, _)| size)
}

/// From a lower-case word to the nanoseconds or bytes in that unit.
pub type UnitOf = fn(&str) -> Option<u64>;

pub fn time_unit(word: &str) -> Option<Nanos> {
    look_up(&TIME_UNITS, word)
}

/// Also the bare `K`, `M` and `G` of a cell such as `512M`.
pub fn size_unit(word: &str) -> Option<u64> {
    look_up(&SIZE_UNITS, word).or_else(|| look_up(&SIZE_UNITS, &format!("{word}b")))
}

/// The number in `5ms` or `4 GiB`, and the size of its unit.
pub fn split_unit(cell: &[u8], unit_of: UnitOf) -> Option<(&[u8], u64)> {
    let (number, unit) = cell.split_at(cell.iter().rposition(u8::is_ascii_digit)? + 1);
    let unit = Some(unit.trim_ascii()).filter(|unit| !unit.is_empty())?;
    Some((number, unit_of(&str::from_utf8(unit).ok()?.to_lowercase())?))
}

#[derive(Debug, Clone)]
pub struct Heading {
    /// As the file spells it, for messages.
    pub label: String,
    /// Lower-case letters and digits only, without the unit: `bursttime`.
    pub name: String,
    /// What stands in brackets, or a last word that is a unit; spelled like `name`, and empty if absent.
    pub unit: String,
}

impl Heading {
    pub fn parse(cell: &[u8]) -> Self {
        let text = String::from_utf8_lossy(cell);
        let (outside, bracketed) = text.split_once(['(', '[']).unwrap_or((&text, ""));
        let (mut name, mut unit) = (words(outside), words(bracketed));
        if unit.is_empty() && name.len() > 1 {
            unit.extend(name.pop_if(|last| Self::is_unit(last)));
            name.pop_if(|last| last == "in" && !unit.is_empty());
        }
        unit.retain(|word| word != "in");
        Self { label: shown(cell), name: name.concat(), unit: unit.concat() }
    }

    pub fn is_unit(word: &str) -> bool {
        look_up(&TIME_UNITS, word).or(look_up(&SIZE_UNITS, word)).is_some()
    }

    /// Whether the two differ only in letter case and punctuation.
    pub fn is(&self, other: &Self) -> bool {
        (&self.name, &self.unit) == (&other.name, &other.unit) && (!self.name.is_empty() || self.label == other.label)
    }

    /// The nanoseconds in one unit. A bare heading is in milliseconds.
    pub fn time_unit(&self) -> Option<Nanos> {
        if self.unit.is_empty() { Some(MILLISECOND) } else { time_unit(&self.unit) }
    }

    /// The bytes in one unit, or `bare` if it names none.
    pub fn size_unit(&self, bare: u64) -> Option<u64> {
        if self.unit.is_empty() { Some(bare) } else { look_up(&SIZE_UNITS, &self.unit) }
    }
}

/// Splits at punctuation, and where a capital follows a small letter.
pub fn words(text: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_small = false;
    for letter in text.chars() {
        if after_small && letter.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(letter);
        after_small = letter.is_lowercase();
    }
    spaced
        .split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}
