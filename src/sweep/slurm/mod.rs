//! The same cells as job arrays on Slurm. The nodes must see this program, the traces and the sweep's folder.

mod orders;

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use indicatif::ProgressBar;
use turnaround_core::error::{Context, Result, fail};
use xxhash_rust::xxh3::xxh3_64;

use super::plan::{Cell, Input};
use super::store::Store;
use super::work::{self, Unit};
use crate::files::write_text;
use crate::printable::printable;
use crate::slurm::client::{self, ClusterName, Refusal};
pub use orders::run_task;

/// What lost tasks leave undone is submitted again, until this many rounds in a row have brought no result.
const FRUITLESS_ROUNDS: usize = 3;
/// The controller may fail to answer this many times in a row.
const PATIENCE: usize = 20;
/// Before the first answer, it is more likely that there is no Slurm.
const FIRST_PATIENCE: usize = 5;
/// How often a full quota is tried while no job is in sight whose end could free it.
const HOPELESS_TRIES: usize = 12;

/// Pauses that grow, to spare the controller.
struct Backoff(Duration);

impl Backoff {
    fn new() -> Self {
        Self(Duration::from_millis(250))
    }

    fn sleep(&mut self) {
        std::thread::sleep(self.0);
        self.0 = self.0.mul_f32(1.25).min(Duration::from_secs(15));
    }
}

struct Submitter<'a> {
    store: &'a Store,
    options: &'a [String],
    progress: &'a ProgressBar,
    warn: fn(String),
    /// Of every array of this folder, so that a sweep that is started again finds those of the last.
    name: String,
    requested_cluster: ClusterName,
}

impl Submitter<'_> {
    /// Names the cluster of the unfinished array, since a sweep may be started again with other options.
    fn cluster_note(&self) -> PathBuf {
        self.store.slurm_folder().join("cluster")
    }

    fn submit_array(&self, tasks: usize) -> Result<()> {
        let logs = self.store.slurm_folder().to_string_lossy().replace('%', "%%");
        let fixed = [format!("--job-name={}", self.name), format!("--array=0-{}", tasks - 1)];
        let options = [&[format!("--output={logs}/%A_%a.log")], self.options, &fixed].concat();
        let cluster = client::submit(&options, &orders::write_script(tasks, self.store)?)?;
        write_text(&self.cluster_note(), cluster.as_ref().or(self.requested_cluster.as_ref()).map_or("", |name| name))
    }

    /// Halves the array until Slurm takes it. No command tells how many more jobs all the site's limits allow.
    fn submit_what_fits(&self, mut tasks: usize) -> Result<()> {
        loop {
            match self.submit_array(tasks) {
                Err(cause) if tasks > 1 && Refusal::of(&cause) != Refusal::Other => tasks = tasks.div_ceil(2),
                result => return result,
            }
        }
    }

    /// If there is room for no task at all, it waits for other jobs to end.
    fn submit(&self, units: &[Unit], inputs: &[Input]) -> Result<()> {
        let tasks = client::most_array_tasks(&self.requested_cluster).min(units.len());
        if tasks == 0 {
            fail!("this Slurm allows no job arrays (MaxArraySize is 0)");
        }
        orders::write(units, inputs, self.store)?;
        let (mut backoff, mut hopeless_tries, mut has_warned) = (Backoff::new(), 0, false);
        while let Err(cause) = self.submit_what_fits(tasks) {
            let counted_jobs: &[&str] = match Refusal::of(&cause) {
                Refusal::UsersJobLimit => &["--me"],
                Refusal::SharedJobLimit => &[],
                Refusal::ArrayTooLong | Refusal::Other => return Err(cause),
            };
            let may_free = client::queue(&self.requested_cluster, counted_jobs).is_ok_and(|jobs| !jobs.is_empty());
            hopeless_tries = if may_free { 0 } else { hopeless_tries + 1 };
            if hopeless_tries == HOPELESS_TRIES {
                fail!("{cause}; no job is queued whose end would make room, so check --account and --partition");
            }
            if !std::mem::replace(&mut has_warned, true) {
                self.progress.suspend(|| (self.warn)(format!("waiting for room under Slurm's limit on jobs: {cause}")));
            }
            backoff.sleep();
        }
        Ok(())
    }

    /// Until no task is queued or running. Returns the cells that are still missing.
    fn wait(&self, mut missing: Vec<Cell>, mut patience: usize) -> Result<Vec<Cell>> {
        let cluster = match fs::read_to_string(self.cluster_note()) {
            Ok(name) => Some(name).filter(|name| !name.is_empty()),
            Err(_) => self.requested_cluster.clone(),
        };
        let (mut backoff, mut failures) = (Backoff::new(), 0);
        loop {
            let queue = client::queue(&cluster, &["--name", &self.name]);
            let before = missing.len();
            missing.retain(|cell| self.store.get(cell).is_none());
            self.progress.inc((before - missing.len()) as u64);
            match queue.as_deref() {
                Ok([first, ..]) => {
                    self.progress.set_message(printable(first));
                    (failures, patience) = (0, PATIENCE);
                }
                Ok([]) => break,
                Err(_) if missing.is_empty() => break,
                Err(_) if failures < patience => failures += 1,
                Err(cause) if patience == FIRST_PATIENCE => return Err(cause.clone()),
                Err(cause) => fail!("{cause}; the tasks go on, and the same command resumes waiting for them"),
            }
            backoff.sleep();
        }
        _ = fs::remove_file(self.cluster_note());
        Ok(missing)
    }
}

/// `options` go to `sbatch`.
pub fn run(
    cells: Vec<Cell>,
    inputs: &[Input],
    store: &Store,
    options: &[String],
    progress: &ProgressBar,
    warn: fn(String),
) -> Result<()> {
    fs::create_dir_all(store.slurm_folder()).at(store.slurm_folder().display())?;
    let name = format!("turnaround-{:016x}", xxh3_64(store.folder.as_os_str().as_encoded_bytes()));
    let requested_cluster = client::requested_cluster(options);
    let submitter = Submitter { store, options, progress, warn, name, requested_cluster };
    let (mut missing, mut fruitless) = (submitter.wait(cells, FIRST_PATIENCE)?, 0);
    while !missing.is_empty() && fruitless < FRUITLESS_ROUNDS {
        let before = missing.len();
        let (training, playing): (Vec<Unit>, Vec<Unit>) =
            work::units(&missing, inputs).into_iter().partition(|unit| unit.cells.is_empty());
        for mut units in [training, playing].into_iter().filter(|units| !units.is_empty()) {
            // A cell that kills its task must not always come before the task's other cells.
            if fruitless % 2 == 1 {
                units.reverse();
            }
            submitter.submit(&units, inputs)?;
            missing = submitter.wait(missing, PATIENCE)?;
        }
        fruitless = if missing.len() < before { 0 } else { fruitless + 1 };
    }
    let lost = Err(format!(
        "its Slurm task ended {FRUITLESS_ROUNDS} times without a result; the logs are in the folder `slurm`"
    ));
    missing.iter().try_for_each(|cell| store.put(cell, &lost))
}
