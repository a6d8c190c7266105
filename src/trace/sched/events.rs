//! One line of Linux's scheduler events, as ftrace, trace-cmd and `perf script` print them.

use std::borrow::Cow;

use turnaround_core::time::{Nanos, SECOND};

use crate::trace::text::number;

#[derive(Debug, PartialEq)]
pub struct Task<'a> {
    pub name: &'a str,
    pub pid: u32,
    /// The kernel's: 120 is nice 0, and real-time tasks are below 100.
    pub priority: Option<i32>,
}

#[derive(Debug, PartialEq)]
pub enum Event<'a> {
    Switch {
        from: Task<'a>,
        still_runnable: bool,
        to: u32,
    },
    Wakeup(u32),
    Other,
    /// A switch or a wakeup whose fields cannot be read.
    Broken,
}

/// When an event happened, in nanoseconds.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Stamp {
    pub time: Nanos,
    /// Seconds have decimals. A whole number is nanoseconds, or the ticks of a counter.
    pub is_whole: bool,
}

/// The line as text, without the colours of a terminal.
pub fn plain(line: &[u8]) -> Cow<'_, str> {
    let text = str::from_utf8(line).map_or_else(|_| String::from_utf8_lossy(line), Cow::from);
    if text.contains('\x1b') { anstream::adapter::strip_str(&text).to_string().into() } else { text }
}

/// The CPU, the time, and what follows them.
fn stamped(line: &str, is_whole: bool) -> Option<(u32, Stamp, &str)> {
    // The task's name comes first and may hold anything, brackets too.
    line.match_indices('[').take(16).find_map(|(bracket, _)| {
        let (cpu, rest) = line[bracket + 1..].split_once(']')?;
        let (before, rest) = rest.split_once(": ")?;
        let is_time = |time: &&str| time.contains('.') != is_whole && before.split_whitespace().count() <= 2;
        let time = before.rsplit(' ').next().filter(is_time)?;
        let time = if is_whole {
            time.parse().ok().filter(|&time| time < Nanos::MAX)
        } else {
            number::scaled(time.as_bytes(), SECOND).ok()
        };
        Some((cpu.parse().ok()?, Stamp { time: time?, is_whole }, rest))
    })
}

/// The CPU, the time and the event; `None` for a line that is no event.
pub fn parse(line: &str) -> Option<(u32, Stamp, Event<'_>)> {
    let (cpu, time, rest) = stamped(line, false).or_else(|| stamped(line, true))?;
    let (name, fields) = rest.split_once(": ").unwrap_or((rest.trim_end().trim_end_matches(':'), ""));
    let event = match name.rsplit([' ', ':']).next()? {
        "sched_switch" => switch(fields.trim()),
        "sched_wakeup" | "sched_wakeup_new" | "sched_waking" => wakeup(fields.trim()).map(Event::Wakeup),
        _ => Some(Event::Other),
    };
    Some((cpu, time, event.unwrap_or(Event::Broken)))
}

/// The CPU whose events a line says were lost, or overwritten.
pub fn gap_on(line: &str) -> Option<u32> {
    let marker = line
        .strip_prefix("CPU:")
        .filter(|rest| rest.contains("LOST") || rest.contains("DROPPED"))
        .or(line.strip_prefix("##### CPU "));
    match marker {
        Some(rest) => rest.split(' ').next()?.parse().ok(),
        None => Some(parse(line.contains("PERF_RECORD_LOST").then_some(line)?)?.0),
    }
}

/// `name:pid [priority]`, and what follows it.
fn short_task(text: &str) -> Option<(Task<'_>, &str)> {
    let (task, rest) = text.rsplit_once(" [")?;
    let (name, pid) = task.rsplit_once(':')?;
    let (priority, rest) = rest.split_once(']')?;
    Some((Task { name, pid: pid.parse().ok()?, priority: priority.parse().ok() }, rest.trim()))
}

fn switch(fields: &str) -> Option<Event<'_>> {
    let (from, state, to) = match fields.strip_prefix("prev_comm=") {
        Some(fields) => {
            let (fields, to) = fields.rsplit_once(" next_prio=")?.0.rsplit_once(" next_pid=")?;
            let (fields, state) = fields.split_once(" prev_state=")?;
            let (fields, priority) = fields.rsplit_once(" prev_prio=")?;
            let (name, pid) = fields.rsplit_once(" prev_pid=")?;
            (
                Task { name, pid: pid.parse().ok()?, priority: priority.parse().ok() },
                state.split(' ').next()?,
                to.parse().ok()?,
            )
        }
        None => {
            let mut halves =
                fields.match_indices(" ==> ").take(4).map(|(arrow, _)| (&fields[..arrow], &fields[arrow + 5..]));
            halves
                .find_map(|(from, to)| short_task(from).zip(short_task(to)))
                .map(|((from, state), (to, _))| (from, state, to.pid))?
        }
    };
    // As a number, the low byte holds the ways of sleeping, and a higher bit says that it was preempted.
    let bits = state.strip_prefix("0x").map_or(state.parse(), |hex| u64::from_str_radix(hex, 16));
    Some(Event::Switch { from, still_runnable: bits.map_or(state.starts_with('R'), |bits| bits & 0xff == 0), to })
}

fn wakeup(fields: &str) -> Option<u32> {
    match fields.strip_prefix("comm=") {
        Some(fields) => fields.rsplit_once(" prio=")?.0.rsplit_once(" pid=")?.1.parse().ok(),
        None => Some(short_task(fields)?.0.pid),
    }
}
