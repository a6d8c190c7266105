//! `sweep --on slurm` against stand-ins for Slurm's commands.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use crate::support::Scratch;

/// It queues an array as the file `queued`. The user may have `$ROOM` more jobs, and none while `others` has lines.
const SBATCH: &str = r#"#!/bin/sh
cd "${0%/*}"
for word; do case $word in --array=0-*) last=${word#*=0-};; esac; done
if [ "$last" -ge "${ROOM:-1000}" ] || [ -s others ]; then
    echo "sbatch: error: ${REASON:-QOSMaxSubmitJobPerUserLimit}" >&2
    echo "sbatch: error: Batch job submission failed: Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)" >&2
    exit 1
fi
cp "$word" script; seq 0 "$last" >queued; echo $((last + 1)) >>arrays
echo "7${CLUSTER:+;$CLUSTER}"
"#;

/// A task runs only when it is seen, in a hidden partition. So a sweep that stops looking too soon gets no result.
const SQUEUE: &str = r#"#!/bin/sh
cd "${0%/*}"
if [ -s faults ]; then
    code=$(head -n 1 faults); sed -i 1d faults
    [ "$code" = - ] || { echo 'slurm_load_jobs error: Socket timed out on send/recv operation' >&2; exit "$code"; }
fi
asked=$SLURM_CLUSTERS
for word; do case $word in --clusters=*) asked=${word#*=};; --all) all=1;; --me) mine=1;; esac; done
[ -z "$asked" ] || echo "CLUSTER: $asked"
[ "$asked" = "$CLUSTER" ] && [ -n "$all" ] && ! env | grep -q ^SQUEUE_ || exit 0
if [ -n "$mine" ] && [ -s others ]; then cat others; sed -i 1d others; fi
[ -s queued ] || exit 0
echo 'RUNNING None'
[ ! -e held ] || exit 0
SLURM_ARRAY_TASK_ID=$(head -n 1 queued) sh script; sed -i 1d queued
"#;

const SWEEP: &str = "sweep plan.toml -o there --on slurm";

fn site() -> Scratch {
    let scratch = Scratch::new();
    for (name, script) in [("sbatch", SBATCH), ("squeue", SQUEUE), ("scontrol", "#!/bin/sh\n")] {
        fs::set_permissions(scratch.write(name, script).path(name), PermissionsExt::from_mode(0o755)).unwrap();
    }
    scratch.write("t.csv", "run_ms\n4\n9\n2\n");
    scratch.write("plan.toml", "traces = ['t.csv']\npolicies = ['fcfs']\ncpus = [1, 2, 3, 4, 5]");
    scratch
}

fn sweep(site: &Scratch, flags: &str, variables: &[(&str, &str)]) -> Command {
    let mut command = site.command(&format!("{SWEEP} {flags}"));
    command.env_clear().env("PATH", format!("{}:/usr/bin:/bin", site.path("").display())).envs(variables.to_vec());
    command
}

/// Standard error of a sweep that must give the results of one on threads, from arrays of these lengths.
fn succeeds(site: &Scratch, mut sweep: Command, arrays: &str) -> String {
    let output = sweep.output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{stderr}");
    site.ok("sweep plan.toml -o here");
    assert_eq!(site.read("there/results.csv"), site.read("here/results.csv"));
    assert_eq!(site.read("arrays"), arrays);
    stderr
}

#[test]
fn the_work_is_packed_into_the_jobs_that_the_user_may_submit() {
    let site = site();
    succeeds(&site, sweep(&site, "", &[("ROOM", "2")]), "2\n");
}

#[test]
fn a_full_quota_is_waited_out() {
    let site = site();
    site.write("others", "RUNNING None\nPENDING Priority\n");
    assert_eq!(succeeds(&site, sweep(&site, "", &[]), "5\n").matches("waiting for room").count(), 1);
}

#[test]
fn a_refusal_that_waiting_cannot_mend_is_an_error() {
    for reason in ["QOSMaxWallDurationPerJobLimit", "AssocMaxSubmitJobLimit"] {
        let site = site();
        let output = sweep(&site, "", &[("ROOM", "0"), ("REASON", reason)]).output().unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(1) && stderr.lines().last().unwrap().contains(reason), "{stderr}");
    }
}

#[test]
fn tasks_are_found_on_another_cluster_whatever_squeues_defaults_are() {
    let site = site();
    let variables = [("CLUSTER", "far"), ("SQUEUE_STATES", "CD"), ("SQUEUE_PARTITION", "other")];
    succeeds(&site, sweep(&site, "-- --clusters=near,far", &variables), "5\n");
}

#[test]
fn a_resumed_sweep_waits_on_the_cluster_that_took_its_tasks() {
    let site = site();
    let mut first = sweep(site.write("held", ""), "-- -M far", &[("CLUSTER", "far")]);
    let mut first = first.stdout(Stdio::null()).process_group(0).spawn().unwrap();
    while !site.path("there/slurm/cluster").exists() && first.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
    // With its `squeue`, which would otherwise run a task beside that of the next sweep.
    killpg(Pid::from_raw(first.id() as i32), Signal::SIGKILL).unwrap();
    first.wait().unwrap();
    fs::remove_file(site.path("held")).unwrap();
    succeeds(&site, sweep(&site, "", &[("CLUSTER", "far"), ("SLURM_CLUSTERS", "near")]), "5\n");
}

#[test]
fn a_failure_of_squeue_is_not_the_end_of_the_tasks() {
    let site = site();
    // The exit codes of its calls, of which `-` is a good one.
    site.write("faults", "1\n-\n1\n0\n");
    succeeds(&site, sweep(&site, "", &[]), "5\n");
}
