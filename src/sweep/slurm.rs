//! The same cells as job arrays on Slurm. The nodes must see this program, the traces and the sweep's folder.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use indicatif::ProgressBar;
use serde::{Deserialize, Serialize};
use turnaround_core::error::{Context, Result, fail};
use xxhash_rust::xxh3::xxh3_64;

use super::plan::{CODE_DIGEST, Cell, Input};
use super::store::Store;
use super::work::{self, Unit};
use crate::files::write_text;

/// What a lost task leaves undone is submitted again, this many times in all.
const ROUNDS: usize = 3;
/// Slurm's default.
const USUAL_ARRAY_SIZE: usize = 1001;
/// The controller may fail to answer this many times in a row.
const PATIENCE: usize = 20;

/// What the tasks of one array read.
#[derive(Serialize, Deserialize)]
struct ArrayTasks {
    /// Of the program that keyed the cells. A task may start long after, when that has been upgraded.
    #[serde(default)]
    code_digest: String,
    inputs: Vec<Input>,
    tasks: Vec<Vec<Unit>>,
}

fn output(command: &mut Command) -> Result<String> {
    let name = command.get_program().to_string_lossy().into_owned();
    let output = command.stdin(Stdio::null()).output().at(format_args!("cannot run {name}"))?;
    if !output.status.success() {
        fail!("{name} failed: {}", String::from_utf8_lossy(&output.stderr).trim().replace('\n', "; "));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn array_limit(config: &str) -> usize {
    let number_after = |key: &str| {
        config.split_once(key)?.1.trim_start_matches([' ', '=']).split([',', '\n', ' ']).next()?.parse().ok()
    };
    number_after("MaxArraySize").unwrap_or(USUAL_ARRAY_SIZE).min(number_after("max_array_tasks").unwrap_or(usize::MAX))
}

struct Cluster<'a> {
    store: &'a Store,
    options: &'a [String],
    progress: &'a ProgressBar,
    /// Of every array of this folder, so that a sweep that is started again finds those of the last.
    name: String,
}

impl Cluster<'_> {
    fn submit(&self, units: &[Unit], inputs: &[Input]) -> Result<()> {
        let limit = array_limit(&output(Command::new("scontrol").args(["show", "config"])).unwrap_or_default());
        if limit == 0 {
            fail!("this Slurm allows no job arrays (MaxArraySize is 0)");
        }
        let array = ArrayTasks {
            code_digest: CODE_DIGEST.to_owned(),
            inputs: inputs.to_vec(),
            tasks: units.chunks(units.len().div_ceil(limit)).map(<[Unit]>::to_vec).collect(),
        };
        let folder = self.store.folder.join("slurm");
        std::fs::create_dir_all(&folder).at(folder.display())?;
        let [array_path, script] = ["orders.json", "task.sh"].map(|name| folder.join(name));
        write_text(&array_path, &serde_json::to_string(&array).at(array_path.display())?)?;
        let program = std::env::current_exe().at("cannot find this program")?;
        let words =
            [&program, Path::new("sweep"), &array_path, Path::new("-o"), &self.store.folder].map(Path::to_string_lossy);
        let command = shlex::try_join(words.iter().map(AsRef::as_ref)).at(folder.display())?;
        write_text(
            &script,
            &format!(
                "#!/bin/sh\nexec {command} --task \"$SLURM_ARRAY_TASK_ID\" --threads \"${{SLURM_CPUS_PER_TASK:-1}}\"\n"
            ),
        )?;
        let mut sbatch = Command::new("sbatch");
        sbatch.arg(format!("--output={}/%A_%a.log", folder.to_string_lossy().replace('%', "%%"))).args(self.options);
        output(
            sbatch
                .args([format!("--job-name={}", self.name), format!("--array=0-{}", array.tasks.len() - 1)])
                .arg(script),
        )
        .map(drop)
    }

    /// Until no task is queued or running. Returns the cells that are still missing.
    fn wait(&self, mut missing: Vec<Cell>) -> Result<Vec<Cell>> {
        let (mut pause, mut failures) = (Duration::from_millis(250), 0);
        loop {
            let queue = output(Command::new("squeue").args(["--noheader", "--format=%T %r", "--name", &self.name]));
            let before = missing.len();
            missing.retain(|cell| self.store.get(cell).is_none());
            self.progress.inc((before - missing.len()) as u64);
            failures = if queue.is_ok() { 0 } else { failures + 1 };
            match queue {
                Ok(queue) if queue.trim().is_empty() => return Ok(missing),
                Ok(queue) => self.progress.set_message(queue.lines().next().unwrap_or_default().to_owned()),
                // At the first call it is more likely that there is no Slurm.
                Err(cause) if failures > PATIENCE || pause < Duration::from_millis(300) => return Err(cause),
                Err(_) => {}
            }
            std::thread::sleep(pause);
            pause = pause.mul_f32(1.25).min(Duration::from_secs(15));
        }
    }
}

/// `options` go to `sbatch`.
pub fn run(
    cells: Vec<Cell>,
    inputs: &[Input],
    store: &Store,
    options: &[String],
    progress: &ProgressBar,
) -> Result<()> {
    let name = format!("turnaround-{:016x}", xxh3_64(store.folder.as_os_str().as_encoded_bytes()));
    let cluster = Cluster { store, options, progress, name };
    let mut missing = cluster.wait(cells)?;
    for _ in 0..ROUNDS {
        let (training, playing): (Vec<Unit>, Vec<Unit>) =
            work::units(&missing, inputs).into_iter().partition(|unit| unit.cells.is_empty());
        for units in [training, playing].iter().filter(|units| !units.is_empty()) {
            cluster.submit(units, inputs)?;
            missing = cluster.wait(missing)?;
        }
    }
    let lost = Err(format!("its Slurm task ended {ROUNDS} times without a result; the logs are in the folder `slurm`"));
    missing.iter().try_for_each(|cell| store.put(cell, &lost))
}

/// What one task of an array does.
pub fn run_task(array_path: &Path, task: usize, store: &Store) -> Result<()> {
    let ArrayTasks { code_digest, inputs, tasks } =
        serde_json::from_slice(&std::fs::read(array_path).at(array_path.display())?).at(array_path.display())?;
    if code_digest != CODE_DIGEST {
        fail!("{}: another build of turnaround planned this task; start the sweep again", array_path.display());
    }
    let Some(units) = tasks.get(task) else { fail!("{}: there is no task {task}", array_path.display()) };
    work::run(units, &inputs, store, &ProgressBar::hidden())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_lesser_of_the_sites_two_limits_holds() {
        assert_eq!(
            super::array_limit("MaxArraySize            = 40\nSchedulerParameters     = a=1,max_array_tasks=7,b\n"),
            7
        );
        assert_eq!(super::array_limit("MaxArraySize            = 40\n"), 40);
    }
}
