//! What has become of the jobs that were submitted just before and after a job.
//!
//! On a busy machine a long job waits while its user goes on to other work, so the latest run times say little of it.
//! Its neighbours say more, even those that have only run for a while without ending.

use std::hint::select_unpredictable;

use super::distribution::log_seconds;
use super::memory::{EncodedJob, KIND, USER};
use crate::time::Nanos;

/// The histories in which a job has neighbours.
const AMONG: [usize; 2] = [USER, KIND];
/// How many jobs on each side are neighbours.
const REACH: usize = 4;
const OF_LEVEL: usize = 7;
pub const OF_NEIGHBOURS: usize = AMONG.len() * OF_LEVEL;

/// Log times, of which at most one is not NaN.
#[derive(Debug, Clone, Copy)]
struct Progress {
    run: f32,
    service: f32,
}

const NOT_STARTED: Progress = Progress { run: f32::NAN, service: f32::NAN };

/// For each user and each kind, its jobs in the order of submission.
#[derive(Default)]
pub struct Submissions(Vec<Vec<Progress>>);

/// Where a job is in [`Submissions`].
#[derive(Debug, Clone, Copy)]
pub struct Position([(u32, u32); AMONG.len()]);

/// Times are log times, and what is unknown is NaN.
#[derive(Debug, Clone, Copy)]
pub struct Neighbours {
    pub features: [f32; OF_NEIGHBOURS],
    /// The run time of the nearest that has finished.
    pub nearest_run: f32,
    /// The longest service of one that has not.
    pub longest_service: f32,
}

impl Neighbours {
    /// For a scheduler that does not tell how far jobs have come.
    pub const UNKNOWN: Self = Self { features: [f32::NAN; _], nearest_run: f32::NAN, longest_service: f32::NAN };

    pub fn are_known(&self) -> bool {
        !self.features[0].is_nan()
    }
}

impl Submissions {
    pub fn submit(&mut self, job: &EncodedJob) -> Position {
        Position(AMONG.map(|level| {
            let place = job.histories[level];
            if self.0.len() <= place as usize {
                self.0.resize_with(place as usize + 1, Vec::new);
            }
            let jobs = &mut self.0[place as usize];
            jobs.push(NOT_STARTED);
            (place, jobs.len() as u32 - 1)
        }))
    }

    pub fn record(&mut self, position: Position, service: Nanos, has_finished: bool) {
        let progress = match has_finished {
            true => Progress { run: log_seconds(service), ..NOT_STARTED },
            false => Progress { service: log_seconds(service), ..NOT_STARTED },
        };
        position.0.into_iter().for_each(|(place, index)| self.0[place as usize][index as usize] = progress);
    }

    /// Where a job has neighbours both of its user and of its kind, the latter give the times.
    #[inline(always)]
    pub fn around(&self, position: Position) -> Neighbours {
        let mut all = Neighbours::UNKNOWN;
        for ((place, own), features) in position.0.into_iter().zip(all.features.as_chunks_mut::<OF_LEVEL>().0) {
            let (jobs, own) = (&self.0[place as usize], own as usize);
            let (mut finished, mut started) = (Summary::EMPTY, Summary::EMPTY);
            for distance in (1..=REACH).rev() {
                for neighbour in [own + distance, own.wrapping_sub(distance)] {
                    let progress = jobs.get(neighbour).unwrap_or(&NOT_STARTED);
                    finished.add(progress.run);
                    started.add(progress.service);
                }
            }
            *features = [
                finished.count,
                finished.sum / finished.count,
                finished.most,
                finished.last,
                started.count,
                started.sum / started.count,
                started.most,
            ];
            if finished.count > 0.0 {
                all.nearest_run = finished.last;
            }
            if started.count > 0.0 {
                all.longest_service = started.most;
            }
        }
        all
    }
}

struct Summary {
    count: f32,
    sum: f32,
    most: f32,
    last: f32,
}

impl Summary {
    const EMPTY: Self = Self { count: 0.0, sum: 0.0, most: f32::NAN, last: f32::NAN };

    /// NaN is left out, without a branch that could not be foreseen.
    #[inline(always)]
    fn add(&mut self, log_time: f32) {
        let is_known = !log_time.is_nan();
        self.count += select_unpredictable(is_known, 1.0, 0.0);
        self.sum += select_unpredictable(is_known, log_time, 0.0);
        self.most = self.most.max(log_time);
        self.last = select_unpredictable(is_known, log_time, self.last);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::forecast::memory::{FeatureConfig, Memory};
    use crate::job::Declared;
    use crate::time::SECOND;

    #[test]
    fn a_job_hears_of_four_jobs_on_each_side_and_not_of_itself() {
        let config = FeatureConfig { timed: true, omitted: Default::default(), extras: Vec::new(), bins: None };
        let (job, mut submissions) = (Memory::default().encode(&Declared::default(), &config), Submissions::default());
        let positions = [(); 12].map(|()| submissions.submit(&job));
        for (index, seconds, has_finished) in
            [(0, 900, true), (1, 100, true), (5, 700, false), (6, 4, true), (9, 30, false)]
        {
            submissions.record(positions[index], seconds * SECOND, has_finished);
        }
        let Neighbours { features, nearest_run, longest_service } = submissions.around(positions[5]);
        assert_eq!([nearest_run, longest_service].map(|time| time.exp().round()), [4.0, 30.0]);
        assert_eq!(
            [features[0], features[1].exp().round(), features[2].exp().round(), features[4]],
            [2.0, 20.0, 100.0, 1.0]
        );
    }
}
