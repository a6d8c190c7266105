//! What a real run measured, beside the same run times in the emulator.

use turnaround_core::engine::{Job, Keep, Outcome, batch};
use turnaround_core::error::Result;
use turnaround_core::metrics::Summary;
use turnaround_core::time::Nanos;

use super::runner::{Ending, Limits, Measured, RunRecord, Task};
use crate::catalog;
use crate::profile::Io;
use crate::protocol::cpu::fitted::FittedPolicy;
use crate::protocol::experiment::Experiment;

pub fn io(measured: &Measured) -> Option<Io> {
    Io::spread(measured.cpu, measured.blocked, measured.blocks)
}

pub struct Findings {
    /// As measured: with their arrivals, CPU times and I/O.
    pub jobs: Vec<Job>,
    pub measured: Vec<Measured>,
    pub outcome: Outcome,
    pub summary: Summary,
    pub emulated: Summary,
    pub emulated_fcfs: Summary,
    pub limits: Limits,
    pub held_back: usize,
    pub own_cpu: Nanos,
}

impl Findings {
    /// `None` if the run was cut short.
    pub fn of(
        record: RunRecord,
        tasks: &[Task],
        limits: Limits,
        fitted: &FittedPolicy,
        experiment: &Experiment,
    ) -> Result<Option<Self>> {
        let RunRecord { jobs, switches, held_back, own_cpu } = record;
        let Some(measured) = jobs.into_iter().collect::<Option<Vec<Measured>>>() else { return Ok(None) };
        let job = |(task, measured): (&Task, &Measured)| {
            let (io_every, io) = io(measured).map_or((0, 0), |io| (io.every, io.length));
            Job { arrival: task.arrival, run: measured.cpu, io_every, io, known: task.known }
        };
        let jobs: Vec<Job> = tasks.iter().zip(&measured).map(job).collect();
        let mut outcome =
            Outcome { switches, ..batch::outcome(&jobs, measured.iter().map(|job| [job.start, job.finish])) };
        outcome.total_service += measured.iter().map(|job| u128::from(job.blocked)).sum::<u128>();
        let emulate = |fitted: &FittedPolicy| {
            fitted.replay(&jobs, experiment.setup.machine, Keep::Turnarounds).map(|outcome| Summary::of(&outcome))
        };
        let (emulated, emulated_fcfs) = (emulate(fitted)?, emulate(&catalog::cpu::parse("fcfs")?.fit_to(experiment)?)?);
        let summary = Summary::of(&outcome);
        Ok(Some(Self { jobs, measured, outcome, summary, emulated, emulated_fcfs, limits, held_back, own_cpu }))
    }

    pub fn failures(&self) -> impl Iterator<Item = (usize, &Ending)> {
        self.measured.iter().map(|job| &job.ending).enumerate().filter(|(_, ending)| **ending != Ending::Exited(0))
    }
}
