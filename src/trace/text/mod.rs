//! What every format is made of: lines, numbers, dates, and tables with headings.

pub mod dates;
mod decimal_mark;
pub mod heading;
pub mod lines;
pub mod number;
pub mod table;
pub mod unpack;
