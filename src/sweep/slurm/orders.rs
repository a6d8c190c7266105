//! What the tasks of a job array are told to do, and how one does it.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;
use serde::{Deserialize, Serialize};
use turnaround_core::error::{Context, Result, fail};

use crate::files::write_text;
use crate::sweep::plan::{CODE_DIGEST, Input};
use crate::sweep::store::Store;
use crate::sweep::work::{self, Unit};

const FILE_NAME: &str = "orders.json";

#[derive(Serialize, Deserialize)]
struct Orders {
    /// Of the program that keyed the cells. A task may start long after, when that has been upgraded.
    #[serde(default)]
    code_digest: String,
    inputs: Vec<Input>,
    #[serde(default)]
    units: Vec<Unit>,
}

pub fn write(units: &[Unit], inputs: &[Input], store: &Store) -> Result<()> {
    let orders = Orders { code_digest: CODE_DIGEST.to_owned(), inputs: inputs.to_vec(), units: units.to_vec() };
    let path = store.slurm_folder().join(FILE_NAME);
    write_text(&path, &serde_json::to_string(&orders).at(path.display())?)
}

/// The script of an array that shares the orders out among this many tasks.
pub fn write_script(tasks: usize, store: &Store) -> Result<PathBuf> {
    let [orders, script] = [FILE_NAME, "task.sh"].map(|name| store.slurm_folder().join(name));
    let program = std::env::current_exe().at("cannot find this program")?;
    let words = [&program, Path::new("sweep"), &orders, Path::new("-o"), &store.folder].map(Path::to_string_lossy);
    let command = shlex::try_join(words.iter().map(AsRef::as_ref)).at(script.display())?;
    let flags = format!(r#"--task "$SLURM_ARRAY_TASK_ID" --tasks {tasks} --threads "${{SLURM_CPUS_PER_TASK:-1}}""#);
    write_text(&script, &format!("#!/bin/sh\nexec {command} {flags}\n"))?;
    Ok(script)
}

/// What one task of an array does.
pub fn run_task(path: &Path, task: usize, tasks: NonZeroUsize, store: &Store) -> Result<()> {
    let Orders { code_digest, inputs, units } =
        serde_json::from_slice(&std::fs::read(path).at(path.display())?).at(path.display())?;
    if code_digest != CODE_DIGEST {
        fail!("{}: another build of turnaround planned this task; start the sweep again", path.display());
    }
    if task >= tasks.get() {
        fail!("{}: there is no task {task}", path.display());
    }
    // Neighbours share a trace, which is then read once.
    let [first, end] = [task, task + 1].map(|task| task.saturating_mul(units.len()) / tasks);
    work::run(&units[first..end], &inputs, store, &ProgressBar::hidden())
}
