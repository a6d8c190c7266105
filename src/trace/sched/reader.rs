//! Linux's scheduler events as jobs. A job is one CPU burst: a task's slices from its wakeup until it sleeps again.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use turnaround_core::error::{Result, fail};
use turnaround_core::job::Declared;
use turnaround_core::time::Nanos;

use super::events::{Event, gap_on, parse};
use crate::trace::builder::{Builder, Entry};
use crate::trace::text::lines::{INCOMPLETE_LAST_LINE, Lines, Place, lines_of};

const IDLE: u32 = 0;
const OPEN_SLICE: &str = "slice without a start or an end";
/// Above the kernel's own limits.
const MOST_PID: u32 = 1 << 23;
const MOST_CPU: u32 = 1 << 16;

pub fn recognises(head: &[u8]) -> bool {
    lines_of(head).any(|line| line.starts_with(b"# tracer:") || parse(&String::from_utf8_lossy(line)).is_some())
}

#[derive(Default)]
struct Burst {
    arrival: Nanos,
    run: Nanos,
    /// Of its last slice.
    end: Nanos,
    name: String,
}

pub fn read(mut lines: Lines, builder: &mut Builder) -> Result<()> {
    // By CPU, the task and when it began; by task, its burst so far.
    let (mut running, mut bursts) = (FxHashMap::<u32, (u32, Nanos)>::default(), BTreeMap::<u32, Burst>::new());
    let mut broken = None;
    while lines.advance()? {
        let (line, place) = (String::from_utf8_lossy(lines.current()), lines.place());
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
        match parse(&line) {
            None if line.starts_with('#') => {}
            None => builder.skip("line that is no event", 1),
            Some((_, _, Event::Other)) => builder.skip("other event", 1),
            Some((_, _, Event::Broken)) => broken = Some(place.error("the event's fields are incomplete")),
            Some((MOST_CPU.., ..) | (_, _, Event::Wakeup(MOST_PID..) | Event::Switch { to: MOST_PID.., .. })) => {
                return Err(place.error("the CPU or the pid is larger than any that Linux has"));
            }
            Some((_, now, Event::Wakeup(pid))) => {
                _ = bursts.entry(pid).or_insert(Burst { arrival: now, ..Burst::default() })
            }
            Some((cpu, now, Event::Switch { from, still_runnable, to })) => {
                let since = running.insert(cpu, (to, now));
                if since.is_some_and(|(_, since)| since > now) {
                    return Err(place.error(format_args!("time runs backwards on CPU {cpu}")));
                }
                match since.filter(|&(pid, _)| pid == from.pid) {
                    _ if from.pid == IDLE => {}
                    Some((_, since)) => {
                        let burst = bursts.entry(from.pid).or_insert(Burst { arrival: since, ..Burst::default() });
                        (burst.arrival, burst.run, burst.end) =
                            (burst.arrival.min(since), burst.run.saturating_add(now - since), now);
                        from.name.clone_into(&mut burst.name);
                    }
                    None => builder.skip(OPEN_SLICE, 1),
                }
                if let Some(burst) = if still_runnable { None } else { bursts.remove(&from.pid) } {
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
    builder.skip(INCOMPLETE_LAST_LINE, broken.is_some().into());
    builder.skip(OPEN_SLICE, running.values().filter(|(pid, _)| *pid != IDLE).count() as u64);
    builder.set_processors(running.len() as u32);
    bursts.into_iter().try_for_each(|(pid, burst)| finish(pid, burst, builder, lines.place()))
}

fn finish(pid: u32, Burst { arrival, run, end, name }: Burst, builder: &mut Builder, place: Place) -> Result<()> {
    if name.is_empty() && run == 0 || !builder.admits(run) {
        return Ok(());
    }
    let task = format!("pid {pid}");
    let declare = || Ok(Declared { program: name.clone(), input_type: task.clone(), ..Declared::default() });
    let declared = builder.declare([name.as_bytes(), task.as_bytes()], declare)?;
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
