//! When waiting jobs will start.

pub mod backtest;
pub mod calibration;
pub mod forecasts;
pub mod situation;
mod used_shares;
