//! Schedules in the Trace Event format, which Perfetto opens: a process for each policy, and a thread for each CPU.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};
use std::io;
use std::io::Write;

use serde_json::json;
use turnaround_core::policy::Stop;
use turnaround_core::time::{MICROSECOND, decimal};

use super::terminal::{EMPTY_WINDOW, warn};
use crate::analysis::slices;
use crate::analysis::slices::{Slice, Window};
use crate::protocol::batch::experiment::BatchExperiment;
use crate::protocol::batch::scoring::BatchComparison;
use crate::protocol::cpu::scoring::CpuComparison;
use crate::protocol::experiment::Experiment;

struct Timeline<'a> {
    out: &'a mut dyn Write,
    experiment: &'a Experiment<'a>,
    window: Window,
    lane_name: &'static str,
    process: usize,
    named_lanes: BTreeSet<usize>,
    slices: u64,
}

impl<'a> Timeline<'a> {
    fn new(out: &'a mut dyn Write, experiment: &'a Experiment<'a>, window: Window, lane_name: &'static str) -> Self {
        Self { out, experiment, window, lane_name, process: 0, named_lanes: BTreeSet::new(), slices: 0 }
    }

    fn start(&mut self, policy: &str) -> io::Result<()> {
        let opening = if self.process == 0 { "{\"displayTimeUnit\":\"ms\",\"traceEvents\":[" } else { "," };
        (self.process, self.named_lanes) = (self.process + 1, BTreeSet::new());
        write!(
            self.out,
            "{opening}\n{}",
            json!({"ph": "M", "name": "process_name", "pid": self.process, "tid": 0, "args": {"name": policy}})
        )
    }

    fn add(&mut self, slice: Slice) -> io::Result<()> {
        let Some(Slice { job, cpu, from, to, queue, .. }) = self.window.clip(slice) else { return Ok(()) };
        let (pid, trace, job) = (self.process, self.experiment.trace, &self.experiment.scored.jobs[job]);
        if self.named_lanes.insert(cpu) {
            let name = format!("{} {cpu}", self.lane_name);
            write!(
                self.out,
                ",\n{}",
                json!({"ph": "M", "name": "thread_name", "pid": pid, "tid": cpu, "args": {"name": name}})
            )?;
        }
        self.slices += 1;
        let (name, program) = (json!(trace.name_of(job)), json!(trace.declared_by(job).program));
        let (start, length, queue) = (decimal(from, MICROSECOND), decimal(to - from, MICROSECOND), json!(queue));
        write!(
            self.out,
            ",\n{{\"ph\":\"X\",\"name\":{name},\"pid\":{pid},\"tid\":{cpu},\"ts\":{start},\"dur\":{length},\"args\":{{\"program\":{program},\"queue\":{queue}}}}}"
        )
    }

    fn finish(self) -> io::Result<()> {
        if self.slices == 0 {
            warn(EMPTY_WINDOW);
        }
        writeln!(self.out, "\n]}}")
    }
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
