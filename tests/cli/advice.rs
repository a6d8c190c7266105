//! `slurm advise` and `slurm eta`, beside scripts that stand in for Slurm's commands.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::own_slurm::row;
use crate::support::{Scratch, number, project, shared};

/// 2027-01-15T08:00:00.
const NOW: u64 = 1_800_000_000;
const CONFIG: &str = "PriorityType = priority/multifactor\nPriorityWeightAge = 1000\nSelectTypeParameters = CR_CPU
SchedulerParameters = time_min_as_soft_limit\nSLURM_VERSION = 24.11.5\n";
const STAND_IN: &str = r#"#!/bin/sh
case "${0##*/} $*" in
"scontrol ") cat >>updates ;;
scontrol*) eval cat "\${$#}" ;;
squeue*) separator=$(echo "$*" | sed 's/.*JobID:\([^,]*\),.*/\1/'); sed "s/;/$separator/g" queue ;;
sacct*) echo "no database" >&2; exit 1 ;;
*) cat "${0##*/}.txt" ;;
esac
"#;

/// A row of `squeue` for a job of ten hours that came a minute ago, with some cells replaced.
fn job(id: &str, changes: &[(usize, &str)]) -> String {
    let came = "2027-01-15T07:59:00";
    let record = id.split(['_', '+']).next().unwrap();
    let mut cells = [
        id,
        record,
        "PENDING",
        "Priority",
        "ann",
        "a",
        "normal",
        "main",
        "name",
        "4",
        "1",
        "1",
        "cpu=4,node=1",
        "10:00:00",
        "0:00",
        came,
        came,
        "N/A",
        "",
        "(null)",
        "1",
        "N/A",
        "N/A",
        "OK",
        "(null)",
    ];
    changes.iter().for_each(|&(place, cell)| cells[place] = cell);
    cells.join(";") + ";\n"
}

struct Cluster(Scratch);

impl Cluster {
    fn new(queue: &[String], factors: &str) -> Self {
        let scratch = Scratch::new();
        for name in ["scontrol", "squeue", "sprio", "sdiag", "sinfo", "sacct", "sacctmgr"] {
            fs::set_permissions(scratch.write(name, STAND_IN).path(name), fs::Permissions::from_mode(0o755)).unwrap();
        }
        scratch
            .write("config", CONFIG)
            .write("nodes", "NodeName=n1 CPUTot=4\n")
            .write("partitions", "PartitionName=main Nodes=n1\n");
        scratch
            .write("sdiag.txt", format!("sdiag output at Friday ({NOW})\n"))
            .write("sinfo.txt", "")
            .write("reservations", "");
        scratch.write("queue", queue.concat()).write("sprio.txt", factors).write("updates", "");
        Self(scratch)
    }

    fn command(&self, line: &str) -> Command {
        let mut command = self.0.command(&format!("slurm {line}"));
        command.env("PATH", format!("{}:/usr/bin:/bin", self.0.path("").display())).env("STATE_DIRECTORY", "state");
        command
    }

    /// Its JSON, and the updates that it made.
    fn ask(&self, line: &str) -> (Value, Vec<String>) {
        self.0.write("updates", "");
        let output = self.command(&format!("{line} --json")).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        (serde_json::from_slice(&output.stdout).unwrap(), self.0.read("updates").lines().map(str::to_owned).collect())
    }
}

const ADVISE: &str = "advise --once --policy slurm-sorted:soft=0.1";

#[test]
fn it_changes_nothing_unasked_and_nothing_that_others_have_set() {
    let queue = [
        job("1", &[(8, "$(reboot)\n9|9")]),
        job("2", &[(14, "5:00")]),
        job("3", &[]),
        job("4+0", &[(21, "4")]),
        job("5_[1-9%2]", &[(22, "2027-02-01T00:00:00")]),
        job("6", &[(2, "RUNNING"), (17, "2027-01-15T07:59:30")]),
        job("7", &[(3, "JobHeldUser"), (16, "N/A")]),
        job("8", &[(16, "2027-01-13T00:00:00"), (3, "AssocGrpCPUMinutesLimit")]),
    ];
    let cluster = Cluster::new(&queue, "1 0\n2 0\n3 77\n4 0\n5 0\n8 0\n");
    let (proposed, updates) = cluster.ask(ADVISE);
    assert!(updates.is_empty() && proposed["changes"].as_array().unwrap().len() == 6);
    // 40 CPU-hours are 45% of the way from a thousand CPU-days down to a CPU-minute, or 29 steps of 64.
    let expected = [
        "update JobId=8 SiteFactor=1000",
        "update JobId=1 SiteFactor=453 TimeMin=64",
        "update JobId=2 SiteFactor=453",
        "update JobId=4+0 SiteFactor=453",
        "update JobId=5_[1-9] SiteFactor=453",
        "update JobId=3 TimeMin=64",
    ];
    assert_eq!(cluster.ask(&format!("{ADVISE} --apply")).1, expected);
    assert_eq!(cluster.ask(&format!("{ADVISE} --apply --max-updates 2")).1, expected[..2]);

    // Since then, an administrator has changed the factor of job 2.
    cluster.0.write("queue", job("1", &[(14, "1:04:00")]) + &queue[1]).write("sprio.txt", "1 453\n2 9\n");
    assert!(cluster.ask(&format!("{ADVISE} --apply")).1.is_empty());
    cluster.0.write("updates", "");
    // The stand-in changes no job, which the adviser notices.
    assert_eq!(cluster.command("advise --undo").output().unwrap().status.code(), Some(1));
    assert_eq!(cluster.0.read("updates"), "update JobId=1 SiteFactor=0 TimeMin=0\n");
}

#[test]
fn soft_limits_are_withdrawn_where_they_are_unsafe() {
    for (file, text) in [
        ("config", CONFIG.replace("time_min_as_soft_limit", "bf_continue")),
        ("config", CONFIG.replace("24.11", "23.02")),
        ("reservations", "ReservationName=repair StartTime=2027-01-15T20:00:00\n".to_owned()),
    ] {
        let cluster = Cluster::new(&[job("1", &[])], "1 0\n");
        assert_eq!(cluster.ask(&format!("{ADVISE} --apply")).1, ["update JobId=1 SiteFactor=453 TimeMin=64"]);
        cluster.0.write("queue", job("1", &[(14, "1:04:00")])).write("sprio.txt", "1 453\n").write(file, text);
        assert_eq!(cluster.ask(&format!("{ADVISE} --apply")).1, ["update JobId=1 TimeMin=0"]);
    }
}

#[test]
fn it_outlasts_a_controller_that_is_down_and_admits_no_second_adviser() {
    use std::io::BufRead;
    let cluster = Cluster::new(&[job("1", &[])], "1 0\n");
    fs::rename(cluster.0.path("sdiag.txt"), cluster.0.path("away")).unwrap();
    let mut first =
        cluster.command("advise --interval 10ms").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut warnings = std::io::BufReader::new(first.stderr.take().unwrap()).lines();
    assert!(warnings.next().unwrap().unwrap().contains("this round is skipped"));
    let second = cluster.command("advise --once").output().unwrap();
    fs::rename(cluster.0.path("away"), cluster.0.path("sdiag.txt")).unwrap();
    let said = std::io::BufReader::new(first.stdout.take().unwrap()).lines().nth(1);
    first.kill().and_then(|()| first.wait()).unwrap();
    assert!(String::from_utf8_lossy(&second.stderr).contains("another adviser is running"));
    assert_eq!(said.unwrap().unwrap(), "would update JobId=1 SiteFactor=453");
}

#[test]
fn a_state_of_format_1_still_says_what_to_undo() {
    let cluster = Cluster::new(&[job("124", &[(14, "1:21:00")])], "124 8750\n");
    fs::create_dir(cluster.0.path("state")).unwrap();
    cluster.0.write("state/state.json", include_str!("../fixtures/adviser-state-1.json"));
    cluster.command("advise --undo").output().unwrap();
    assert_eq!(cluster.0.read("updates"), "update JobId=124 SiteFactor=0 TimeMin=0\n");
}

#[test]
fn eta_follows_the_real_priorities_and_the_age_of_the_running_job() {
    let running = job("1", &[(2, "RUNNING"), (17, "2027-01-14T22:10:00"), (18, "n1")]);
    let queue = [running, job("2", &[]), job("3", &[(20, "5000")]), job("4", &[(3, "Dependency"), (16, "N/A")])];
    let cluster = Cluster::new(&queue, "");
    cluster.0.write("config", format!("{CONFIG}PrivateData = jobs,usage\n"));
    let (answer, _) = cluster.ask("eta");
    let [later, sooner, blocked] = [0, 1, 2].map(|place| &answer["jobs"][place]);
    assert!(number(&sooner["start_p50_s"]) <= 600.0 && number(&later["start_p50_s"]) > 1800.0, "{answer}");
    let times = ["start_p10_s", "start_p50_s", "start_p90_s", "end_p90_s"].map(|key| number(&later[key]));
    assert!(
        times.is_sorted() && blocked["start_p50_s"].is_null() && answer["warnings"].to_string().contains("PrivateData")
    );
    let new = cluster.ask("eta --cpus 4 --time 4h").0;
    assert!(new["jobs"][0]["job"] == "new" && number(&new["jobs"][0]["start_p50_s"]) > times[1], "{new}");
    assert_eq!(cluster.ask("eta --cpus 5").0["jobs"][0]["reason"], "it is too large for its partition's nodes");
    assert_eq!(cluster.command("eta 99").output().unwrap().status.code(), Some(1));
}

/// Jobs of one CPU, one at a time. Each runs for ten minutes of its hour, but for the last two.
fn backtest(last_runs: u64) -> Value {
    let (mut log, mut free) = ("JobID|User|Submit|Start|End|Timelimit|NCPUS\n".to_owned(), 0);
    for job in 0..100 {
        let (submit, start) = (3000 * (job / 2) + 60 * (job % 2), free.max(3000 * (job / 2)));
        free = start + if job < 98 { 600 } else { last_runs };
        log += &format!("{}|ann|{}|{}|{}|01:00:00|1\n", job + 1, NOW + submit, NOW + start, NOW + free);
    }
    let scratch = Scratch::new();
    scratch.write("log", log).write("conf", "NodeName=n\nPartitionName=p Nodes=n");
    scratch.json("slurm eta --backtest log --slurm-conf conf")["accuracy"].clone()
}

#[test]
fn the_backtest_learns_from_the_past_and_does_not_see_the_future() {
    let errors = |accuracy: &Value| [0, 1, 2].map(|row| (number(&accuracy[row]["mean_error_s"]) / 10.0).round() * 10.0);
    let usual = backtest(600);
    assert_eq!((errors(&usual), &usual[0]["jobs"]), ([0.0, 3000.0, 540.0], &json!(15)));
    assert_eq!(errors(&backtest(600 + 15 * 100))[0], 100.0);
}

#[test]
fn the_verdict_splits_the_gain_and_says_how_to_collect_it() {
    let line = format!("batch {} --policy slurm-advised:soft=0.5", project("data/example-cluster"));
    let (result, text) = (Scratch::new().json(&line), Scratch::new().ok(&line));
    assert_eq!(
        [&result["gain"]["against"], &result["advice"]["gain_of_learning"]["against"]],
        ["slurm", "slurm-sorted"]
    );
    assert!(text.lines().last().unwrap().starts_with("  turnaround slurm advise --apply --policy "), "{text}");
    let sorted = Scratch::new().json(&line.replace("advised", "sorted"));
    assert_eq!(
        sorted["advice"]["conf_lines"],
        json!(["SchedulerParameters=bf_window=2880,bf_continue,time_min_as_soft_limit"])
    );
}

#[test]
#[ignore = "needs ../shared"]
fn advice_shortens_the_waits_of_kth() {
    let files = format!(
        "{} --slurm-conf {}",
        shared("logs/KTH-SP2-1996-2.1-cln.swf.gz"),
        shared("reference/slurm/KTH-fair-share.conf")
    );
    let result = Scratch::new().json(&format!("batch {files} --policy slurm-advised"));
    let [advised, own] =
        ["slurm-advised", "slurm"].map(|policy| number(&row(&result, policy)["mean_bounded_slowdown"]));
    assert!(advised < 0.8 * own, "{advised} {own}");
}
