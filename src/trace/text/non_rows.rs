//! Lines of a typed table that are no rows of it.

use super::heading::words;
use super::spaced;

/// A line that is blank or only drawn, such as `|:--|--:|` or `-----  -----`, or the fence of a Markdown block.
pub fn is_rule(line: &[u8]) -> bool {
    let is_drawn = |line: &[u8]| {
        let dashes = line.iter().filter(|byte| b"-=_".contains(byte)).count();
        line.trim_ascii().is_empty() || line.iter().all(|byte| b"-=_+|: \t\r\n".contains(byte)) && dashes > 1
    };
    line.starts_with(b"```") || if line.is_ascii() { is_drawn(line) } else { is_drawn(&spaced::blanked(line)) }
}

pub fn is_comment(line: &[u8]) -> bool {
    let line = line.trim_ascii_start();
    line.starts_with(b"#") || line.starts_with(b"//")
}

/// Such as `Average 3.5` or `Time quantum = 2`.
pub fn is_summary(line: &[u8]) -> bool {
    let words = words(&String::from_utf8_lossy(line));
    let is_among = |place: usize, all: &[&str]| words.get(place).is_some_and(|word| all.contains(&word.as_str()));
    is_among(0, &["total", "average", "avg", "quantum"]) || is_among(0, &["time"]) && is_among(1, &["quantum", "slice"])
}

pub fn is_row(line: &[u8]) -> bool {
    !is_rule(line) && !is_comment(line)
}
