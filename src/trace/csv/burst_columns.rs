//! Recognising the headings of bursts in columns: `CPU1, IO1, CPU2`, or `Burst, IO, Burst`.

use crate::trace::columns::Column;
use crate::trace::text::heading::Heading;

const ORDINALS: [&str; 7] = ["first", "second", "third", "fourth", "fifth", "last", "final"];
const IO_NAMES: [&str; 9] =
    ["io", "ioburst", "iotime", "iobursttime", "iobt", "iowait", "ioduration", "disk", "disktime"];

/// Its number, if it has one, and its name without that.
fn numbered(heading: &Heading) -> (Option<usize>, String) {
    let name = heading.name.as_str();
    if let Some(place) = ORDINALS.iter().position(|ordinal| name.starts_with(ordinal)) {
        return (Some(if place < 5 { place + 1 } else { usize::MAX }), name[ORDINALS[place].len()..].to_owned());
    }
    let (digits, letters): (String, String) = name.chars().partition(char::is_ascii_digit);
    let ending = ["st", "nd", "rd", "th"].iter().find_map(|ending| name.strip_prefix(&digits)?.strip_prefix(ending));
    (digits.parse().ok(), ending.filter(|_| !digits.is_empty()).map_or(letters, str::to_owned))
}

fn stem(heading: &Heading) -> String {
    numbered(heading).1
}

pub fn may_be_cpu(heading: &Heading) -> bool {
    let stem = stem(heading);
    stem == "cpu" || Column::Run.names().contains(&&*stem) || Column::Run.rarer_names().contains(&&*stem)
}

pub fn may_be_io(heading: &Heading) -> bool {
    IO_NAMES.contains(&&*stem(heading))
}

/// The positions of the CPU and I/O columns in turn; empty unless two CPU columns have an I/O column to go between them.
pub fn find(headings: &[Heading]) -> Vec<usize> {
    let positions = |is: &dyn Fn(&Heading) -> bool| Vec::from_iter((0..headings.len()).filter(|&at| is(&headings[at])));
    let number = |&at: &usize| numbered(&headings[at]).0;
    let in_order = |mut positions: Vec<usize>| {
        if positions.iter().all(|at| number(at).is_some()) {
            positions.sort_by_key(number);
        }
        positions
    };
    let ios = in_order(positions(&may_be_io));
    let in_turn = |first: &Heading| {
        let mut cpus = positions(&|heading| stem(heading) == stem(first));
        // A plain `Burst` beside numbered ones is their sum.
        if cpus.iter().filter_map(number).count() > ios.len() {
            cpus.retain(|at| number(at).is_some());
        }
        let cpus = in_order(cpus);
        let fits = cpus.len() > 1 && (cpus.len() == ios.len() + 1 || cpus.len() == ios.len() && cpus[0] < ios[0]);
        fits.then(|| (0..cpus.len() + ios.len()).map(|turn| [&cpus, &ios][turn % 2][turn / 2]).collect())
    };
    headings.iter().filter(|heading| may_be_cpu(heading)).find_map(in_turn).unwrap_or_default()
}

/// For a table that cannot be read: a hint, if it seems to have bursts in columns.
pub fn hint(headings: &[Heading]) -> &'static str {
    match headings.iter().any(may_be_io) && headings.iter().any(may_be_cpu) {
        true => "; bursts in columns go as in CPU1, IO1, CPU2, and a job starts and ends on the CPU",
        false => "",
    }
}
