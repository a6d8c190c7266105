//! Recognising the headings of bursts in columns: `CPU1, IO1, CPU2`, or `Burst, IO, Burst`.

use crate::trace::columns::Column;
use crate::trace::text::heading::Heading;

const ORDINALS: [&str; 10] = ["first", "second", "third", "fourth", "fifth", "st", "nd", "rd", "th", "last"];
const IO_NAMES: [&str; 6] = ["io", "ioburst", "iotime", "iobursttime", "iowait", "ioduration"];

/// Its name without any numbering.
fn stem(heading: &Heading) -> &str {
    let name = heading.name.trim_matches(|letter: char| letter.is_ascii_digit());
    ORDINALS.iter().find_map(|ordinal| name.strip_prefix(ordinal)).unwrap_or(name)
}

pub fn may_be_cpu(heading: &Heading) -> bool {
    let stem = stem(heading);
    stem == "cpu" || Column::Run.names().contains(&stem) || Column::Run.rarer_names().contains(&stem)
}

pub fn may_be_io(heading: &Heading) -> bool {
    IO_NAMES.contains(&stem(heading))
}

/// The positions of the CPU and I/O columns in turn; empty unless two CPU columns have an I/O column to go between them.
pub fn find(headings: &[Heading]) -> Vec<usize> {
    let positions = |is: &dyn Fn(&Heading) -> bool| Vec::from_iter((0..headings.len()).filter(|&at| is(&headings[at])));
    let ios = positions(&may_be_io);
    let in_turn = |first: &Heading| {
        let mut cpus = positions(&|heading| stem(heading) == stem(first));
        // A plain `Burst` beside numbered ones is their sum.
        if cpus.iter().filter(|&&at| headings[at].name != stem(first)).count() > ios.len() {
            cpus.retain(|&at| headings[at].name != stem(first));
        }
        let fits = cpus.len() > 1 && (cpus.len() - 1..=cpus.len()).contains(&ios.len()) && cpus[0] < ios[0];
        fits.then(|| (0..cpus.len() + ios.len()).map(|turn| [&cpus, &ios][turn % 2][turn / 2]).collect())
    };
    headings.iter().filter(|heading| may_be_cpu(heading)).find_map(in_turn).unwrap_or_default()
}
