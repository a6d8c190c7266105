//! The length of the queue over time, in the log and in its replay.

use maud::Markup;
use turnaround_core::time::{Nanos, seconds};

use super::axis::Unit;
use super::chart::{self, Series, Style};
use crate::protocol::batch::slurm::fidelity::Waits;

const POINTS: u64 = 150;

pub fn recorded_and_emulated(Waits(waits): &Waits) -> Markup {
    let first = waits.first().map_or(0, |(job, _)| job.arrival);
    let last =
        waits.iter().map(|(job, waits)| job.arrival.saturating_add(waits[0].max(waits[1]))).max().unwrap_or(first);
    let step: Nanos = (last - first) / POINTS + 1;
    let series = [("recorded", 0), ("slurm", 1)].map(|(name, side)| {
        let mut waiting = [0.0; POINTS as usize];
        for (job, waits) in waits {
            let (from, to) = (job.arrival - first, (job.arrival - first).saturating_add(waits[side]).min(last - first));
            for point in from / step..=to / step {
                waiting[point as usize] +=
                    (to.min((point + 1).saturating_mul(step)) - from.max(point * step)) as f64 / step as f64;
            }
        }
        Series::new(name, Style::Line, (0..POINTS).map(|point| seconds(point * step)).zip(waiting))
    });
    let axes = [("time", Unit::Seconds, false), ("waiting jobs", Unit::Number, false)];
    chart::lines(
        "The queue in the log and in the replay",
        axes,
        &series,
        &[],
        "Where the two part, the replay lacks something that happened.",
    )
}
