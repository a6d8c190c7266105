//! A student's finish times beside a schedule, and where the two part.

use turnaround_core::engine::{Keep, Machine, Ties};
use turnaround_core::error::Result;
use turnaround_core::time::Nanos;

use super::decisions::{Decision, decisions};
use super::job_rows::{JobRow, job_rows, unit};
use super::slices::{Slice, Window, for_each_slice};
use crate::protocol::cpu::scoring::{CpuReplay, CpuScorer};
use crate::protocol::experiment::Experiment;

pub struct Mark {
    pub row: JobRow,
    pub answer: Option<Nanos>,
    pub is_right: bool,
}

pub struct Marking {
    pub marks: Vec<Mark>,
    pub difference: Option<Difference>,
}

pub enum Difference {
    /// With the decision as the policy made it.
    At(Decision, Cause),
    /// Every answer is the job's turnaround.
    Turnarounds,
    /// This job is answered as ending before it can, even if it never waits.
    TooSoon(usize),
    /// This job is answered as ending after all the work is done.
    TooLate(usize),
}

pub enum Cause {
    /// Under that rule this job runs, and this many answers are right.
    OtherTies { ties: Ties, job: usize, right: usize },
    /// This job was as good by the policy's figure.
    Equal(usize),
    /// This job joined the queue at the same instant.
    JoinedTogether(usize),
    /// No tie explains it. For this job to end as answered, the schedule must differ here at the latest.
    Unknown(usize),
}

fn marks(rows: Vec<JobRow>, answers: &[Option<Nanos>], unit: Nanos) -> Vec<Mark> {
    // Times are printed with three decimals.
    let is_right = |row: &JobRow, answer: Nanos| answer.abs_diff(row.finish) <= unit / 2000;
    let mark = |(row, &answer): (JobRow, &Option<Nanos>)| Mark {
        is_right: answer.is_some_and(|answer| is_right(&row, answer)),
        row,
        answer,
    };
    rows.into_iter().zip(answers).map(mark).collect()
}

pub fn right(marks: &[Mark]) -> usize {
    marks.iter().filter(|mark| mark.is_right).count()
}

/// The outcome must have kept its responses.
pub fn mark(replay: &CpuReplay, experiment: &Experiment, answers: &[Option<Nanos>]) -> Result<Marking> {
    let (fitted, machine, unit) = (&replay.detail, experiment.setup.machine, unit(experiment).1);
    let own = marks(job_rows(&replay.outcome, experiment), answers, unit);
    let wrong =
        Vec::from_iter((0..own.len()).filter_map(|job| Some((job, own[job].answer.filter(|_| !own[job].is_right)?))));
    if wrong.is_empty() {
        return Ok(Marking { marks: own, difference: None });
    }
    if let Some(difference) = without_schedule(&own, &wrong, experiment) {
        return Ok(Marking { marks: own, difference: Some(difference) });
    }
    let made = decisions(fitted, experiment, machine, Window::ALL)?.all;
    let mut slices = Vec::new();
    for_each_slice(fitted, experiment, |slice| slices.push(slice))?;
    let latest =
        |&(job, answer): &(usize, Nanos)| Some((last_chance(&made, &slices, job, answer, own[job].row.finish)?, job));
    let Some((last, culprit)) = wrong.iter().filter_map(latest).min() else {
        return Ok(Marking { marks: own, difference: None });
    };

    let other = CpuScorer::in_detail(experiment, Keep::Responses).under_other_ties(fitted)?;
    let (ties, right_then) = (machine.ties.other(), right(&marks(job_rows(&other, experiment), answers, unit)));
    let made_then = decisions(fitted, experiment, Machine { ties, ..machine }, Window::ALL)?.all;
    let by_rule =
        made.iter().zip(&made_then).find(|(ours, theirs)| ours.job != theirs.job).filter(|_| right_then > right(&own));
    let by_rule = by_rule.map(|(ours, theirs)| (ours, Cause::OtherTies { ties, job: theirs.job, right: right_then }));

    // A tie taken the other way makes the rival end sooner, and the chosen job later.
    let is_sooner = |job: usize| wrong.iter().any(|&(other, answer)| other == job && answer < own[job].row.finish);
    let is_later = |job: usize| wrong.iter().any(|&(other, answer)| other == job && answer > own[job].row.finish);
    let by_tie = made[..=last].iter().filter(|decision| is_later(decision.job)).find_map(|decision| {
        let equal = decision.equals().find(|&rival| is_sooner(rival)).map(Cause::Equal);
        Some((
            decision,
            equal.or(decision
                .joined_with(&made)
                .into_iter()
                .find(|&rival| is_sooner(rival))
                .map(Cause::JoinedTogether))?,
        ))
    });
    let (decision, cause) = by_rule.or(by_tie).unwrap_or((&made[last], Cause::Unknown(culprit)));
    Ok(Marking { marks: own, difference: Some(Difference::At(decision.clone(), cause)) })
}

/// A mistake that no decision can explain.
fn without_schedule(marks: &[Mark], wrong: &[(usize, Nanos)], experiment: &Experiment) -> Option<Difference> {
    if marks.iter().all(|mark| mark.answer.is_none_or(|answer| answer == mark.row.turnaround)) {
        return Some(Difference::Turnarounds);
    }
    // On one CPU, without I/O or switch cost, the last job ends at the same time under every policy.
    let end = marks.iter().map(|mark| mark.row.finish).max().filter(|_| experiment.srpt_is_optimal());
    let impossible = |&(job, answer): &(usize, Nanos)| match answer {
        _ if answer < marks[job].row.arrival + experiment.scored.jobs[job].service() => Some(Difference::TooSoon(job)),
        _ => (answer > end?).then_some(Difference::TooLate(job)),
    };
    wrong.iter().find_map(impossible)
}

/// The last decision at which a schedule can leave ours, and still have `job` end at `answer`.
fn last_chance(made: &[Decision], slices: &[Slice], job: usize, answer: Nanos, finish: Nanos) -> Option<usize> {
    if answer > finish {
        return made.iter().rposition(|decision| decision.job == job);
    }
    let own = || slices.iter().filter(|slice| slice.job == job);
    let left_at = |time: Nanos| own().map(|slice| slice.to.saturating_sub(slice.from.max(time))).sum::<Nanos>();
    let is_passed_over = |decision: &Decision| decision.job != job && decision.ready.iter().any(|ready| ready.0 == job);
    let is_in_time = |decision: &Decision| decision.time.saturating_add(left_at(decision.time)) <= answer;
    let passed_over = made.iter().rposition(|decision| is_passed_over(decision) && is_in_time(decision));
    passed_over.or_else(|| made.iter().rposition(is_in_time))
}
