//! A forecast of the time until the last job ends.

use turnaround_core::time::Nanos;

use super::runner::Progress;

/// The forecasts are corrected by the jobs that have ended, as if this share of all the work had been forecast right.
const PRIOR_SHARE: f64 = 0.05;

pub struct TimeLeft {
    cpus: usize,
    /// Of each job: its arrival, and its wall time as forecast. `None` once it has ended.
    jobs: Vec<Option<(Nanos, Option<Nanos>)>>,
    ended: usize,
    /// Of the jobs that have ended.
    total_wall: f64,
    /// Of those of them that had a forecast, and of the prior: their wall time, and that which was forecast.
    measured_and_forecast: (f64, f64),
}

impl TimeLeft {
    pub fn new(cpus: usize, arrivals_and_forecasts: impl Iterator<Item = (Nanos, Option<Nanos>)>) -> Self {
        let jobs = Vec::from_iter(arrivals_and_forecasts.map(Some));
        let prior =
            1.0 + PRIOR_SHARE * jobs.iter().flatten().filter_map(|job| job.1).map(|wall| wall as f64).sum::<f64>();
        Self { cpus, jobs, ended: 0, total_wall: 0.0, measured_and_forecast: (prior, prior) }
    }

    pub fn ended(&mut self, task: usize, wall: Nanos) {
        (self.ended, self.total_wall) = (self.ended + 1, self.total_wall + wall as f64);
        if let Some((_, Some(forecast))) = self.jobs[task].take() {
            self.measured_and_forecast.0 += wall as f64;
            self.measured_and_forecast.1 += forecast as f64;
        }
    }

    /// The longest job, or all the work shared out. `None` while there is nothing to go by. `started` is in order.
    pub fn at(&self, now: Nanos, started: &[Progress]) -> Option<Nanos> {
        let correction = self.measured_and_forecast.0 / self.measured_and_forecast.1;
        // The short jobs end first, so the time of those that go on counts too.
        let so_far = self.total_wall + started.iter().map(|job| job.wall as f64).sum::<f64>();
        let usual = (self.ended > 0).then(|| so_far / self.ended as f64);
        let (mut work, mut longest, mut progress) = (0.0, 0f64, started.iter().peekable());
        for (task, job) in self.jobs.iter().enumerate() {
            let wall = progress.next_if(|job| job.task == task).map_or(0.0, |job| job.wall as f64);
            let Some((arrival, forecast)) = *job else { continue };
            let expected = forecast.map(|forecast| correction * forecast as f64).or(usual)?;
            // The further a job has outlived its forecast, the longer it is likely to go on.
            let left = (expected - wall).abs();
            (work, longest) = (work + left, longest.max(arrival.saturating_sub(now) as f64 + left));
        }
        let side_by_side = started.iter().filter(|job| !job.is_stopped).count().max(self.cpus);
        Some(longest.max(work / side_by_side as f64) as Nanos)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_the_longest_job_or_the_work_shared_out_and_follows_a_slower_machine() {
        let running = |task, wall| [Progress { task, wall, is_stopped: false }];
        let of = |forecasts: &[Nanos]| TimeLeft::new(2, forecasts.iter().map(|&wall| (0, Some(wall))));
        assert_eq!(of(&[1000, 100, 100]).at(300, &running(0, 300)), Some(700));
        let mut even = of(&[1000; 20]);
        assert_eq!(even.at(0, &[]), Some(10_000));
        (0..9).for_each(|task| even.ended(task, 2000));
        // (1000 + 18,000) ÷ (1000 + 9000) times the eleven that are left.
        assert!(even.at(9000, &[]).unwrap().abs_diff(10_450) < 5);

        let mut unknown = TimeLeft::new(1, [(0, None); 3].into_iter());
        assert_eq!(unknown.at(50, &running(0, 50)), None);
        unknown.ended(0, 100);
        assert_eq!(unknown.at(100, &[]), Some(200));
    }
}
