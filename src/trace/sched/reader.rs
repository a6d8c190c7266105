//! Linux's scheduler events as jobs. A job is one CPU burst: a task's slices from its wakeup until it sleeps again.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use turnaround_core::error::{Result, fail};
use turnaround_core::job::Declared;
use turnaround_core::time::Nanos;

use super::events::{Event, Stamp, gap_on, parse, plain};
use crate::trace::builder::{Builder, Entry};
use crate::trace::text::lines::{INCOMPLETE_LAST_LINE, Lines, Place, lines_of};

/// Starts the input type of every job, and is followed by its task's number.
pub const TASK_PREFIX: &str = "pid ";
const IDLE: u32 = 0;
const OPEN_SLICE: &str = "slice without a start or an end";
/// Above the kernel's own limits.
const MOST_PID: u32 = 1 << 23;
const MOST_CPU: u32 = 1 << 16;

pub fn recognises(head: &[u8]) -> bool {
    // Many logs have lines such as `[1] 20: text`, so a whole number counts only before one of the scheduler's events.
    let is_event = |line: &str| parse(line).is_some_and(|(_, stamp, event)| !stamp.is_whole || event != Event::Other);
    lines_of(head).any(|line| line.starts_with(b"# tracer:") || is_event(&plain(line)))
}

#[derive(Default)]
struct Burst {
    arrival: Nanos,
    run: Nanos,
    /// Of its last slice.
    end: Nanos,
    name: String,
    nice: i8,
    last_wakeup: Option<Nanos>,
}

impl Burst {
    fn arriving(arrival: Nanos) -> Self {
        Self { arrival, ..Self::default() }
    }
}

pub fn read(mut lines: Lines, builder: &mut Builder) -> Result<()> {
    // By CPU, the task and when it began; by task, its burst so far.
    let (mut running, mut bursts) = (FxHashMap::<u32, (u32, Nanos)>::default(), BTreeMap::<u32, Burst>::new());
    let (mut broken, mut has_whole_times) = (None, None);
    // Tasks that were woken before they slept. That may have called off an earlier sleep, so a later wakeup wins.
    let mut presumed = FxHashSet::default();
    while lines.advance()? {
        let (line, place) = (plain(lines.current()), lines.place());
        if line.trim().is_empty() {
            continue;
        }
        if let Some(error) = broken {
            return Err(error);
        }
        if let Some(cpu) = gap_on(&line) {
            // What any task did in the gap is unknown, so no burst spans it.
            let open = running.get_mut(&cpu).map(std::mem::take);
            builder.skip(OPEN_SLICE, open.is_some_and(|(pid, _)| pid != IDLE).into());
            std::mem::take(&mut bursts).into_iter().try_for_each(|(pid, burst)| finish(pid, burst, builder, place))?;
        }
        let parsed = parse(&line);
        if let Some((_, stamp, Event::Wakeup(_) | Event::Switch { .. })) = parsed
            && *has_whole_times.get_or_insert(stamp.is_whole) != stamp.is_whole
        {
            return Err(place.error("times in seconds are mixed with whole numbers, so the events are of two clocks"));
        }
        match parsed {
            None if line.starts_with('#') => {}
            None => builder.skip("line that is no event", 1),
            Some((_, _, Event::Other)) => builder.skip("other event", 1),
            Some((_, _, Event::Broken)) => broken = Some(place.error("the event's fields are incomplete")),
            Some((MOST_CPU.., ..) | (_, _, Event::Wakeup(MOST_PID..) | Event::Switch { to: MOST_PID.., .. })) => {
                return Err(place.error("the CPU or the pid is larger than any that Linux has"));
            }
            Some((_, Stamp { time: now, .. }, Event::Wakeup(pid))) => {
                let burst = bursts.entry(pid).or_insert_with(|| Burst::arriving(now));
                if presumed.remove(&pid) {
                    burst.arrival = now;
                }
                burst.last_wakeup = Some(now);
            }
            Some((cpu, Stamp { time: now, .. }, Event::Switch { from, still_runnable, to })) => {
                let since = running.insert(cpu, (to, now));
                presumed.remove(&to);
                if since.is_some_and(|(_, since)| since > now) {
                    return Err(place.error(format_args!("time runs backwards on CPU {cpu}")));
                }
                match since.filter(|&(pid, _)| pid == from.pid) {
                    _ if from.pid == IDLE => {}
                    Some((_, since)) => {
                        let burst = bursts.entry(from.pid).or_insert_with(|| Burst::arriving(since));
                        (burst.arrival, burst.run, burst.end) =
                            (burst.arrival.min(since), burst.run.saturating_add(now - since), now);
                        from.name.clone_into(&mut burst.name);
                        burst.nice = from.priority.map_or(0, |priority| priority.clamp(100, 139) - 120) as i8;
                    }
                    None => builder.skip(OPEN_SLICE, 1),
                }
                if let Some(burst) = if still_runnable { None } else { bursts.remove(&from.pid) } {
                    // Another CPU can wake a task that is still on its way to sleep.
                    let slice_start = since.filter(|&(pid, _)| pid == from.pid).map(|(_, since)| since);
                    if let Some(woken) = burst.last_wakeup.filter(|&woken| Some(woken) > slice_start) {
                        bursts.insert(from.pid, Burst::arriving(now.max(woken)));
                        presumed.insert(from.pid);
                    }
                    finish(from.pid, burst, builder, place)?;
                }
            }
        }
    }
    if running.is_empty() {
        fail!(
            "{}: no sched_switch event; record with `perf sched record`, and print with `perf sched script`",
            lines.place().source
        );
    }
    if has_whole_times == Some(true) {
        builder.doubt(
            "the times are whole numbers, and are read as nanoseconds; a counter (trace_clock counter, uptime or \
             x86-tsc) has no unit, so if they are from one, record again with the clock `local`"
                .to_owned(),
        );
    }
    builder.skip(INCOMPLETE_LAST_LINE, broken.is_some().into());
    builder.skip(OPEN_SLICE, running.values().filter(|(pid, _)| *pid != IDLE).count() as u64);
    builder.set_processors(running.len() as u32);
    bursts.into_iter().try_for_each(|(pid, burst)| finish(pid, burst, builder, lines.place()))
}

fn finish(
    pid: u32,
    Burst { arrival, run, end, name, nice, .. }: Burst,
    builder: &mut Builder,
    place: Place,
) -> Result<()> {
    if name.is_empty() && run == 0 || !builder.admits(run) {
        return Ok(());
    }
    let task = format!("{TASK_PREFIX}{pid}");
    let (level, nice) = (nice.to_le_bytes(), (nice != 0).then_some(nice.into()));
    let declare = || Ok(Declared { program: name.clone(), input_type: task.clone(), nice, ..Declared::default() });
    let declared = builder.declare([name.as_bytes(), task.as_bytes(), &level], declare)?;
    builder.push(
        "",
        Entry {
            arrival,
            run,
            wait: Some(end.saturating_sub(arrival).saturating_sub(run)),
            declared,
            ..Entry::default()
        },
        place,
    )
}
