//! Replays that begin each day from the state that the log records, so that no error is older than a day.

use rayon::prelude::*;
use turnaround_core::admission::slurm::Usage;
use turnaround_core::admission::slurm::resources::NodeSet;
use turnaround_core::engine::slurm::SlurmEmulator;
use turnaround_core::time::{DAY, NEVER, Nanos};

use super::site::Model;
use super::submissions::Submitted;

const MOST_JOBS: usize = 150_000;

/// The cluster at one moment, as the log has it.
pub struct RecordedState {
    pub now: Nanos,
    pub usage: Usage,
    /// Indices of the jobs that run or wait, and of the next job to come.
    present: Vec<usize>,
    pub next: usize,
}

/// The state at each of the rising `times`. A job that ran, though the log does not say when, is left out.
pub fn states<'a>(
    model: &'a Model,
    jobs: &'a [Submitted],
    times: impl IntoIterator<Item = Nanos> + 'a,
) -> impl Iterator<Item = RecordedState> + 'a {
    let (rules, mut present, mut next) = (&model.rules, Vec::new(), 0);
    let mut usage = Usage::new(&rules.site.accounts, &rules.site.priority);
    let ran = jobs.iter().enumerate().filter_map(|(index, job)| Some((index, job.recorded_start?, job.run)));
    let mut changes = Vec::from_iter(
        ran.flat_map(|(index, start, run)| [(start, false, index), (start.saturating_add(run), true, index)]),
    );
    changes.sort_unstable();
    let mut changes = changes.into_iter().peekable();
    times.into_iter().map(move |now| {
        while let Some((time, ends, index)) = changes.next_if(|change| change.0 < now) {
            if let Ok(class) = &rules.classes[jobs[index].request] {
                usage.change(rules.lanes[class.lane].association, rules.billing(class, class.holds), !ends, time);
            }
        }
        let came = jobs[next..].partition_point(|job| job.eligible < now);
        present.extend(next..next + came);
        next += came;
        present.retain(|&index| match (&jobs[index], jobs[index].recorded_start) {
            (job, Some(start)) => start.saturating_add(job.run) > now,
            (job, None) => (now..NEVER).contains(&job.cancelled),
        });
        RecordedState { now, usage: usage.so_far(now), present: present.clone(), next }
    })
}

/// A job's index, its start, and its nodes if those are known.
type RunningJob = (usize, Nanos, Option<NodeSet>);

impl RecordedState {
    /// The log does not say how a job's CPUs were spread, so the running jobs that had the fewest nodes come first.
    pub fn running_and_waiting(&self, model: &Model, jobs: &[Submitted]) -> (Vec<RunningJob>, Vec<usize>) {
        let (mut running, mut waiting) = (Vec::new(), Vec::new());
        for &index in self.present.iter().filter(|&&index| jobs[index].under(model).is_ok()) {
            match jobs[index].recorded_start.filter(|&start| start < self.now) {
                Some(start) => {
                    let nodes = jobs[index].detail.and_then(|detail| model.nodes.named(&detail.nodes).ok());
                    running.push((index, start, nodes.filter(|nodes| !nodes.is_clear())));
                }
                None => waiting.push(index),
            }
        }
        running.sort_by_cached_key(|(.., nodes)| nodes.as_ref().map_or(usize::MAX, |nodes| nodes.count_ones(..)));
        (running, waiting)
    }

    /// An emulator with the running jobs. Also their indices, and then those of the waiting jobs.
    pub fn resume<'a>(&self, model: &'a Model, jobs: &[Submitted]) -> (SlurmEmulator<'a>, [Vec<usize>; 2]) {
        let mut emulator = SlurmEmulator::at(self.now, &model.rules, &model.outages, self.usage.clone());
        let (running, waiting) = self.running_and_waiting(model, jobs);
        for (index, start, nodes) in &running {
            jobs[*index].under(model).iter().for_each(|job| emulator.resume(job, *start, nodes.as_ref()));
        }
        (emulator, [running.into_iter().map(|(index, ..)| index).collect(), waiting])
    }
}

/// For each scored job with a recorded start: its recorded wait, and its wait in the replay of the day on which it
/// really started. A replay ends one day after its own. Of a long log, only evenly spaced days are taken.
pub fn daily_waits(model: &Model, jobs: &[Submitted]) -> Vec<[Nanos; 2]> {
    let mut days = Vec::from_iter(jobs.iter().filter_map(|job| Some(job.scored.and(job.recorded_start)? / DAY * DAY)));
    days.sort_unstable();
    let counts = Vec::from_iter(days.chunk_by(PartialEq::eq).map(<[_]>::len));
    days.dedup();
    let replay = |(state, count): (RecordedState, usize)| {
        let end = state.now.saturating_add(2 * DAY);
        let (mut emulator, [running, waiting]) = state.resume(model, jobs);
        let to_come = (state.next..jobs.len()).take_while(|&index| jobs[index].eligible < end);
        let queued =
            waiting.into_iter().chain(to_come).filter_map(|index| Some((&jobs[index], jobs[index].under(model).ok()?)));
        let queued = Vec::from_iter(queued);
        let is_of_day =
            |job: &Submitted| job.scored.and(job.recorded_start).is_some_and(|start| start / DAY * DAY == state.now);
        let of_day = Vec::from_iter((running.len()..).zip(&queued).filter(|(_, (job, _))| is_of_day(job)).take(count));
        let mut started = 0;
        emulator.run(queued.iter().map(|&(_, job)| job), |emulator, now| {
            let has_started =
                |(place, _): &&(usize, _)| emulator.starts.get(*place).is_some_and(|&start| start != NEVER);
            started += of_day[started..].iter().take_while(has_started).count();
            started == of_day.len() || now >= end
        });
        let waits = of_day.iter().map(|&(place, (job, _))| {
            [job.recorded_start, emulator.starts.get(place).copied()]
                .map(|start| start.unwrap_or(end).min(end) - job.eligible)
        });
        Vec::from_iter(waits)
    };
    let step = counts.iter().sum::<usize>().div_ceil(MOST_JOBS).max(1);
    Vec::from_iter(states(model, jobs, days.into_iter().step_by(step)).zip(counts.into_iter().step_by(step)))
        .into_par_iter()
        .flat_map_iter(replay)
        .collect()
}
