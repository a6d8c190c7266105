//! What every format is made of: lines, numbers, dates, and tables with headings.

pub mod dates;
mod decimal_mark;
mod foreign;
pub mod header;
pub mod heading;
mod json_lines;
pub mod lines;
pub mod non_rows;
pub mod number;
mod quoted;
mod spaced;
pub mod table;
pub mod unpack;
