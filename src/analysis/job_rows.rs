//! Each job's times in a schedule, as a textbook lists them.

use turnaround_core::engine::Outcome;
use turnaround_core::time::{MICROSECOND, MILLISECOND, MINUTE, Nanos, SECOND, UNITS};

use super::slices;
use crate::protocol::experiment::Experiment;

/// Instants are on the clock that is shown.
pub struct JobRow {
    pub name: String,
    pub arrival: Nanos,
    pub run: Nanos,
    pub finish: Nanos,
    pub turnaround: Nanos,
    pub wait: Nanos,
    pub response: Nanos,
}

/// The unit that a small table was typed in, or else one that suits the jobs.
pub fn unit(experiment: &Experiment) -> (&'static str, Nanos) {
    let typed = UNITS.into_iter().find(|unit| experiment.is_small() && Some(unit.1) == experiment.trace.run_unit);
    let in_whole_seconds =
        experiment.scored.jobs.iter().all(|job| job.run.is_multiple_of(SECOND) && job.arrival.is_multiple_of(SECOND));
    match experiment.mean_run as Nanos {
        _ if experiment.trace.is_exercise() => ("the table's units", MILLISECOND),
        _ if let Some(typed) = typed => typed,
        mean if in_whole_seconds || mean >= MINUTE => ("s", SECOND),
        mean if mean < MILLISECOND / 10 => ("us", MICROSECOND),
        _ => ("ms", MILLISECOND),
    }
}

/// The outcome must have kept its responses. Sets follow one another, as in the charts.
pub fn job_rows(outcome: &Outcome, experiment: &Experiment) -> Vec<JobRow> {
    let (origin, mut rows) = (slices::origin(experiment), Vec::<JobRow>::new());
    let mut set_start = 0;
    for set in experiment.scored.sets() {
        for job in set.all {
            let index = rows.len();
            let (arrival, turnaround) = (outcome.arrival(index, job) - origin + set_start, outcome.turnarounds[index]);
            rows.push(JobRow {
                name: experiment.trace.name_of(job).into_owned(),
                arrival,
                run: job.run,
                finish: arrival.saturating_add(turnaround),
                turnaround,
                wait: outcome.wait(index, job),
                response: outcome.responses[index],
            });
        }
        set_start = rows[rows.len() - set.all.len()..].iter().map(|row| row.finish).max().unwrap_or(set_start);
    }
    rows
}
