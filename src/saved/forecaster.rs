//! A saved forecaster: a model's file, whose description also lists the unfinished jobs.

use std::fs::File;
use std::path::Path;

use serde::{Deserialize, Serialize};
use turnaround_core::error::{Context, Result};
use turnaround_core::forecast::Model;
use turnaround_core::forecast::memory::LEVELS;
use turnaround_core::job::{Declared, Sections};
use turnaround_core::time::Nanos;

use super::container::{Container, damaged};
use super::model;
use crate::files::write_atomically;

const KEY: &str = "unfinished_jobs";

pub struct UnfinishedJob {
    pub name: String,
    pub declared: Declared,
    pub submitted: Nanos,
    pub log_gaps: [f32; LEVELS],
}

/// Its fields are the file's keys.
#[derive(Serialize, Deserialize)]
struct Row {
    job: String,
    submitted_ns: Nanos,
    /// JSON has no NaN.
    log_gaps: [Option<f32>; LEVELS],
    user: String,
    program: String,
    input_type: String,
    input_size: Option<f64>,
    requested_ns: Option<Nanos>,
    width: Option<u32>,
    /// In the order of [`Sections::NAMES`].
    sections: [u64; 5],
    features: Box<[String]>,
}

impl From<UnfinishedJob> for Row {
    fn from(job: UnfinishedJob) -> Self {
        let Declared { user, program, input_type, input_size, requested, width, sections, features, .. } = job.declared;
        Self {
            job: job.name,
            submitted_ns: job.submitted,
            log_gaps: job.log_gaps.map(|gap| (!gap.is_nan()).then_some(gap)),
            user,
            program,
            input_type,
            input_size,
            requested_ns: requested,
            width,
            sections: sections.sizes(),
            features,
        }
    }
}

impl From<Row> for UnfinishedJob {
    fn from(row: Row) -> Self {
        let Row { user, program, input_type, input_size, requested_ns: requested, width, features, .. } = row;
        let [text, data, rodata, bss, size] = row.sections;
        let sections = Sections { text, data, rodata, bss, size };
        let declared = Declared {
            user,
            program,
            input_type,
            input_size,
            requested,
            width,
            sections,
            features,
            ..Declared::default()
        };
        let log_gaps = row.log_gaps.map(|gap| gap.unwrap_or(f32::NAN));
        Self { name: row.job, declared, submitted: row.submitted_ns, log_gaps }
    }
}

/// The model's memory must not count `jobs` as pending, so that the file is also a plain model.
pub fn save(model: &Model, jobs: Vec<UnfinishedJob>, path: &Path) -> Result<()> {
    write_atomically(path, |out| {
        let mut file = model::to_container(model)?;
        file.description[KEY] = serde_json::to_value(Vec::from_iter(jobs.into_iter().map(Row::from)))?;
        out.write_all(&file.to_bytes()?)
    })
}

/// A plain model has no unfinished jobs.
pub fn load(path: &Path) -> Result<(Model, Vec<UnfinishedJob>)> {
    let file = Container::read(File::open(path).at(path.display())?).at(path.display())?;
    let rows = Option::<Vec<Row>>::deserialize(&file.description[KEY]).map_err(damaged).at(path.display())?;
    let jobs = rows.into_iter().flatten().map(UnfinishedJob::from).collect();
    Ok((model::from_container(file).at(path.display())?, jobs))
}
