//! Offered load: total run time ÷ (last arrival − first) ÷ CPUs.

use rand::{RngExt, SeedableRng};
use rand_distr::Exp1;
use turnaround_core::engine::Job;
use turnaround_core::error::{Result, fail};
use turnaround_core::random::Random;
use turnaround_core::time::{NEVER, Nanos};

pub const STREAM_JOBS: usize = 20_000;

fn total_run(jobs: &[Job]) -> f64 {
    jobs.iter().map(|job| u128::from(job.run)).sum::<u128>() as f64
}

pub fn mean_run(jobs: &[Job]) -> f64 {
    total_run(jobs) / jobs.len() as f64
}

pub fn mean_io(jobs: &[Job]) -> f64 {
    jobs.iter().map(|job| job.io_time() as f64).sum::<f64>() / jobs.len() as f64
}

/// `None` when all jobs arrive together.
pub fn offered_load(jobs: &[Job], cpus: usize) -> Option<f64> {
    let span = jobs.last()?.arrival - jobs.first()?.arrival;
    (span > 0).then(|| total_run(jobs) / span as f64 / cpus as f64)
}

/// Stretches the arrivals about the first until they offer `load`. Jobs that all arrive together stay so.
pub fn stretch(jobs: &mut [Job], load: f64, cpus: usize) -> Result<()> {
    let Some(offered) = offered_load(jobs, cpus) else { return Ok(()) };
    let first = jobs[0].arrival;
    for job in jobs {
        job.arrival = first.saturating_add(((job.arrival - first) as f64 * (offered / load)).round() as Nanos);
        if job.arrival == NEVER {
            fail!("at load {load} the arrivals span more than 584 years, the limit of the clock; raise --load");
        }
    }
    Ok(())
}

/// Draws from `pool`, with replacement, at exactly `load`.
pub fn poisson_stream(pool: &[Job], load: f64, cpus: usize, seed: u64) -> Result<Vec<Job>> {
    let mut random = Random::seed_from_u64(seed);
    let mut clock = 0.0;
    let draw = |_| {
        let job = Job { arrival: (clock * 1e9) as Nanos, ..pool[random.random_range(0..pool.len())] };
        clock += random.sample::<f64, _>(Exp1);
        job
    };
    let mut jobs: Vec<Job> = (0..STREAM_JOBS).map(draw).collect();
    stretch(&mut jobs, load, cpus)?;
    Ok(jobs)
}
