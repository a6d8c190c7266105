//! Decimal numbers, read without passing through a float where the result is whole.

/// Completes a sentence that starts with the offending text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("is not a number")]
    NotANumber,
    #[error("is negative")]
    Negative,
    #[error("is too large")]
    TooLarge,
    #[error("is not a whole number")]
    NotWhole,
    #[error("is not a date such as 2026-01-31 14:05:00")]
    NotADate,
    #[error("is not between the years 1970 and 2554")]
    OutOfEra,
    #[error("may start with the day or with the month; write it as 2026-01-31, or add :dmy or :mdy to its --column")]
    DayOrMonth,
}

/// `text` times `unit`, to the nearest whole number. The decimal mark is a point or a comma.
#[inline(always)]
pub fn scaled(text: &[u8], unit: u64) -> Result<u64, Fault> {
    // `u64::MAX` is kept for "never".
    short_and_plain(text, unit).filter(|&value| value < u64::MAX).map_or_else(|| general(text, unit), Ok)
}

/// Nearly every number in a trace: digits that fit 64 bits, and nothing to round.
#[inline(always)]
fn short_and_plain(text: &[u8], unit: u64) -> Option<u64> {
    if text.len() > 19 || !text.first()?.is_ascii_digit() {
        return None;
    }
    let mut digits = 0;
    let places = match take_digits(text, &mut digits) {
        [] => 0,
        [b'.' | b',', fraction @ ..] if take_digits(fraction, &mut digits).is_empty() => fraction.len(),
        _ => return None,
    };
    // Dividing by a constant is several times faster than by a power.
    let last_place = (0..places).try_fold(unit, |unit, _| unit.is_multiple_of(10).then_some(unit / 10))?;
    digits.checked_mul(last_place)
}

/// Appends the leading digits to `value`, and returns the rest.
#[inline]
fn take_digits<'a>(mut text: &'a [u8], value: &mut u64) -> &'a [u8] {
    while let [digit @ b'0'..=b'9', rest @ ..] = text {
        *value = *value * 10 + u64::from(digit - b'0');
        text = rest;
    }
    text
}

fn general(text: &[u8], unit: u64) -> Result<u64, Fault> {
    /// Later digits are below a nanosecond, and this many times any unit fits 128 bits.
    const ENOUGH_DIGITS: u128 = 10u128.pow(23);
    let text = str::from_utf8(text).map_err(|_| Fault::NotANumber)?;
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = mantissa.split_once(['.', ',']).unwrap_or((mantissa, ""));
    let all_digits = || whole.bytes().chain(fraction.bytes());
    if all_digits().next().is_none() || !all_digits().all(|byte| byte.is_ascii_digit()) {
        return Err(Fault::NotANumber);
    }
    let mut exponent = i64::from(exponent.parse::<i32>().map_err(|_| Fault::NotANumber)?) - fraction.len() as i64;
    let mut digits = 0;
    for byte in all_digits() {
        match digits < ENOUGH_DIGITS {
            true => digits = digits * 10 + u128::from(byte - b'0'),
            false => exponent += 1,
        }
    }
    if digits == 0 {
        return Ok(0);
    }
    if text.starts_with('-') {
        return Err(Fault::Negative);
    }
    let product = digits.checked_mul(unit.into()).ok_or(Fault::TooLarge)?;
    let power = u32::try_from(exponent.abs()).ok().and_then(|size| 10u128.checked_pow(size));
    let value = match exponent < 0 {
        true => Some(power.map_or(0, |power| (product + power / 2) / power)),
        false => power.and_then(|power| product.checked_mul(power)),
    };
    value.and_then(|value| u64::try_from(value).ok()).filter(|&value| value < u64::MAX).ok_or(Fault::TooLarge)
}

/// Empty, or a word that databases and R write for that.
pub fn is_absent(text: &[u8]) -> bool {
    ["", "NA", "N/A", "#N/A", "null", "none", "\\N"].iter().any(|word| word.as_bytes().eq_ignore_ascii_case(text))
}

/// What programs write for a time limit when there is none: a word, or the end of an integer type.
pub fn means_no_limit(text: &[u8]) -> bool {
    const WORDS: [&str; 5] = ["inf", "infinite", "infinity", "unlimited", "partition_limit"];
    let is_marker =
        |value: f64| [2147483647.0, 4294967294.0, 4294967295.0].contains(&value) || value >= i64::MAX as f64;
    WORDS.iter().any(|word| word.as_bytes().eq_ignore_ascii_case(text)) || real(text).is_ok_and(is_marker)
}

/// Any finite number.
pub fn real(text: &[u8]) -> Result<f64, Fault> {
    let value = String::from_utf8_lossy(text).replace(',', ".").parse::<f64>();
    value.ok().filter(|value| value.is_finite()).ok_or(Fault::NotANumber)
}

pub fn amount(text: &[u8]) -> Result<f64, Fault> {
    real(text).and_then(|value| if value < 0.0 { Err(Fault::Negative) } else { Ok(value.abs()) })
}

/// `12`, `12.0` or `1.2e1`, but not `12.5`.
pub fn whole<T: TryFrom<u64>>(text: &[u8]) -> Result<T, Fault> {
    let value = scaled(text, 1)?;
    if !text.iter().all(u8::is_ascii_digit) && real(text)?.fract() != 0.0 {
        return Err(Fault::NotWhole);
    }
    T::try_from(value).map_err(|_| Fault::TooLarge)
}

#[cfg(test)]
mod tests {
    use turnaround_core::time::{HOUR, MILLISECOND, SECOND};

    use super::*;

    #[test]
    fn times_are_exact() {
        for (text, unit, nanos) in [
            ("1700000000.123456789", SECOND, 1_700_000_000_123_456_789),
            ("0,1", MILLISECOND, 100_000),
            (".5", HOUR, 1_800_000_000_000),
            ("+1.25E+03", MILLISECOND, 1_250_000_000),
            ("15e-7", MILLISECOND, 2),
            ("0.30000000000000004440892098500626", SECOND, 300_000_000),
            ("-0.0", SECOND, 0),
            ("1e-999", SECOND, 0),
        ] {
            assert_eq!(scaled(text.as_bytes(), unit), Ok(nanos), "{text}");
        }
    }

    #[test]
    fn faults_are_told_apart() {
        for text in ["", ".", "-", "e3", "1e", "1.2.3", "1,234.5", "1 000", "nan", "inf", "0x10", "--1", "5ms"] {
            assert_eq!(scaled(text.as_bytes(), SECOND), Err(Fault::NotANumber), "{text}");
        }
        assert_eq!(scaled(b"-1e-30", SECOND), Err(Fault::Negative));
        assert_eq!(scaled(b"18446744074", SECOND), Err(Fault::TooLarge));
        assert_eq!(scaled(b"1e999", 1), Err(Fault::TooLarge));
        assert_eq!(whole::<u32>(b"12.5"), Err(Fault::NotWhole));
        assert_eq!(whole::<u32>(b"1.2e1"), Ok(12));
    }
}
