//! Slurm's commands, and what their answers mean.

use std::env;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use turnaround_core::error::{Context, Error, Result, fail};

/// Slurm's default.
const USUAL_ARRAY_SIZE: usize = 1001;

/// `None` is the cluster of this machine. Several names are set apart by commas.
pub type ClusterName = Option<String>;

/// A daemon that hangs must not hold up its client for ever. A long history may take `sacct` minutes.
const PATIENCE: Duration = Duration::from_secs(15 * 60);

/// Standard output, standard error on one line, and whether the command succeeded.
fn exchange(command: &mut Command, input: &str) -> Result<(String, String, bool)> {
    let name = command.get_program().to_string_lossy().into_owned();
    let mut attempt = || {
        // Unlike pipes, files need no reader while this waits.
        let [mut given, mut out, mut errors] = [tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?];
        given.write_all(input.as_bytes()).and_then(|()| given.rewind())?;
        let mut child = command.stdin(given).stdout(out.try_clone()?).stderr(errors.try_clone()?).spawn()?;
        let began = Instant::now();
        let status = loop {
            match child.try_wait()? {
                Some(status) => break status,
                None if began.elapsed() > PATIENCE => {
                    return child.kill().and(child.wait()).and(Err(io::ErrorKind::TimedOut.into()));
                }
                None => std::thread::sleep(
                    (began.elapsed() / 8).max(Duration::from_millis(1)).min(Duration::from_millis(200)),
                ),
            }
        };
        let text = |file: &mut File| {
            let mut bytes = Vec::new();
            file.rewind()
                .and_then(|()| file.read_to_end(&mut bytes))
                .map(|_| String::from_utf8_lossy(&bytes).into_owned())
        };
        io::Result::Ok((text(&mut out)?, text(&mut errors)?.trim().replace('\n', "; "), status.success()))
    };
    attempt().at(format_args!("cannot run {name}"))
}

/// Standard output, and standard error on one line.
fn output(command: &mut Command) -> Result<(String, String)> {
    match exchange(command, "")? {
        (answer, complaint, true) => Ok((answer, complaint)),
        (_, complaint, false) => fail!("{} failed: {complaint}", command.get_program().display()),
    }
}

/// Gives all the `commands` to one `scontrol`. Returns its first complaint, other than that a job no longer waits.
pub fn update(commands: &[String]) -> Result<Option<String>> {
    if commands.is_empty() {
        return Ok(None);
    }
    let (_, complaints, _) = exchange(&mut query("scontrol", &None), &(commands.join("\n") + "\n"))?;
    let is_too_late =
        |line: &str| ["no longer pending", "already finished", "Invalid job id"].iter().any(|sign| line.contains(sign));
    let first = complaints.split("; ").find(|line| !line.is_empty() && !is_too_late(line));
    Ok(first.map(|line| format!("scontrol refused an update: {}", line.split(" for job").next().unwrap_or(line))))
}

/// A command that the user's defaults neither narrow nor send elsewhere.
fn query(program: &str, cluster: &ClusterName) -> Command {
    let mut command = Command::new(program);
    let is_default = |name: &[u8]| {
        [&b"SQUEUE_"[..], b"SACCT_", b"SCONTROL_", b"SPRIO_", b"SINFO_", b"SLURM_TIME_FORMAT"]
            .iter()
            .any(|start| name.starts_with(start))
    };
    for (variable, _) in env::vars_os().filter(|(name, _)| is_default(name.as_encoded_bytes())) {
        command.env_remove(variable);
    }
    command.env_remove("SLURM_CLUSTERS").args(cluster.iter().map(|name| format!("--clusters={name}")));
    command
}

/// What a command prints about this machine's cluster, with its times in UTC.
pub fn ask(program: &str, arguments: &[&str]) -> Result<String> {
    Ok(output(query(program, &None).env("TZ", "UTC").env("SLURM_BITSTR_LEN", "0").args(arguments))?.0)
}

/// The state and the reason of each unfinished job that passes `filters`, in hidden partitions too.
pub fn queue(cluster: &ClusterName, filters: &[&str]) -> Result<Vec<String>> {
    let (listing, complaint) =
        output(query("squeue", cluster).args(["--all", "--noheader", "--format=%T %r"]).args(filters))?;
    // A cluster that did not answer may leave the exit code at 0.
    if ["slurm_load_jobs", "Unable to contact", "timed out"].iter().any(|sign| complaint.contains(sign)) {
        fail!("squeue failed: {complaint}");
    }
    let lines = listing.lines().map(str::trim);
    Ok(lines.filter(|line| !line.is_empty() && !line.starts_with("CLUSTER:")).map(str::to_owned).collect())
}

pub fn most_array_tasks(cluster: &ClusterName) -> usize {
    array_limit(&output(query("scontrol", cluster).args(["show", "config"])).unwrap_or_default().0)
}

fn array_limit(config: &str) -> usize {
    let number_after = |key: &str| {
        config.split_once(key)?.1.trim_start_matches([' ', '=']).split([',', '\n', ' ']).next()?.parse().ok()
    };
    number_after("MaxArraySize").unwrap_or(USUAL_ARRAY_SIZE).min(number_after("max_array_tasks").unwrap_or(usize::MAX))
}

/// Where `sbatch` may send a job, given these options and the environment.
pub fn requested_cluster(options: &[String]) -> ClusterName {
    let named = options.iter().enumerate().rev().find_map(|(index, option)| match option.as_str() {
        "-M" | "--clusters" | "--cluster" => options.get(index + 1).map(String::as_str),
        _ => ["--clusters=", "--cluster=", "-M"].iter().find_map(|flag| option.strip_prefix(flag)),
    });
    let by_default = || ["SBATCH_CLUSTERS", "SLURM_CLUSTERS"].iter().find_map(|variable| env::var(variable).ok());
    named.map(str::to_owned).or_else(by_default).filter(|name| !name.is_empty())
}

/// Returns the cluster that took the job, if `sbatch` names one.
pub fn submit(options: &[String], script: &Path) -> Result<ClusterName> {
    let (answer, _) = output(Command::new("sbatch").args(options).arg("--parsable").arg(script))?;
    // A site's wrapper may print lines of its own.
    let mut pairs = answer.lines().filter_map(|line| line.trim().split_once(';'));
    Ok(pairs.find(|(id, _)| id.parse::<u64>().is_ok()).map(|(_, cluster)| cluster.to_owned()))
}

/// Why `sbatch` refused an array.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Refusal {
    /// Such as `MaxSubmitJobs`, which counts each task.
    UsersJobLimit,
    /// Such as `GrpSubmitJobs`, which counts the jobs of others too.
    SharedJobLimit,
    ArrayTooLong,
    Other,
}

impl Refusal {
    pub fn of(error: &Error) -> Self {
        let complaint = error.to_string();
        let says = |signs: &[&str]| signs.iter().any(|sign| complaint.contains(sign));
        // One sentence serves all limits. A word such as `QOSMaxWallDurationPerJobLimit` may come first to say which.
        let names_a_limit = complaint.split("; ").any(|line| {
            line.rsplit_once("error: ").is_some_and(|(_, reason)| reason.bytes().all(|byte| byte.is_ascii_alphabetic()))
        });
        if says(&["GrpSubmitJob", "SubmitJobsPerAccount"]) {
            Self::SharedJobLimit
        } else if says(&["MaxSubmitJob"]) || (says(&["job submit limit"]) && !names_a_limit) {
            Self::UsersJobLimit
        } else if says(&["Invalid job array specification"]) {
            Self::ArrayTooLong
        } else {
            Self::Other
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lesser_of_the_sites_two_limits_holds() {
        assert_eq!(array_limit("MaxArraySize            = 40\nSchedulerParameters     = a=1,max_array_tasks=7,b\n"), 7);
        assert_eq!(array_limit("MaxArraySize            = 40\n"), 40);
    }

    #[test]
    fn only_a_limit_on_the_number_of_jobs_is_worth_waiting_for() {
        let sentence = "sbatch: error: Batch job submission failed: Job violates accounting/QOS policy \
                        (job submit limit, user's size and/or time limits)";
        for (first_line, refusal) in [
            ("", Refusal::UsersJobLimit),
            ("sbatch: error: AssocMaxSubmitJobLimit; ", Refusal::UsersJobLimit),
            ("sbatch: error: QOSGrpSubmitJobsLimit; ", Refusal::SharedJobLimit),
            ("sbatch: error: MaxSubmitJobsPerAccount; ", Refusal::SharedJobLimit),
            ("sbatch: error: QOSMaxWallDurationPerJobLimit; ", Refusal::Other),
        ] {
            assert_eq!(Refusal::of(&Error::Failed(format!("sbatch failed: {first_line}{sentence}"))), refusal);
        }
    }

    #[test]
    fn every_spelling_names_the_cluster() {
        for options in ["-M a,b --mem=1G", "-Ma,b", "--clusters a,b", "-M c --clusters=a,b"] {
            assert_eq!(requested_cluster(&shlex::split(options).unwrap()).unwrap(), "a,b");
        }
    }
}
