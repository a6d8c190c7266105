//! A student's answers: a table with each job's name and its finish time.

use std::io::Read;

use turnaround_core::error::Result;
use turnaround_core::time::Nanos;

use super::columns::Column;
use super::text::heading::Heading;
use super::text::lines::{Lines, shown};
use super::text::non_rows::is_summary;
use super::text::table::Table;

#[rustfmt::skip]
const FINISHES: [&str; 14] = [
    "finish", "finishtime", "finished", "finishingtime", "ft", "completion", "completiontime", "completed", "ct", "end",
    "endtime", "exit", "exittime", "answer",
];

/// The finish of each job of `names` that has an answer. A time that names no unit is in `bare_unit`.
pub fn read(source: &str, input: impl Read, names: &[String], bare_unit: Nanos) -> Result<Vec<Option<Nanos>>> {
    let names_job = |heading: &Heading| Column::headed(heading) == Some(Column::Job) || heading.name == "name";
    let is_finish = |heading: &Heading| FINISHES.contains(&heading.name.as_str());
    let mut table =
        Table::open(Lines::new(source, input)?, |heading| (names_job(heading) || is_finish(heading)).into())?;
    let headings = table.headings();
    let job = headings.iter().position(names_job).ok_or_else(|| table.missing("no `job` column"))?;
    let finish = headings.iter().position(is_finish).ok_or_else(|| table.missing("no `finish` column"))?;
    let heading = &headings[finish];
    // In `Completion Time (CT)` the brackets hold no unit.
    let is_bare = heading.unit.is_empty() || FINISHES.contains(&heading.unit.as_str());
    let unit = if is_bare { Some(bare_unit) } else { heading.time_unit() };
    let unit =
        unit.ok_or_else(|| table.place().error(format_args!("column `{}` has an unknown unit", heading.label)))?;
    let mut answers = vec![None; names.len()];
    while table.advance()? {
        let name = table.text(job)?;
        let complaint = |what: &str| table.place().error(format_args!("job `{}` {what}", shown(name.as_bytes())));
        let named = |is_it: &dyn Fn(&str) -> bool| Vec::from_iter((0..names.len()).filter(|&job| is_it(&names[job])));
        let exactly = named(&|known| known == name);
        match if exactly.is_empty() { named(&|known| known.to_lowercase() == name.to_lowercase()) } else { exactly }[..]
        {
            [] if is_summary(name.as_bytes()) => {}
            [] => return Err(complaint("is not among the jobs")),
            [job] if answers[job].is_some() => return Err(complaint("is answered twice")),
            [_] if table.cell(finish).iter().all(|mark| b"?-".contains(mark)) => {}
            [job] => answers[job] = table.time(finish, unit)?,
            _ => return Err(complaint("could be any of several jobs; give each a name of its own")),
        }
    }
    table.finish()?;
    Ok(answers)
}
