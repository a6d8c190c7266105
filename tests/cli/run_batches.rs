//! `run` where it stands in for `xargs` and GNU parallel.
#![cfg(target_os = "linux")]

use serde_json::json;

use crate::run::{eventually, start};
use crate::support::{Scratch, number};

fn lines(scratch: &Scratch, name: &str) -> Vec<String> {
    std::fs::read_to_string(scratch.path(name)).unwrap_or_default().lines().map(String::from).collect()
}

/// The cells of one column of a joblog.
fn logged(scratch: &Scratch, column: usize) -> Vec<String> {
    lines(scratch, "log").iter().skip(1).map(|row| row.split('\t').nth(column).unwrap().to_owned()).collect()
}

#[test]
fn standard_output_is_the_jobs_alone_and_can_keep_their_order() {
    let scratch = Scratch::new();
    // More jobs end before the first than may wait for a reader.
    let others = String::from_iter((2..300).map(|job| format!("echo {job}\n")));
    scratch.write("jobs", format!("until [ -e last ]; do sleep 0.05; done; echo 1\n{others}touch last\n"));
    let (out, errors) = scratch.both("run jobs -j 2 --keep-order");
    assert_eq!(out, String::from_iter((1..300).map(|job| format!("{job}\n"))));
    assert!(errors.contains("300 jobs on 2 CPUs") && errors.contains("makespan"), "{errors}");
}

#[test]
fn no_more_jobs_exist_than_j_allows() {
    let scratch = Scratch::new();
    scratch.write("jobs", "echo + >> events; sleep 0.15; echo - >> events\n".repeat(9));
    for (flags, most) in [("-j 3", 3), ("-j 3 --cpus 1", 3), ("-j 2 --cpus 4", 2), ("--cpus 2 --goal makespan", 2)] {
        scratch.write("events", "").ok(&format!("run jobs {flags}"));
        let existing = lines(&scratch, "events").into_iter().scan(0, |count, event| {
            *count += if event == "+" { 1 } else { -1 };
            Some(*count)
        });
        assert!((2..=most).contains(&existing.max().unwrap()), "{flags}");
    }
}

#[test]
fn a_shell_can_be_chosen_and_is_asked_what_it_lacks() {
    let scratch = Scratch::new();
    scratch.write("jobs", "echo '&>'\n\nfalse &> log\n");
    let errors = scratch.fails(1, "run jobs --shell bash");
    assert!(errors.contains("job 2, exit code 1") && !errors.contains("syntax"), "{errors}");
    let errors = String::from_utf8(scratch.run("run jobs").stderr).unwrap();
    assert_eq!(errors.contains("jobs:3: `&>` is bash's syntax"), !errors.contains("exit code 1"), "{errors}");
    assert!(scratch.fails(2, "run jobs --shell no-such-shell").contains("no such program"));
}

#[test]
fn a_job_that_fails_is_retried_and_only_its_last_try_counts() {
    let scratch = Scratch::new();
    scratch.write("jobs", "echo try >> a; wc -l < a; [ $(wc -l < a) = 3 ]\necho try >> b; sleep 0.03; exit 7\n");
    let output = scratch.run("run jobs --cpus 1 --retries 3 --joblog log -k");
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(1), &b"3\n"[..]));
    assert_eq!(["a", "b"].map(|name| lines(&scratch, name).len()), [3, 4]);
    let mut codes = logged(&scratch, 6);
    codes.sort();
    assert_eq!(codes, ["0", "7"]);
}

#[test]
fn a_halt_starts_no_more_jobs_and_may_end_the_others() {
    for (halt, ended) in [("--halt", 2), ("--halt now,fail=1", 1), ("--halt soon,fail=50%", 4)] {
        let scratch = Scratch::new();
        let waits = if ended == 1 { "sleep 100" } else { "until grep -q exit' '3 log; do sleep 0.02; done; sleep 0.2" };
        scratch.write("jobs", format!("{waits}\nexit 3\ntrue\ntrue\n"));
        let output = scratch.run(&format!("run jobs -j 2 --joblog log --json {halt}"));
        let result: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!((output.status.code(), logged(&scratch, 0).len()), (Some(1), ended), "{halt}");
        assert_eq!((&result["jobs"], &result["undone"]), (&json!(ended), &json!(4 - ended)));
    }
    assert!(Scratch::new().fails(2, "run jobs --halt soon,success=1").contains("fail=3"));
}

#[test]
fn the_joblog_is_gnu_parallels_and_reads_as_a_trace() {
    let scratch = Scratch::new();
    scratch.write("jobs.csv", "command\n\"echo a\nsleep 0.1\"\nkill $$\n").run("run jobs.csv -j 1 --joblog log");
    assert_eq!(lines(&scratch, "log")[0], "Seq\tHost\tStarttime\tJobRuntime\tSend\tReceive\tExitval\tSignal\tCommand");
    let expected = [["1", "2"], [":", ":"], ["2", "0"], ["0", "0"], ["0", "15"], ["echo a\0sleep 0.1", "kill $$"]];
    assert_eq!([0, 1, 5, 6, 7, 8].map(|column| logged(&scratch, column)), expected);
    assert!(number(&scratch.json("inspect log")["total_run_s"]) >= 0.1);
    assert!(scratch.fails(1, "run jobs.csv --joblog log --resume").contains("0 left to run"));

    assert!(scratch.write("notes", "mine\n").fails(1, "run jobs.csv --joblog notes --resume").contains("notes:1"));
    assert!(scratch.fails(2, "run jobs.csv --joblog jobs.csv").contains("overwritten"));
    assert!(scratch.fails(2, "run jobs.csv --joblog x --history ./x").contains("two outputs"));
    assert_eq!(scratch.read("notes"), "mine\n");
}

#[test]
fn a_killed_run_loses_neither_a_finished_job_nor_its_output() {
    let scratch = Scratch::new();
    let job = |name: &str| format!("echo {name} | tee -a ran\n");
    scratch.write("jobs", format!("[ -e go ] || sleep 100; {}{}{}", job("a"), job("b"), job("c")));
    let mut runner = start(&scratch, "run jobs -j 2 -k --joblog log");
    eventually("two have ended", || logged(&scratch, 0).len() == 2);
    assert!(scratch.fails(1, "run jobs --joblog log --resume").contains("still going on"));
    runner.kill().and_then(|()| runner.wait()).unwrap();

    scratch.write("go", "").write("log", scratch.read("log") + "1\t:\t17");
    assert_eq!(scratch.ok("run jobs -j 2 -k --joblog log --resume"), "a\nb\nc\n");
    assert_eq!(
        (lines(&scratch, "ran"), logged(&scratch, 0)),
        (["b", "c", "a"].map(String::from).into(), ["2", "3", "1"].map(String::from).into())
    );
    assert!(!scratch.path("log.turnaround-output").exists());
    assert_eq!(scratch.json("run jobs --joblog log --resume")["done_earlier"], 3);
}

#[test]
fn resuming_goes_by_the_commands_and_not_by_their_places() {
    let scratch = Scratch::new();
    scratch.write("jobs", "echo a\necho a\necho b; [ -e fixed ]\n").run("run jobs --joblog log");
    scratch.write("jobs", "echo new\necho b; [ -e fixed ]\necho a\necho a\necho a\n").write("fixed", "");
    let output = scratch.run("run jobs -k --joblog log --resume");
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(1), &b"new\na\n"[..]));
    assert!(String::from_utf8(output.stderr).unwrap().contains("job 2, exit code 1 in an earlier run"));
    assert_eq!(scratch.ok("run jobs --joblog log --resume-failed"), "b\n");
    assert_eq!(scratch.ok("run jobs --joblog log --resume"), "");
    let (out, errors) = scratch.write("jobs", "echo  a\n").both("run jobs --joblog log --resume");
    assert!(out == "a\n" && errors.contains("and 5 more, which the list does not"), "{errors}");
}

#[test]
fn commands_that_differ_only_in_a_name_are_told_apart_by_their_own_pasts() {
    let scratch = Scratch::new();
    for (name, seconds) in [("a", 0.3), ("b", 0.0), ("c", 0.9)] {
        scratch.write(&format!("{name}.in"), format!("echo {name}; sleep {seconds:.1}"));
    }
    scratch.write("jobs", "env X=1 sh -e a.in\nsh -e b.in\nnice sh -e c.in\n").write(".turnaround-history.csv", "");
    let order = |flags: &str| scratch.ok(&format!("run jobs -j 1 {flags}")).replace('\n', "");
    assert_eq!(["--goal makespan", "--goal makespan", "", "--no-history"].map(order), ["abc", "cab", "bac", "abc"]);
    assert_eq!(scratch.json("inspect .turnaround-history.csv")["jobs"], 9);
}

#[test]
fn new_commands_are_forecast_by_the_argument_that_explains_a_stored_history() {
    let scratch = Scratch::new();
    scratch.write("history.csv", include_str!("../fixtures/history-1.csv")).write("sim", "");
    let jobs = "sh sim --seed 900000 --steps 20\nsh sim --seed 1000 --steps 700\nsh sim --seed 500000 --steps 90\n";
    scratch.write("jobs", jobs).ok("run jobs -j 1 --goal makespan --history history.csv --joblog log");
    assert_eq!(logged(&scratch, 0), ["2", "3", "1"]);
    assert!(scratch.read("history.csv").contains(",sh sim,'--seed --steps,700,"));
}

#[test]
fn a_pro_log_gains_the_columns_of_a_history_and_keeps_its_rows() {
    let scratch = Scratch::new();
    let before = include_str!("../fixtures/pro-log-1.csv");
    scratch
        .write("h.csv", before)
        .write("jobs", "wc -c 'my file'\n")
        .write("my file", "12345")
        .ok("run jobs --history h.csv");
    scratch.ok("profile true --sizes 1 -o h.csv --append");
    let (rows, earlier) = (lines(&scratch, "h.csv"), Vec::from_iter(before.lines()));
    assert_eq!(rows[0], format!("{},command,file_bytes", earlier[0]));
    assert!(earlier.iter().zip(&rows).skip(1).all(|(old, new)| *new == format!("{old},,")));
    assert!(rows[earlier.len()].ends_with(",wc -c 'my file',''my file' 5") && rows[earlier.len() + 1].ends_with(",,"));
    let read = scratch.json("inspect h.csv");
    assert_eq!((&read["jobs"], &read["warnings"]), (&json!(earlier.len() + 1), &json!([])));
}

#[test]
fn files_are_found_as_the_shell_finds_them_and_outputs_are_no_inputs() {
    let scratch = Scratch::new();
    std::fs::create_dir(scratch.path("d")).unwrap();
    scratch.write("d/a.in", "123").write("d/b.in", "12345").write("jobs", "cd d&&sort -o out *.in\nwc ~/d/a.in\n");
    for _ in 0..2 {
        assert!(
            scratch
                .command("run jobs -j 1 --policy fcfs --history h.csv")
                .env("HOME", scratch.path(""))
                .output()
                .unwrap()
                .status
                .success()
        );
    }
    let sizes = Vec::from_iter(lines(&scratch, "h.csv").iter().map(|row| row.split(',').nth(4).unwrap().to_owned()));
    assert_eq!(sizes, ["input_size", "8", "3", "8", "3"]);
}

#[test]
fn a_halt_keeps_the_failure_of_a_job_that_waited_for_its_retry() {
    let scratch = Scratch::new();
    let busy = "until [ -e a ]; do :; done; i=0; while [ $i -lt 100000 ]; do i=$((i+1)); done; exit 2";
    scratch.write("jobs", format!("sleep 0.2; touch a; exit 1\n{busy}\n"));
    let errors = scratch.fails(1, "run jobs -j 2 --cpus 1 --policy fcfs --retries 1 --halt");
    assert!(errors.contains("2 of 2 jobs failed:"), "{errors}");
}
