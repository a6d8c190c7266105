//! The figures of a batch schedule.

use turnaround_core::engine::{Job, Outcome, batch};
use turnaround_core::metrics::Summary;
use turnaround_core::time::{Nanos, seconds};

use super::experiment::{BatchExperiment, bounded_slowdown};

/// Field names are the keys of `--json`.
#[derive(serde::Serialize)]
pub struct Figures {
    #[serde(flatten)]
    pub summary: Summary,
    pub mean_bounded_slowdown: f64,
    pub max_wait_s: f64,
    /// Of the jobs that waited no longer than their request or, without one, their run time.
    pub on_time_share: f64,
    /// From the first scored arrival to the last scored finish, with what earlier jobs held then.
    pub utilisation: f64,
    pub classes: Vec<ClassFigures>,
}

#[derive(serde::Serialize)]
pub struct ClassFigures {
    pub class: String,
    pub jobs: usize,
    pub on_time_share: f64,
}

/// `chosen` are indices into the scored jobs, and go with `starts`. A `capacity` replaces the cluster's.
pub fn outcome_and_figures(
    experiment: &BatchExperiment,
    chosen: &[usize],
    starts: &[Nanos],
    inherited_work: f64,
    capacity: Option<u64>,
) -> (Outcome, Figures) {
    let jobs: Vec<Job> = chosen.iter().map(|&index| experiment.scored.jobs[index]).collect();
    let outcome =
        batch::outcome(&jobs, jobs.iter().zip(starts).map(|(job, &start)| [start, start.saturating_add(job.run)]));
    let mut classes = std::collections::BTreeMap::<&str, [usize; 2]>::new();
    for ((job, &index), &wait) in jobs.iter().zip(chosen).zip(&outcome.responses) {
        let request = &experiment.scored.requests[index];
        let estimate = experiment.cluster.requested(job).unwrap_or(job.run);
        let class = match (request.need.amount > experiment.scale.large, estimate > experiment.scale.long) {
            _ if experiment.cluster.synthetic.is_some() => &experiment.cluster.trace.declared_by(job).program,
            (false, false) => "small, short",
            (false, true) => "small, long",
            (true, false) => "large, short",
            (true, true) => "large, long",
        };
        let [all, on_time] = classes.entry(class).or_default();
        (*all, *on_time) = (*all + 1, *on_time + usize::from(wait <= estimate));
    }
    let slowdowns = jobs.iter().zip(&outcome.responses).map(|(job, &wait)| bounded_slowdown(wait, job.run));
    let class = |(class, [jobs, on_time]): (&str, [usize; 2])| ClassFigures {
        class: class.to_owned(),
        jobs,
        on_time_share: on_time as f64 / jobs as f64,
    };
    let figures = Figures {
        summary: Summary::of(&outcome),
        mean_bounded_slowdown: slowdowns.sum::<f64>() / jobs.len() as f64,
        max_wait_s: seconds(outcome.responses.iter().copied().max().unwrap_or(0)),
        on_time_share: classes.values().map(|counts| counts[1]).sum::<usize>() as f64 / jobs.len() as f64,
        utilisation: (experiment.cluster.work(&jobs) + inherited_work)
            / capacity.unwrap_or(experiment.cluster.capacity.amount) as f64
            / outcome.makespan as f64,
        classes: classes.into_iter().map(class).collect(),
    };
    (outcome, figures)
}

/// Only where arrivals stand as they were, and most jobs have a recorded wait.
pub fn recorded(experiment: &BatchExperiment) -> Option<Figures> {
    let (cluster, jobs) = (experiment.cluster, &experiment.scored.jobs);
    let start = |job: &Job| Some(job.arrival.saturating_add(cluster.trace.recorded_wait(job)?));
    let (chosen, starts): (Vec<usize>, Vec<Nanos>) =
        jobs.iter().enumerate().filter_map(|(index, job)| Some((index, start(job)?))).unzip();
    if !experiment.is_as_recorded() || 2 * chosen.len() <= jobs.len() {
        return None;
    }
    let end = chosen.iter().zip(&starts).map(|(&index, start)| start.saturating_add(jobs[index].run)).max()?;
    let earlier = experiment.inherited().map_or(&[][..], |_| &experiment.base.split.training);
    let earlier = earlier.iter().filter_map(|job| Some((job, start(job)?)));
    let inherited_work = cluster.work_within(earlier, jobs[chosen[0]].arrival..end);
    Some(outcome_and_figures(experiment, &chosen, &starts, inherited_work, None).1)
}
