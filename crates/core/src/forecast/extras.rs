//! The columns that a user hands the network with `--feature`.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::job::{Declared, MOST_FEATURES};

pub const EXTRA_INPUTS: usize = 2 * MOST_FEATURES;
/// A column of numbers with more values than this is a measure, and would split the histories too finely.
const MOST_CATEGORIES: usize = 32;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Extra {
    pub name: String,
    /// Whether jobs that differ in it are of different kinds.
    pub is_category: bool,
}

fn number(value: &str) -> Option<f64> {
    value.replace(',', ".").parse().ok().filter(|number: &f64| number.is_finite())
}

fn value(job: &Declared, index: usize) -> &str {
    job.features.get(index).map_or("", String::as_str)
}

impl Extra {
    pub fn fit<'a>(names: &[String], jobs: impl Iterator<Item = &'a Declared> + Clone) -> Vec<Self> {
        let extra = |(index, name): (usize, &String)| {
            let values =
                BTreeSet::from_iter(jobs.clone().map(|job| value(job, index)).filter(|value| !value.is_empty()));
            let (count, is_text) =
                (values.len(), 2 * values.iter().filter_map(|value| number(value)).count() < values.len());
            // Text that hardly repeats, such as an identifier, has no history worth keeping.
            Self {
                name: name.clone(),
                is_category: count <= MOST_CATEGORIES || is_text && 4 * count <= jobs.clone().count(),
            }
        };
        names.iter().enumerate().map(extra).collect()
    }

    /// What sets the job's kind apart. `30` and `30.0` are the same.
    pub fn key(extras: &[Self], job: &Declared) -> String {
        let categories =
            extras.iter().enumerate().filter(|(_, extra)| extra.is_category).map(|(index, _)| value(job, index));
        categories
            .map(|value| format!("\0{}", number(value).map_or(value.to_owned(), |number| number.to_string())))
            .collect()
    }

    /// A number is its logarithm, and a text a point in the plane that its hash chooses.
    pub fn inputs(extras: &[Self], job: &Declared) -> [f32; EXTRA_INPUTS] {
        let mut inputs = [f32::NAN; EXTRA_INPUTS];
        for (index, pair) in inputs.as_chunks_mut().0.iter_mut().enumerate().take(extras.len()) {
            let (text, hash) = (value(job, index), xxh3_64(value(job, index).as_bytes()));
            *pair = match number(text) {
                Some(number) => [number.abs().ln_1p().copysign(number) as f32, 1.0],
                None if text.is_empty() => [f32::NAN, 0.0],
                None => [hash as u16, (hash >> 16) as u16].map(|part| f32::from(part) / 32768.0),
            };
        }
        inputs
    }
}
