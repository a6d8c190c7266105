//! Time as whole nanoseconds, and how people write it.

use std::time::Duration;

/// An instant or a duration. 64 bits hold 584 years.
pub type Nanos = u64;

/// Later than every instant; as a quantum, one that never ends.
pub const NEVER: Nanos = Nanos::MAX;
pub const MICROSECOND: Nanos = 1_000;
pub const MILLISECOND: Nanos = 1_000_000;
pub const SECOND: Nanos = 1_000_000_000;
pub const MINUTE: Nanos = 60 * SECOND;
pub const HOUR: Nanos = 60 * MINUTE;
pub const DAY: Nanos = 24 * HOUR;

pub const UNITS: [(&str, Nanos); 7] =
    [("d", DAY), ("h", HOUR), ("min", MINUTE), ("s", SECOND), ("ms", MILLISECOND), ("us", MICROSECOND), ("ns", 1)];

pub fn seconds(time: Nanos) -> f64 {
    time as f64 / SECOND as f64
}

/// Rounds to the nearest nanosecond, and saturates at both ends.
pub fn from_seconds(seconds: f64) -> Nanos {
    (seconds * SECOND as f64).round() as Nanos
}

/// Saturates at [`NEVER`].
pub fn from_duration(time: Duration) -> Nanos {
    time.as_nanos().try_into().unwrap_or(NEVER)
}

/// Reads a duration with its unit, such as `10ms`, `1.5s` or `1h 30m`. Only zero needs no unit.
pub fn parse(text: &str) -> Result<Nanos, String> {
    let duration = humantime::parse_duration(&text.trim().to_lowercase())
        .map_err(|_| format!("`{text}` is not a duration; write one with its unit, as in 5us, 10ms, 1.5s or 2h"))?;
    Nanos::try_from(duration.as_nanos()).map_err(|_| format!("`{text}` is longer than the limit of 584 years"))
}

/// A duration above zero, such as a quantum.
pub fn parse_positive(text: &str) -> Result<Nanos, String> {
    Some(parse(text)?).filter(|&time| time > 0).ok_or_else(|| format!("`{text}` must be above zero"))
}

/// A period, or `None` for zero and `off`.
pub fn parse_or_off(text: &str) -> Result<Option<Nanos>, String> {
    if ["off", "none", "never"].contains(&text.trim().to_lowercase().as_str()) {
        return Ok(None);
    }
    Ok(Some(parse(text)?).filter(|&time| time > 0))
}

/// Three significant digits in the unit that suits the size.
pub fn readable(seconds: f64) -> String {
    let nanos = seconds * SECOND as f64;
    if nanos == 0.0 {
        return "0".to_owned();
    }
    // Up to two of a unit above the second, the smaller one reads better: 90 s, 36 h.
    let fits = |unit: Nanos| nanos >= unit as f64 * if unit > SECOND { 2.0 } else { 0.9995 };
    let (name, unit) = UNITS.into_iter().find(|&(_, unit)| fits(unit)).unwrap_or(("ns", 1));
    let value = nanos / unit as f64;
    let decimals = usize::from(value < 99.95) + usize::from(value < 9.995);
    format!("{value:.decimals$} {name}")
}

/// The shortest spelling that [`parse`] reads back unchanged.
pub fn exact(time: Nanos) -> String {
    UNITS
        .into_iter()
        .filter(|&(_, unit)| time >= unit && (time.is_multiple_of(unit) || unit <= SECOND))
        .map(|(name, unit)| match unit > SECOND {
            true => format!("{}{name}", time / unit),
            false => format!("{}{name}", decimal(time, unit)),
        })
        .min_by_key(String::len)
        .unwrap_or_else(|| "0s".to_owned())
}

/// `time` in a `unit` that is a power of ten, with every digit kept.
pub fn decimal(time: Nanos, unit: Nanos) -> String {
    let (whole, fraction) = (time / unit, time % unit);
    if fraction == 0 {
        return whole.to_string();
    }
    let places = unit.ilog10() as usize;
    format!("{whole}.{fraction:0places$}").trim_end_matches('0').to_owned()
}

/// Two significant digits, so that a derived quantum is one that a person would type.
pub fn rounded(nanos: f64) -> Nanos {
    let step = 10f64.powf((nanos.max(1.0).log10().floor() - 1.0).max(0.0));
    ((nanos / step).round() as Nanos).saturating_mul(step.round() as Nanos).max(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_need_a_unit() {
        assert_eq!(parse("1.5s"), Ok(1_500_000_000));
        assert_eq!(parse("5us"), Ok(5_000));
        assert_eq!(parse("0"), Ok(0));
        for bad in ["10", "-1s", "fast", "", "600years"] {
            assert!(parse(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn exact_spelling_reads_back() {
        for time in [0, 1, 999, 1_500_000, 90 * SECOND, 2 * HOUR, DAY + 1, 123_456_789_012_345_678] {
            assert_eq!(parse(&exact(time)), Ok(time), "{}", exact(time));
        }
        assert_eq!(exact(1_500_000), "1.5ms");
    }

    #[test]
    fn readable_times_have_three_digits() {
        assert_eq!(readable(0.012_34), "12.3 ms");
        assert_eq!(readable(0.999_9), "1.00 s");
        assert_eq!(readable(91_273.0), "25.4 h");
        assert_eq!(rounded(12_345.0), 12_000);
    }
}
