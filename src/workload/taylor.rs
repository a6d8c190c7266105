//! Taylor's job queue and processor noise.

use rand::distr::weighted::WeightedIndex;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use turnaround_core::engine::Job;
use turnaround_core::error::{Context, Result};
use turnaround_core::job::Declared;
use turnaround_core::random::Random;
use turnaround_core::time::{HOUR, MINUTE};

use crate::trace::Trace;

/// Each range is inclusive, and drawn from uniformly.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Class {
    pub name: String,
    pub share: f64,
    pub storage: [u32; 2],
    pub minutes: [u32; 2],
    #[serde(default = "Class::usual_devices")]
    pub devices: [u32; 2],
}

impl Class {
    pub fn usual_devices() -> [u32; 2] {
        [0, 2]
    }

    pub fn six() -> Vec<Self> {
        let ranges = [[1, 100], [101, 200], [201, 350]]
            .into_iter()
            .flat_map(|storage| [[1, 15], [16, 60]].map(|minutes| (storage, minutes)));
        let class = |((storage, minutes), name): (_, char)| Self {
            name: name.into(),
            share: 1.0 / 6.0,
            storage,
            minutes,
            devices: Self::usual_devices(),
        };
        ranges.zip('A'..).map(class).collect()
    }
}

#[derive(Debug, Clone)]
pub struct JobQueue {
    pub hours: u32,
    pub jobs_per_hour: u32,
    /// The deviation of a run time, as a share of its estimate.
    pub noise: f64,
    pub classes: Vec<Class>,
}

impl JobQueue {
    /// A job's class is its program, and its estimate is its requested time. The devices go by row.
    pub fn draw(&self, seed: u64) -> Result<(Trace, Vec<u32>)> {
        let shares = WeightedIndex::new(self.classes.iter().map(|class| class.share)).at("the classes' shares")?;
        let (mut random, mut places) = (Random::seed_from_u64(seed), FxHashMap::default());
        let (mut trace, mut devices) =
            (Trace { source: "Taylor's job queue".to_owned(), ..Trace::default() }, Vec::new());
        for row in 0..self.hours * self.jobs_per_hour {
            let index = random.sample(&shares);
            let class = &self.classes[index];
            // A share of the range, so that other ranges change no other draw.
            let [storage, minutes, needed] = [class.storage, class.minutes, class.devices]
                .map(|[least, most]| least + (random.random::<f64>() * (f64::from(most - least) + 1.0)) as u32);
            let actual = f64::from(minutes) * (1.0 + self.noise * random.sample::<f64, _>(StandardNormal));
            let mut job = Job::plain(
                row,
                u64::from(row / self.jobs_per_hour) * HOUR,
                (actual.round() as u64).max(1).saturating_mul(MINUTE),
            );
            job.known.declared = *places.entry((index, storage, minutes)).or_insert_with(|| {
                let (storage, requested) = (Some(storage.into()), Some(u64::from(minutes) * MINUTE));
                trace.declared.push(Declared {
                    program: class.name.clone(),
                    storage,
                    requested,
                    ..Declared::default()
                });
                trace.declared.len() as u32 - 1
            });
            trace.jobs.push(job);
            devices.push(needed);
        }
        Ok((trace, devices))
    }
}
