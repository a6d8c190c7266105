//! Outages as a log shows them: for a long time no job started, though one waited for which there was room.

use turnaround_core::engine::Job;
use turnaround_core::time::{HOUR, MINUTE, Nanos, SECOND};

use crate::site::Downtime;
use crate::trace::Trace;

const SHORTEST: Nanos = HOUR;
/// The state this long before the next start is looked at.
const LEAD: Nanos = 30 * MINUTE;
/// A start this soon after an end may have waited for that end.
const REACTION: Nanos = 5 * MINUTE;

/// Each is from one recorded start to the next. The machine has `capacity` CPUs.
pub fn find(trace: &Trace, capacity: u64) -> Vec<Downtime> {
    let width = |job: &Job| u64::from(trace.declared_by(job).width.unwrap_or(1));
    let ran = trace.jobs.iter().filter_map(|job| Some((job.arrival.saturating_add(trace.recorded_wait(job)?), job)));
    let mut starts = Vec::from_iter(ran);
    starts.sort_by_key(|&(start, _)| start);
    let mut ends = Vec::from_iter(starts.iter().map(|(start, job)| (start.saturating_add(job.run), width(job))));
    ends.sort_unstable();
    let (mut found, mut held, mut ended) = (Vec::new(), 0, 0);
    for (index, pair) in starts.windows(2).enumerate() {
        let ((last, last_job), (next, _)) = (pair[0], pair[1]);
        held += width(last_job);
        if next - last < SHORTEST {
            continue;
        }
        while let Some((_, width)) = ends.get(ended).filter(|(end, _)| *end <= next - LEAD) {
            (held, ended) = (held - width, ended + 1);
        }
        let together =
            starts[index + 1..].iter().take_while(|(start, _)| start - next <= REACTION).map(|&(_, job)| job);
        let had_room =
            Vec::from_iter(together.filter(|job| job.arrival <= next - LEAD && held + width(job) <= capacity));
        let follows_an_end =
            ends[ended..].iter().take_while(|(end, _)| *end <= next).any(|(end, _)| next - end <= REACTION);
        // One user's limit, or a wide job's plan, holds jobs back too. It ends when a job does.
        let are_of_several_users =
            had_room.iter().any(|job| trace.declared_by(job).user != trace.declared_by(had_room[0]).user);
        if !had_room.is_empty() && 2 * held <= capacity && (!follows_an_end || held == 0 && are_of_several_users) {
            found.push(Downtime::of_all_nodes(last + REACTION.min(next - last), next - SECOND));
        }
    }
    found
}
