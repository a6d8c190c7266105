//! Axes whose ticks are round in a person's units.

use std::ops::Range;

use plotters::coord::ranged1d::{DefaultFormatting, KeyPointHint, Ranged};
use turnaround_core::time::{exact, from_seconds};

/// Below a second, ticks are decades; from there on, these seconds.
const LONG_TICKS: [f64; 9] = [10.0, 60.0, 600.0, 3600.0, 36e3, 864e2 * 4.0, 864e2 * 30.0, 864e3 * 30.0, 864e4 * 30.0];
const MOST_TICKS: f64 = 5.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Unit {
    Seconds,
    Share,
    Number,
    /// Whole numbers.
    Count,
}

#[derive(Clone)]
pub struct Axis {
    pub unit: Unit,
    pub is_log: bool,
    pub span: Range<f64>,
}

impl Axis {
    /// It is logarithmic where it may be and the values span decades.
    pub fn over(unit: Unit, may_be_log: bool, values: impl Iterator<Item = f64>) -> Self {
        let (least, most) = values
            .filter(|value| value.is_finite())
            .fold((f64::MAX, f64::MIN), |(least, most), value| (least.min(value), most.max(value)));
        let (least, most) = if least > most { (0.0, 1.0) } else { (least, most) };
        if may_be_log && least > 0.0 && most > 50.0 * least {
            return Self { unit, is_log: true, span: least / 1.3..most * 1.3 };
        }
        let least = if may_be_log { least.min(0.0) } else { least };
        let margin = if most > least { (most - least) / 25.0 } else { most.abs().max(1e-9) / 2.0 };
        Self { unit, is_log: false, span: if least == 0.0 { 0.0 } else { least - margin }..most + margin }
    }

    /// The seconds in the unit that suits a linear axis, and its name.
    fn time_unit(&self) -> (f64, &'static str) {
        let units = [(86_400.0, "d"), (3600.0, "h"), (60.0, "min"), (1.0, "s"), (1e-3, "ms"), (1e-6, "us")];
        units.into_iter().find(|unit| self.span.end - self.span.start >= 3.0 * unit.0).unwrap_or((1e-9, "ns"))
    }

    pub fn spell(&self, value: f64) -> String {
        let short = |value: f64| {
            if value.abs() >= 1e5 { format!("{value:e}") } else { ((value * 1e9).round() / 1e9 + 0.0).to_string() }
        };
        match self.unit {
            Unit::Seconds if self.is_log => exact(from_seconds(value)),
            Unit::Seconds => format!("{}{}", short(value / self.time_unit().0), self.time_unit().1),
            Unit::Share => format!("{}%", short(100.0 * value)),
            Unit::Number | Unit::Count => short(value),
        }
    }

    fn ticks(&self) -> Vec<f64> {
        if self.is_log {
            let is_time = self.unit == Unit::Seconds;
            let decades = (-9..=if is_time { 0 } else { 18 }).map(|power| 10f64.powi(power));
            let ticks = Vec::from_iter(
                decades.chain(LONG_TICKS.into_iter().filter(|_| is_time)).filter(|tick| self.span.contains(tick)),
            );
            return ticks.iter().copied().step_by(ticks.len().div_ceil(6).max(1)).collect();
        }
        let unit = if self.unit == Unit::Seconds { self.time_unit().0 } else { 1.0 };
        let rough = ((self.span.end - self.span.start) / unit / MOST_TICKS).max(if self.unit == Unit::Count {
            1.0
        } else {
            0.0
        });
        let decade = 10f64.powf(rough.log10().floor());
        let step = unit
            * [1.0, 2.0, 5.0, 10.0]
                .map(|times| times * decade)
                .into_iter()
                .find(|&step| step >= 0.9 * rough)
                .unwrap_or(rough);
        (0..12)
            .map(|count| ((self.span.start / step).ceil() + f64::from(count)) * step)
            .filter(|&tick| tick <= self.span.end)
            .collect()
    }
}

impl Ranged for Axis {
    type FormatOption = DefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (first, last): (i32, i32)) -> i32 {
        let [start, end, value] =
            [self.span.start, self.span.end, *value].map(|value| if self.is_log { value.ln() } else { value });
        first + (((value - start) / (end - start)).clamp(0.0, 1.0) * f64::from(last - first)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        if hint.max_num_points() == 0 { Vec::new() } else { self.ticks() }
    }

    fn range(&self) -> Range<f64> {
        self.span.clone()
    }
}
