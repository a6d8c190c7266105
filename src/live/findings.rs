//! What a real run measured, beside the same run times in the emulator.

use turnaround_core::engine::{Job, Keep, Outcome, batch};
use turnaround_core::error::Result;
use turnaround_core::metrics::Summary;
use turnaround_core::time::Nanos;

use super::runner::{Limits, Measured, RunRecord, Task};
use crate::catalog;
use crate::profile::Io;
use crate::protocol::cpu::fitted::FittedPolicy;
use crate::protocol::experiment::Experiment;
use crate::protocol::goal::least_makespan;

pub fn io(measured: &Measured) -> Option<Io> {
    Io::spread(measured.cpu, measured.blocked, measured.blocks)
}

/// Of the jobs that have ended.
pub struct Findings {
    /// As measured: with their arrivals, CPU times and I/O.
    pub jobs: Vec<Job>,
    pub outcome: Outcome,
    pub summary: Summary,
    pub emulated: Summary,
    pub emulated_fcfs: Summary,
    pub least_makespan: Nanos,
}

impl Findings {
    /// `None` if no job has ended.
    pub fn of(
        record: &RunRecord,
        tasks: &[Task],
        limits: Limits,
        fitted: &FittedPolicy,
        experiment: &Experiment,
    ) -> Result<Option<Self>> {
        let ended =
            Vec::from_iter(tasks.iter().zip(&record.jobs).filter_map(|(task, job)| Some((task, job.as_ref()?))));
        if ended.is_empty() {
            return Ok(None);
        }
        let job = |&(task, measured): &(&Task, &Measured)| {
            let (io_every, io) = io(measured).map_or((0, 0), |io| (io.every, io.length));
            Job { arrival: task.arrival, run: measured.cpu, io_every, io, known: task.known }
        };
        let jobs: Vec<Job> = ended.iter().map(job).collect();
        let mut outcome = batch::outcome(&jobs, ended.iter().map(|(_, job)| [job.start, job.finish]));
        outcome.switches = record.switches;
        outcome.total_service += ended.iter().map(|(_, job)| u128::from(job.blocked)).sum::<u128>();

        let as_scheduled = |(&job, (_, measured)): (&Job, &(&Task, &Measured))| {
            if limits.runs_to_end { Job { run: measured.wall, ..job.holding_cpu() } } else { job }
        };
        let (scheduled, machine) =
            (Vec::from_iter(jobs.iter().zip(&ended).map(as_scheduled)), experiment.setup.machine);
        let emulate = |fitted: &FittedPolicy| {
            let replay = if limits.runs_to_end { FittedPolicy::replay_to_end } else { FittedPolicy::replay };
            replay(fitted, &scheduled, machine, Keep::Turnarounds).map(|outcome| Summary::of(&outcome))
        };
        let (emulated, emulated_fcfs) = (emulate(fitted)?, emulate(&catalog::cpu::parse("fcfs")?.fit_to(experiment)?)?);
        let (summary, least_makespan) = (Summary::of(&outcome), least_makespan(&scheduled, machine.cpus));
        Ok(Some(Self { jobs, outcome, summary, emulated, emulated_fcfs, least_makespan }))
    }
}
