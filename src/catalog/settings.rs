//! A policy's options, read and checked before any time is spent on training.

use std::sync::Arc;

use turnaround_core::error::Result;
use turnaround_core::options::{Options, one_of, positive_number, up_to, whole_number, yes_or_no};
use turnaround_core::policy::{Level, Scheduler, Table};
use turnaround_core::time;
use turnaround_core::time::{Nanos, rounded};

use super::dynamic::Dynamic;
use crate::saved::mlfq_table;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Estimator {
    LastTwo,
    Ewma,
    /// The median of the forecast.
    Forecast,
}

#[derive(Clone, Default)]
pub struct Settings {
    pub guest: Option<Arc<dyn Fn() -> Box<dyn Scheduler> + Send + Sync>>,
    pub quantum: Option<Nanos>,
    quanta: Option<Vec<Nanos>>,
    levels: Option<usize>,
    allotments: Option<Vec<u64>>,
    boost: Option<Option<Nanos>>,
    io_stay: Option<bool>,
    io_bump: Option<bool>,
    table: Option<Table>,
    pub estimator: Option<Estimator>,
    pub alpha: Option<f64>,
    pub max_wait: Option<Nanos>,
    pub fitted_quanta: bool,
    pub distribution: bool,
    pub dynamic: Dynamic,
}

impl Settings {
    pub fn read(options: &Options) -> Result<Self> {
        let estimator = |text: &str| {
            one_of(&[("last2", Estimator::LastTwo), ("ewma", Estimator::Ewma), ("forecast", Estimator::Forecast)], text)
        };
        let levels = |text: &str| up_to(Table::MOST_LEVELS, text);
        let share =
            |text: &str| Some(positive_number(text)?).filter(|&share| share <= 1.0).ok_or("it is at most 1".to_owned());
        let settings = Self {
            guest: None,
            quantum: options.get("quantum", time::parse_positive)?,
            quanta: options.list("quanta", time::parse_positive)?,
            levels: options.get("levels", levels)?,
            allotments: options.list("allotments", whole_number)?.or(options.list("allotment", whole_number)?),
            boost: options.get("boost", time::parse_or_off)?,
            io_stay: options.get("io_stay", yes_or_no)?,
            io_bump: options.get("io_bump", yes_or_no)?,
            table: options.get("table", |path| Ok(path.to_owned()))?.as_deref().map(mlfq_table::load).transpose()?,
            estimator: options.get("predictor", estimator)?,
            alpha: options.get("alpha", share)?,
            max_wait: options.get("max_wait", time::parse_or_off)?.flatten(),
            distribution: options.get("distribution", yes_or_no)?.unwrap_or(true),
            dynamic: Dynamic::read(options)?,
            fitted_quanta: options.get("fit_quanta", yes_or_no)?.unwrap_or(true),
        };
        let ladder = settings.quantum.is_some() || settings.levels.is_some();
        if [ladder, settings.quanta.is_some(), settings.table.is_some()].iter().filter(|&&given| given).count() > 1 {
            return Err(options.mistake("give only one of table=, quanta=, and quantum= with levels="));
        }
        let table = settings.table(1.0).checked().map_err(|cause| options.mistake(cause))?;
        if settings.allotments.as_ref().is_some_and(|given| given.len() != 1 && given.len() != table.levels.len()) {
            return Err(
                options.mistake(format!("give one allotment, or one for each of the {} levels", table.levels.len()))
            );
        }
        Ok(settings)
    }

    pub fn default_to_ladder(&mut self, top: Nanos, levels: usize) {
        if self.quantum.is_none() && self.allotments.as_ref().is_none_or(|given| given.len() == 1) {
            self.levels.get_or_insert(levels);
        }
        self.quantum.get_or_insert(top);
    }

    /// Without options: three levels that double from a quarter of the mean run time.
    pub fn table(&self, mean_run: f64) -> Table {
        let top = self.quantum.unwrap_or(rounded(mean_run / 4.0));
        let ladder =
            std::iter::successors(Some(top), |quantum| Some(quantum.saturating_mul(2))).take(self.levels.unwrap_or(3));
        let mut table =
            self.table.clone().unwrap_or_else(|| Table::of_quanta(self.quanta.clone().unwrap_or(ladder.collect())));
        for (Level { allotment, .. }, given) in table.levels.iter_mut().zip(self.allotments.iter().flatten().cycle()) {
            *allotment = *given;
        }
        Table {
            boost: self.boost.unwrap_or(table.boost),
            io_stay: self.io_stay.unwrap_or(table.io_stay),
            io_bump: self.io_bump.unwrap_or(table.io_bump),
            ..table
        }
    }
}
