#![cfg(target_os = "linux")]

use std::process::{Child, Stdio};
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::support::{Scratch, number};

/// It spins until the named file exists.
fn spin_until(file: &str) -> String {
    format!("until [ -e {file} ]; do :; done")
}

pub fn eventually(what: &str, holds: impl Fn() -> bool) {
    let polls = (0..3000).inspect(|_| std::thread::sleep(Duration::from_millis(10)));
    assert!(polls.into_iter().any(|_| holds()), "never: {what}");
}

/// The letter of /proc for the process whose pid is in `file`; `Z` for one that has gone.
pub fn state(scratch: &Scratch, file: &str) -> Option<char> {
    let pid: u32 = std::fs::read_to_string(scratch.path(file)).ok()?.trim().parse().ok()?;
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or(") Z".to_owned());
    stat.rsplit_once(") ")?.1.chars().next()
}

pub fn start(scratch: &Scratch, line: &str) -> Child {
    scratch.command(line).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

#[test]
fn output_is_kept_apart_and_failures_are_listed() {
    let scratch = Scratch::new();
    scratch.write(
        "jobs",
        "# a comment\necho a1; sleep 0.1; echo a2 > /dev/stdout\n\necho b1; cat; echo b2 >&2; exit 3\nkill -9 $$\nsleep 100\n",
    );
    let output = scratch.run("run jobs --cpus 2 --timeout 2s");
    let (out, errors) = (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap());
    assert_eq!(output.status.code(), Some(1));
    assert!(out.contains("a1\na2\n") && out.contains("b1\n") && errors.contains("b2\n"), "{out}");
    for failure in ["job 2, exit code 3", "job 3, killed by SIGKILL", "job 4, timed out"] {
        assert!(errors.contains(failure), "{errors}");
    }
    let result = scratch.write("jobs", "echo noise\n").json("run jobs");
    assert_eq!(result["policies"][0]["quanta_s"], serde_json::json!([0.05, 0.1, 0.2, 0.4, 0.8, 1.6, 3.2, 6.4]));
    assert!(number(&result["emulated_mean_turnaround_s"]) > 0.0);
    for oracle in ["srpt", "median-rr", "dtq:bursts=true"] {
        assert!(scratch.fails(2, &format!("run jobs --policy {oracle}")).contains("oracle"));
    }
}

#[test]
fn a_job_that_blocks_gives_up_its_cpu_unless_the_cap_forbids() {
    let scratch = Scratch::new();
    scratch.write(
        "jobs.csv",
        "job,arrival_s,command\nlate,0.3,touch late\nwaits,0,\"while [ ! -e late ]; do sleep 0.2; done\"\n",
    );
    scratch.ok("run jobs.csv --cpus 1 --policy fcfs --timeout 30s --jobs-out out.csv");
    let late = scratch.read("out.csv").lines().nth(2).unwrap().to_owned();
    assert!(late.starts_with("fcfs,late,0.3,") && late.split(',').nth(4).unwrap().parse::<f64>().unwrap() >= 0.3);

    scratch.write("jobs", "mkdir held && sleep 0.05 && rmdir held\n".repeat(5));
    assert!(scratch.both("run jobs --cpus 2 --max-started 1").1.contains("held back 4 jobs"));
}

#[test]
fn every_descendant_is_stopped_and_none_stays_so_however_the_runner_ends() {
    for signal in [Signal::SIGINT, Signal::SIGTERM, Signal::SIGKILL] {
        let scratch = Scratch::new();
        let mut bystander = std::process::Command::new("sleep").arg("100").spawn().unwrap();
        let spin = |name: &str| format!("sh -c 'echo $$ > {name}; {}'", spin_until("never"));
        let first = format!("(setsid {} &); timeout 100 {}; true", spin("daemon"), spin("grouped"));
        scratch.write("jobs", format!("{first}\n{}\n", spin("second")));
        let mut runner = start(&scratch, "run jobs --cpus 1 --policy rr:quantum=300ms");
        let send = |signal| kill(Pid::from_raw(runner.id() as i32), signal).unwrap();
        scratch.write("runner", runner.id().to_string());
        // The runner is held meanwhile, or on a busy machine the first job's next turn could come before the signal.
        eventually("all of the first job is stopped, and the second runs", || {
            send(Signal::SIGSTOP);
            eventually("the runner is held", || state(&scratch, "runner") == Some('T'));
            let states = ["daemon", "grouped", "second"].map(|name| state(&scratch, name));
            let is_ready = states == ['T', 'T', 'R'].map(Some);
            if is_ready {
                send(signal);
            }
            send(Signal::SIGCONT);
            is_ready
        });
        assert!(!runner.wait().unwrap().success());
        eventually(&format!("all have ended after {signal}"), || {
            ["daemon", "grouped", "second"].iter().all(|name| matches!(state(&scratch, name), Some('Z') | None))
        });
        assert!(bystander.try_wait().unwrap().is_none());
        bystander.kill().and_then(|()| bystander.wait()).unwrap();
    }
}

#[test]
fn a_reader_that_is_stuck_holds_up_neither_the_jobs_nor_an_interruption() {
    let scratch = Scratch::new();
    let stubborn = "sh -c 'trap \"\" TERM; echo $$ > stubborn; exec sleep 100'; true";
    scratch.write("jobs", format!("head -c 3000000 /dev/zero\ntrue\n{stubborn}\n"));
    let mut runner = scratch
        .command("run jobs --cpus 1 --max-started 1")
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    eventually("the last job starts", || state(&scratch, "stubborn").is_some());
    kill(Pid::from_raw(runner.id() as i32), Signal::SIGINT).unwrap();
    assert_eq!(runner.wait().unwrap().code(), Some(1));
    eventually("it is killed", || state(&scratch, "stubborn") == Some('Z'));
    assert!(scratch.write("jobs", "head -c 3000000 /dev/zero").ok("run jobs").starts_with(&"\0".repeat(3_000_000)));
}

#[test]
fn the_second_run_starts_the_short_jobs_first() {
    let scratch = Scratch::new();
    scratch.write(
        "burn.c",
        "#include <stdlib.h>\n#include <time.h>\nint main(int c, char **v) { while (clock() < atol(v[1]) * 1000); }",
    );
    assert!(
        std::process::Command::new("cc")
            .args(["burn.c", "-o", "burn"])
            .current_dir(scratch.path(""))
            .status()
            .unwrap()
            .success()
    );
    scratch.write("jobs", "./burn 400\n./burn 10\n./burn 200\n./burn 20\n./burn 40\n");
    let first_to_start = || {
        scratch.ok("run jobs --cpus 1 --history history.csv --jobs-out out.csv");
        let rows = scratch.read("out.csv");
        let start = |row: &&str| row.split(',').nth(4).unwrap().parse::<f64>().unwrap();
        rows.lines().skip(1).min_by(|a, b| start(a).total_cmp(&start(b))).unwrap().split(',').nth(1).unwrap().to_owned()
    };
    assert_eq!([first_to_start(), first_to_start()], ["1", "2"]);
    let text = scratch.json("inspect burn")["text"].to_string();
    assert!(scratch.read("history.csv").contains(&format!(",burn,,400,{text},")));
}

#[test]
fn a_history_stays_whole_when_shared_and_when_its_runner_is_killed() {
    let scratch = Scratch::new();
    scratch.write("jobs", "true\n".repeat(100)).write("endless", "true\n".repeat(100_000));
    let runners = [(); 2].map(|()| start(&scratch, "run jobs --policy fcfs --history history.csv"));
    assert!(runners.into_iter().all(|mut runner| runner.wait().unwrap().success()));
    assert_eq!(scratch.json("inspect history.csv")["jobs"], 200);

    let mut runner = start(&scratch, "run endless --policy fcfs --history history.csv");
    eventually("it grows", || scratch.read("history.csv").lines().count() > 250);
    runner.kill().and_then(|()| runner.wait()).unwrap();
    assert!(scratch.read("history.csv").lines().all(|row| row.split(',').count() == 16));
    assert_eq!(scratch.json("inspect history.csv")["skipped"], serde_json::json!({}));
}

#[test]
fn ctrl_z_stops_the_jobs_and_their_clocks() {
    let scratch = Scratch::new();
    let spin = |name: &str| format!("sh -c 'echo $$ > {name}; {}'", spin_until("go"));
    scratch.write("jobs", format!("{}; true\n(setsid {} &); {}\n", spin("first"), spin("daemon"), spin("second")));
    let mut runner = start(&scratch, "run jobs -j 2 --timeout 3s");
    scratch.write("runner", runner.id().to_string());
    let all_are = |letter| ["first", "daemon", "second"].iter().all(|name| state(&scratch, name) == Some(letter));
    for pause in [0, 3] {
        eventually("all run", || all_are('R'));
        kill(Pid::from_raw(runner.id() as i32), Signal::SIGTSTP).unwrap();
        eventually("all are stopped", || state(&scratch, "runner") == Some('T') && all_are('T'));
        if pause > 0 {
            std::thread::sleep(Duration::from_secs(pause));
            scratch.write("go", "");
        }
        kill(Pid::from_raw(runner.id() as i32), Signal::SIGCONT).unwrap();
    }
    assert!(runner.wait().unwrap().success());
}

#[test]
fn a_job_is_no_subreaper_and_its_orphans_still_count() {
    let scratch = Scratch::new();
    let orphan = "read pid _ < /proc/self/stat; until [ -e orphaned ]; do :; done; i=0; \
        while [ $i -lt 300000 ]; do i=$((i + 1)); done; cut -d ' ' -f 4,14 /proc/$pid/stat > draft; mv draft found";
    scratch.write("orphan.sh", orphan).write(
        "jobs",
        "echo $PPID > runner; (setsid sh orphan.sh &); touch orphaned; until [ -e found ]; do sleep 0.1; done",
    );
    scratch.ok("run jobs --jobs-out out.csv");
    let found = scratch.read("found");
    let (parent, ticks) = found.trim().split_once(' ').unwrap();
    assert_eq!(parent, scratch.read("runner").trim());
    let cpu_s: f64 = scratch.read("out.csv").lines().nth(1).unwrap().split(',').nth(3).unwrap().parse().unwrap();
    assert!(cpu_s >= ticks.parse::<f64>().unwrap() / 100.0, "{cpu_s} s for {ticks} ticks");
}

#[test]
fn jobs_wait_when_files_run_short_and_keep_the_usual_limit() {
    let scratch = Scratch::new();
    scratch.write("jobs", "head -c 300000 /dev/zero; sleep 0.05\n".repeat(30)).write("limit", "ulimit -n");
    let under = |limit: &str, line: &str| {
        let script = format!("ulimit {limit}; exec \"$0\" {line}");
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_turnaround")]).current_dir(scratch.path("")).output().unwrap()
    };
    for flags in ["-j 30", "--cpus 2 --keep-order --joblog log"] {
        let output = under("-n 40", &format!("run jobs {flags}"));
        assert_eq!((output.status.code(), output.stdout.len()), (Some(0), 30 * 300_000));
        assert!(flags != "-j 30" || String::from_utf8(output.stderr).unwrap().contains("jobs waited"));
    }
    assert_eq!(under("-S -n 40", "run limit").stdout, b"40\n");
}
