//! Schedules in the Trace Event format, which Perfetto opens: a process for each policy, and a thread for each CPU.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};
use std::io;
use std::io::Write;

use serde_json::json;
use turnaround_core::policy::Stop;
use turnaround_core::time::{MICROSECOND, Nanos, decimal};

use super::terminal::{EMPTY_WINDOW, warn};
use crate::analysis::slices;
use crate::analysis::slices::{Slice, Window};
use crate::protocol::batch::comparison::BatchComparison;
use crate::protocol::batch::experiment::BatchExperiment;
use crate::protocol::cpu::scoring::CpuComparison;
use crate::protocol::experiment::Experiment;

struct Timeline<'a> {
    out: &'a mut dyn Write,
    experiment: &'a Experiment<'a>,
    window: Window,
    lane_name: &'static str,
    process: usize,
    /// The thread id of this process's lane 0. Perfetto merges threads that share an id, even across processes, and
    /// takes the id 0 or that of a process for the main thread. So no id is used twice.
    first_thread: usize,
    named_lanes: BTreeSet<usize>,
    slices: u64,
}

impl<'a> Timeline<'a> {
    fn new(out: &'a mut dyn Write, experiment: &'a Experiment<'a>, window: Window, lane_name: &'static str) -> Self {
        Self {
            out,
            experiment,
            window,
            lane_name,
            process: 0,
            first_thread: 0,
            named_lanes: BTreeSet::new(),
            slices: 0,
        }
    }

    fn start(&mut self, policy: &str) -> io::Result<()> {
        let opening = if self.process == 0 { "{\"displayTimeUnit\":\"ms\",\"traceEvents\":[" } else { "," };
        self.process = self.first_thread + self.named_lanes.last().unwrap_or(&0) + 1;
        (self.first_thread, self.named_lanes) = (self.process + 1, BTreeSet::new());
        write!(
            self.out,
            "{opening}\n{}",
            json!({"ph": "M", "name": "process_name", "pid": self.process, "tid": self.first_thread, "args": {"name": policy}})
        )
    }

    fn add(&mut self, slice: Slice) -> io::Result<()> {
        let Some(Slice { job, cpu, from, to, queue, .. }) = self.window.clip(slice) else { return Ok(()) };
        let (pid, trace, job) = (self.process, self.experiment.trace, &self.experiment.scored.jobs[job]);
        let tid = self.first_thread + cpu;
        if self.named_lanes.insert(cpu) {
            let name = format!("{} {cpu}", self.lane_name);
            write!(
                self.out,
                ",\n{}",
                json!({"ph": "M", "name": "thread_name", "pid": pid, "tid": tid, "args": {"name": name}})
            )?;
        }
        self.slices += 1;
        let (name, program) = (json!(trace.name_of(job)), json!(trace.declared_by(job).program));
        let (start, length, queue) =
            (decimal(from, MICROSECOND), decimal(length_without_overlap(from, to), MICROSECOND), json!(queue));
        write!(
            self.out,
            ",\n{{\"ph\":\"X\",\"name\":{name},\"pid\":{pid},\"tid\":{tid},\"ts\":{start},\"dur\":{length},\"args\":{{\"program\":{program},\"queue\":{queue}}}}}"
        )
    }

    fn finish(self) -> io::Result<()> {
        if self.slices == 0 {
            warn(EMPTY_WINDOW);
        }
        writeln!(self.out, "\n]}}")
    }
}

/// Perfetto reads a fraction of a microsecond through a float, which some versions truncate and others round. It drops a
/// slice that then overlaps the one before, so a slice gives up the nanoseconds that are in doubt.
fn length_without_overlap(from: Nanos, to: Nanos) -> Nanos {
    let as_read = |time: Nanos| match decimal(time, MICROSECOND).parse::<f64>() {
        Ok(micros) if !time.is_multiple_of(MICROSECOND) => {
            [micros * 1e3, (micros * 1e3).round()].map(|read| read as Nanos)
        }
        _ => [time; 2],
    };
    let (starts, ends) = (as_read(from), as_read(to));
    let room = ends[0].saturating_sub(starts[0]).min(ends[1].saturating_sub(starts[1])).min(to - from);
    if as_read(room)[1] > room { room - room % MICROSECOND } else { room }
}

pub fn of_cpus(
    out: &mut dyn Write,
    comparison: &CpuComparison,
    experiment: &Experiment,
    window: Window,
) -> io::Result<()> {
    let mut timeline = Timeline::new(out, experiment, window, "CPU");
    for replay in &comparison.replays {
        let mut written = timeline.start(&super::comparison::label(replay, experiment));
        let add = |slice| written = std::mem::replace(&mut written, Ok(())).and_then(|()| timeline.add(slice));
        slices::for_each_slice(&replay.detail, experiment, add).map_err(io::Error::other)?;
        written?;
    }
    timeline.finish()
}

/// Each job takes the lowest lane that is free, whatever its width.
pub fn of_batch(
    out: &mut dyn Write,
    comparison: &BatchComparison,
    experiment: &BatchExperiment,
    window: Window,
) -> io::Result<()> {
    let (mut timeline, origin) =
        (Timeline::new(out, &experiment.base, window, "lane"), slices::origin(&experiment.base));
    for replay in &comparison.base.replays {
        timeline.start(&super::batch::label(replay))?;
        let mut starts = Vec::from_iter(replay.detail.schedule.starts.iter().map(|start| start - origin).zip(0usize..));
        starts.sort_unstable();
        let (mut busy, mut free) = (BinaryHeap::new(), BTreeSet::new());
        for (from, job) in starts {
            while let Some(&Reverse((_, lane))) = busy.peek().filter(|Reverse((end, _))| *end <= from) {
                busy.pop();
                free.insert(lane);
            }
            let (cpu, to) = (free.pop_first().unwrap_or(busy.len()), from + experiment.scored.jobs[job].run);
            busy.push(Reverse((to, cpu)));
            timeline.add(Slice { job, cpu, from, to, queue: None, why: Stop::Finished })?;
        }
    }
    timeline.finish()
}
