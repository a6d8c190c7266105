//! The input sizes that a program is run at.

use std::str::FromStr;

use rand::{Rng, RngExt};

/// Traces hold sizes as `f64`, which is exact up to here.
const LARGEST: f64 = 1e15;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Sizes {
    /// Both ends are included, and are at least 1.
    Range(u64, u64),
    List(Vec<u64>),
}

impl FromStr for Sizes {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let Some((low, high)) = text.split_once("..") else {
            return text.split(',').map(whole_number).collect::<Result<_, _>>().map(Self::List);
        };
        match (whole_number(low)?, whole_number(high)?) {
            (0, _) => Err("a range of sizes starts at 1 or more, because it is drawn on a log scale".to_owned()),
            (low, high) if low > high => Err(format!("the range of sizes runs backwards; write {high}..{low}")),
            (low, high) => Ok(Self::Range(low, high)),
        }
    }
}

fn whole_number(text: &str) -> Result<u64, String> {
    let text = text.trim();
    let digits = text.replace('_', "");
    if matches!(digits.as_bytes(), [b'0', b'0'..=b'9', ..]) {
        return Err(format!("the size `{text}` starts with 0; commas separate sizes, so write 1000, not 1,000"));
    }
    match digits.parse::<f64>() {
        Ok(size) if (0.0..=LARGEST).contains(&size) && size.fract() == 0.0 => Ok(size as u64),
        _ => Err(format!("`{text}` is not a size; write whole numbers up to 1e15, as in 1e3..1e6 or 1000,2000")),
    }
}

/// `count` log-uniform sizes in rising order, one from each equal slice of the range, so that no part is left out.
pub fn draw(low: u64, high: u64, count: u32, random: &mut impl Rng) -> Vec<u64> {
    let ratio = (high + 1) as f64 / low as f64;
    let in_slice = |slice: u32| {
        let share = (f64::from(slice) + random.random::<f64>()) / f64::from(count);
        ((low as f64 * ratio.powf(share)) as u64).clamp(low, high)
    };
    (0..count).map(in_slice).collect()
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::rngs::Xoshiro256PlusPlus;

    use super::*;

    #[test]
    fn reads_ranges_and_lists() {
        assert_eq!("1e3 .. 2.5E6".parse(), Ok(Sizes::Range(1000, 2_500_000)));
        assert_eq!("0, 1_000,2e3".parse(), Ok(Sizes::List(vec![0, 1000, 2000])));
        for bad in ["", "1,,2", "-5", "1.5", "nan", "1e30", "0..10", "9..3", "1..2..3", "1,000", "1..1,000"] {
            assert!(bad.parse::<Sizes>().is_err(), "{bad}");
        }
    }

    #[test]
    fn every_decade_gets_its_share() {
        for seed in 0..200 {
            let sizes = draw(1000, 999_999, 30, &mut Xoshiro256PlusPlus::seed_from_u64(seed));
            let with_digits = |digits: u32| sizes.iter().filter(|size| size.ilog10() + 1 == digits).count();
            assert_eq!([4, 5, 6].map(with_digits), [10, 10, 10]);
        }
    }

    #[test]
    fn both_ends_can_be_drawn() {
        let mut sizes = draw(3, 5, 40, &mut Xoshiro256PlusPlus::seed_from_u64(1));
        sizes.dedup();
        assert_eq!(sizes, [3, 4, 5]);
    }
}
