//! How Slurm spells times, amounts and lists of resources.

use turnaround_core::admission::slurm::resources::{MEMORY, TRES_NAMES, Tres};
use turnaround_core::time::{DAY, HOUR, MINUTE, NEVER, Nanos, SECOND};

use crate::trace::text::number;

pub fn is_unlimited(text: &str) -> bool {
    ["unlimited", "infinite", "-1"].iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// What Slurm prints for a value that is not set.
pub fn is_unset(text: &str) -> bool {
    ["", "(null)", "n/a", "none"].iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// `UNLIMITED` is the greatest. A `k` stands for 1,024.
pub fn count(text: &str) -> Result<u32, String> {
    if is_unlimited(text) {
        return Ok(u32::MAX);
    }
    let (digits, unit) = text.strip_suffix(['k', 'K']).map_or((text, 1), |digits| (digits, 1024));
    let number = number::whole::<u32>(digits.as_bytes()).ok().and_then(|number| number.checked_mul(unit));
    number.ok_or_else(|| format!("it is not a whole number from 0 to {}", u32::MAX))
}

pub fn positive(text: &str) -> Result<u32, String> {
    Some(count(text)?).filter(|&number| number > 0).ok_or("it must be above zero".to_owned())
}

/// A whole number of this unit.
pub fn time_in(unit: Nanos, text: &str) -> Result<Nanos, String> {
    Ok(if is_unlimited(text) { NEVER } else { u64::from(count(text)?).saturating_mul(unit) })
}

/// `minutes`, `minutes:seconds`, `hours:minutes:seconds`, or `days-hours` with minutes and seconds as wanted.
pub fn time(text: &str) -> Result<Nanos, String> {
    if is_unlimited(text) {
        return Ok(NEVER);
    }
    let (days, clock) = text.split_once('-').map_or((None, text), |(days, clock)| (Some(days), clock));
    let parts = Vec::from_iter(clock.split(':'));
    let units: &[Nanos] = if days.is_some() || parts.len() > 2 { &[HOUR, MINUTE, SECOND] } else { &[MINUTE, SECOND] };
    let mut terms = days.map(|days| (days, DAY)).into_iter().chain(parts.iter().copied().zip(units.iter().copied()));
    let sum = terms
        .try_fold(0u64, |sum, (part, unit)| Some(sum.saturating_add(part.parse::<u64>().ok()?.saturating_mul(unit))));
    sum.filter(|_| parts.len() <= units.len())
        .ok_or("it is not a time such as 90 (minutes), 12:00:00 or 7-0".to_owned())
}

/// A number, and what its letter from K to P multiplies it by, in steps of 1,024 from the letter `plain`.
fn with_letter(text: &str, plain: i32) -> Result<(f64, f64), String> {
    let digits = text.trim_end_matches(|letter: char| "KMGTP".contains(letter.to_ascii_uppercase()));
    let power = match text[digits.len()..].to_uppercase().as_str() {
        "" => Some(plain),
        letter => ["K", "M", "G", "T", "P"].iter().position(|known| *known == letter).map(|place| place as i32 + 1),
    };
    let number = digits.parse::<f64>().ok().filter(|number| number.is_finite() && *number >= 0.0);
    let (number, power) = number.zip(power).ok_or_else(|| format!("`{text}` is not an amount such as 4000 or 64G"))?;
    Ok((number, 1024f64.powi(power - plain)))
}

/// In MiB, which is also what a bare number counts.
pub fn memory(text: &str) -> Result<u64, String> {
    if is_unlimited(text) { Ok(0) } else { with_letter(text, 2).map(|(number, unit)| (number * unit).min(1e15) as u64) }
}

/// A list such as `cpu=64,mem=1T,gres/gpu=4`.
pub struct TresList {
    /// Each number, and its letter's factor.
    amounts: Tres<Option<(f64, f64)>>,
    /// The resources that the emulator does not count.
    pub others: Vec<String>,
}

impl TresList {
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut list = Self { amounts: [None; 4], others: Vec::new() };
        for item in text.split(',').map(str::trim).filter(|item| !is_unset(item)) {
            let (name, amount) = item.rsplit_once('=').ok_or_else(|| format!("`{item}` is not resource=amount"))?;
            let kind = TRES_NAMES.iter().position(|known| known.eq_ignore_ascii_case(name.trim()));
            if is_unlimited(amount) {
                continue;
            }
            let amount = with_letter(amount.trim(), if kind == Some(MEMORY) { 2 } else { 0 })?;
            match kind {
                Some(kind) => list.amounts[kind] = Some(amount),
                None => list.others.push(name.to_owned()),
            }
        }
        Ok(list)
    }

    pub fn limits(&self) -> Tres {
        self.amounts.map(|amount| amount.map_or(u64::MAX, |(number, unit)| (number * unit).round() as u64))
    }

    /// `Mem=0.25G` is a weight of 0.25 for each GiB.
    pub fn weights(&self) -> Tres<f64> {
        self.amounts.map(|amount| amount.map_or(0.0, |(number, unit)| (number / unit).min(1e15)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_of_slurms_six_spellings_of_a_time() {
        let minutes = ["90", "90:00", "1:30:00", "1-2", "1-2:30", "0-0:1:60"].map(|text| time(text).unwrap() / MINUTE);
        assert_eq!(minutes, [90, 90, 90, 26 * 60, 26 * 60 + 30, 2]);
        assert!(["", "1h", "1:2:3:4", "1-", "-5"].iter().all(|bad| time(bad).is_err()));
    }

    #[test]
    fn a_letter_multiplies_a_limit_and_divides_a_weight() {
        let list = TresList::parse("CPU=2,Mem=0.25G,license/x=3").unwrap();
        assert_eq!(list.limits(), [2, 256, u64::MAX, u64::MAX]);
        assert_eq!(list.weights(), [2.0, 0.25 / 1024.0, 0.0, 0.0]);
        assert_eq!(list.others, ["license/x"]);
    }
}
