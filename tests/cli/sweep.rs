use std::process::Stdio;

use crate::support::{Scratch, learnable_log, mean_turnaround, number};

const PLAN: &str = r#"
traces = ["log.csv"]
policies = ["mlfq-tuned", "neural-mlfq", "rr:quantum=50ms", "srpt"]
loads = [0.5, 0.9]
cpus = [1, 2]
seeds = [1, 2]
"#;

fn with_plan(plan: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("log.csv", learnable_log(1500)).write("plan.toml", plan);
    scratch
}

fn files_in(scratch: &Scratch, folder: &str) -> usize {
    std::fs::read_dir(scratch.path(folder)).map_or(0, Iterator::count)
}

/// One figure of the row that starts so.
fn figure(results: &str, start: &str, column: &str) -> f64 {
    let column = results.lines().next().unwrap().split(',').position(|name| name == column).unwrap();
    results.lines().find(|row| row.starts_with(start)).unwrap().split(',').nth(column).unwrap().parse().unwrap()
}

#[test]
fn results_are_those_of_compare_on_any_threads_and_after_a_kill() {
    let scratch = with_plan(PLAN);
    scratch.ok("sweep plan.toml -o one --threads 1");
    let results = scratch.read("one/results.csv");
    assert_eq!((results.lines().count(), files_in(&scratch, "one/models")), (33, 2));
    let compared = scratch.json("compare log.csv --load 0.9 --cpus 2 --seed 2");
    for policy in ["neural-mlfq", "mlfq-tuned"] {
        assert_eq!(
            figure(&results, &format!("log.csv,{policy},0.9,2,2,"), "mean_turnaround_s"),
            mean_turnaround(&compared, policy)
        );
    }

    let mut killed = scratch.command("sweep plan.toml -o two --threads 2").stdout(Stdio::null()).spawn().unwrap();
    while files_in(&scratch, "two/cells") < 3 && killed.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
    killed.kill().and_then(|()| killed.wait()).unwrap();
    assert!(number(&scratch.json("sweep plan.toml -o two --threads 2")["ran"]) < 32.0);
    assert_eq!(scratch.read("two/results.csv"), results);
    assert_eq!(scratch.json("sweep plan.toml -o two")["ran"], 0);

    scratch.write("log.csv", learnable_log(60));
    assert_eq!(scratch.json("sweep plan.toml -o two")["ran"], 32);
    assert!(scratch.read("two/report.html").contains("<svg"));
}

#[test]
fn a_task_that_another_build_planned_is_refused() {
    let scratch = Scratch::new();
    scratch.write("orders.json", r#"{"code_digest": "older", "inputs": [], "tasks": [[]]}"#);
    assert!(scratch.fails(1, "sweep orders.json -o out --task 0").contains("another build"));
}

#[test]
fn a_failed_cell_is_reported_and_stops_no_other() {
    let scratch = with_plan("traces = ['log.csv', 'missing.csv']\npolicies = ['fcfs', 'rr:quantum=1ns', '=typo']");
    let error = scratch.fails(1, "sweep plan.toml -o out");
    assert!(
        error.contains("5 of 6 cells failed") && error.contains("budget") && error.contains("cannot read missing.csv"),
        "{error}"
    );
    let results = scratch.read("out/results.csv");
    assert!(results.contains("log.csv,fcfs,,1,1,0.0,ok,") && results.contains("log.csv,'=typo,"), "{results}");
    for (plan, cause) in [
        ("policies = ['fcfs']\nlodas = [1]", "plan.toml:2"),
        ("policies = []", "empty"),
        ("policies = ['fcfs']\nloads = [0]", "above 0"),
    ] {
        assert!(scratch.write("plan.toml", plan).fails(1, "sweep plan.toml -o out").contains(cause));
    }
}

#[test]
fn a_plan_is_read_from_its_own_folder() {
    let scratch = Scratch::new();
    std::fs::create_dir(scratch.path("sub")).unwrap();
    scratch.write("sub/t.csv", "run_ms,other_ms\n4,9\n").write("sub/t.toml", "levels = [{ quantum = '1ms' }]");
    scratch.write(
        "sub/p.toml",
        "traces = ['t.csv', { path = 't.csv', columns = ['run=other_ms'] }]\npolicies = ['mlfq:table=t.toml', 'all']",
    );
    scratch.ok("sweep sub/p.toml -o out");
    let results = scratch.read("out/results.csv");
    assert_eq!(["t.csv,mlfq:", "t.csv #2,mlfq:"].map(|start| figure(&results, start, "makespan_s")), [0.004, 0.009]);
    assert!(results.contains("t.csv,neural-mlfq,,1,1,0.0,skipped,"));
}

#[test]
fn batch_is_swept_too() {
    let scratch = with_plan(
        "command = 'batch'\ntraces = ['log.csv']\npolicies = ['easy', 'neural-easy']\ncpus = [1, 2]\nloads = [0.9]",
    );
    scratch.ok("sweep plan.toml -o out");
    let direct = scratch.json("batch log.csv --capacity 2 --load 0.9");
    for policy in ["easy", "neural-easy"] {
        assert_eq!(
            figure(&scratch.read("out/results.csv"), &format!("log.csv,{policy},0.9,2,"), "mean_turnaround_s"),
            mean_turnaround(&direct, policy)
        );
    }
}

#[test]
#[cfg(unix)]
#[ignore = "needs Slurm: run it under .ci/with-slurm"]
fn slurm_gives_the_same_bytes_within_its_array_limit_though_tasks_are_lost() {
    assert!(
        std::env::var_os("TURNAROUND_TEST_SLURM").is_some(),
        "this test submits jobs only to the Slurm of .ci/with-slurm"
    );
    let scratch = with_plan(PLAN);
    scratch.ok("sweep plan.toml -o here");
    assert!(scratch.fails(1, "sweep plan.toml -o there --on slurm --partition nowhere").contains("partition"));

    // An sbatch that loses the first task of the first two arrays.
    let sbatch = "#!/bin/sh\nfor script; do :; done\n[ -e lost-2 ] || sed -i '1a [ $SLURM_ARRAY_TASK_ID = 0 ] && exit 1' \"$script\"\n\
                  [ -e lost-1 ] && touch lost-2\ntouch lost-1\nPATH=${PATH#*:} exec sbatch \"$@\"\n";
    std::fs::set_permissions(
        scratch.write("sbatch", sbatch).path("sbatch"),
        std::os::unix::fs::PermissionsExt::from_mode(0o755),
    )
    .unwrap();
    let path = format!("{}:{}", scratch.path("").display(), std::env::var("PATH").unwrap());
    assert!(
        scratch
            .command("sweep plan.toml -o there --on slurm --partition main")
            .env("PATH", path)
            .status()
            .unwrap()
            .success()
    );
    assert!(scratch.path("lost-2").exists());
    assert_eq!(scratch.read("there/results.csv"), scratch.read("here/results.csv"));
}
