//! When a comparison may speak, and from what state of the machine it starts.

use serde_json::json;

use crate::support::{Scratch, close, learnable_log, number};

fn table(header: &str, jobs: u64, row: impl Fn(u64) -> String) -> String {
    (0..jobs).fold(format!("{header}\n"), |table, job| table + &row(job) + "\n")
}

#[test]
fn scored_jobs_wait_behind_the_training_jobs_unless_they_start_cold() {
    let scratch = Scratch::new();
    // Job i arrives at 10 i and starts at 50 i. Jobs 42 to 59 are scored.
    scratch.write("t.csv", table("arrival_s,run_s,requested_s,width", 60, |job| format!("{},50,60,2", 10 * job)));
    let warm = scratch.json("batch t.csv --capacity 2 --policy all");
    assert_eq!((&warm["cold_start"], &warm["inherited"]), (&json!(false), &json!({"running": 1, "waiting": 33})));
    for row in warm["policies"].as_array().unwrap() {
        close(&row["mean_wait_s"], 40.0 * 50.5, 1e-9);
        close(&row["utilisation"], 1.0, 1e-9);
    }
    let cold = scratch.json("batch t.csv --capacity 2 --policy easy --cold-start");
    close(&cold["policies"][0]["mean_wait_s"], 40.0 * 8.5, 1e-9);
    assert!(scratch.ok("batch t.csv --capacity 2 --policy easy --cold-start").contains("starts cold"));
    assert!(scratch.ok("compare t.csv --policy fcfs").contains("starts cold"));

    // At a load of 2, the 42 earlier jobs span 1,050 s, and the first scored one follows 1,050 ÷ 41 s later.
    scratch.ok("batch t.csv --capacity 2 --policy easy --load 2 --jobs-out out.csv");
    let first = scratch.read("out.csv").lines().nth(1).unwrap().split(',').nth(4).unwrap().parse::<f64>().unwrap();
    close(&json!(first - 420.0), 2100.0 - 1050.0 * 42.0 / 41.0, 1e-9);
}

#[test]
fn a_replay_that_cannot_carry_a_verdict_gets_none() {
    let scratch = Scratch::new();
    let log = |arrival: fn(u64) -> u64| {
        table("arrival_s,run_s,user", 400, |job| format!("{},{},u{}", arrival(job), job % 5 * 10 + 10, job % 5))
    };
    for (log, reason) in [
        (log(|job| job * 100), "no job ever waits; try --load 0.8"),
        (log(|job| job * 10), "the queue only grows; try --load 0.8"),
        (log(|job| job / 40 * 5000), "too few independent stretches of waiting (3, "),
    ] {
        scratch.write("t.csv", log);
        for command in ["compare t.csv --policy neural-mlfq", "batch t.csv --capacity 1 --policy easy++"] {
            let gain = &scratch.json(command)["gain"];
            assert!(gain["reliable"] == false && gain["reason"].as_str().unwrap().contains(reason), "{gain}");
            let text = scratch.ok(&format!("{command} --report r.html"));
            for shown in [text, scratch.read("r.html")] {
                assert!(shown.contains("No verdict on") && shown.contains(reason) && !shown.contains(" cuts mean"));
            }
        }
    }
    let gain = &scratch.write("t.csv", learnable_log(1500)).json("compare t.csv --load 0.8")["gain"];
    assert!(gain["reliable"] == true && gain.get("reason").is_none(), "{gain}");

    scratch.write("t.csv", table("run_s,user", 200, |job| format!("{},u{}", job % 5 + 1, job % 5)));
    for command in ["compare t.csv --load 1.05", "batch t.csv --capacity 2"] {
        assert!(scratch.json(command)["gain"]["reason"].as_str().unwrap().ends_with("try --load 0.8"), "{command}");
    }
}

#[test]
fn a_guessed_capacity_that_the_log_contradicts_gets_no_verdict() {
    let scratch = Scratch::new();
    // One user's jobs, which waited an hour for those of others. Alone, every second one would wait ten seconds.
    let row = |job: u64| format!("{},10,20,4,{}", job / 2 * 100, 3600 + job % 2 * 10);
    scratch.write("t.csv", table("arrival_s,run_s,requested_s,width,recorded_wait_s", 400, row));
    let gain = &scratch.json("batch t.csv --policy easy++")["gain"];
    let reason = "the capacity was guessed, and gives a mean wait of 5.00 s under easy where the log records 60.1 min";
    assert!(gain["reason"].as_str().unwrap().starts_with(reason), "{gain}");
    assert_eq!(scratch.json("batch t.csv --policy easy++ --capacity 4")["gain"]["reliable"], true);
}

#[test]
fn a_fixed_policy_takes_no_forecast() {
    let scratch = Scratch::new();
    let run = |job: u64| job * job % 97 + 1;
    scratch.write(
        "t.csv",
        table("arrival_s,run_s,width", 300, |job| format!("{},{},{}", job * 30, run(job), job % 4 + 1)),
    );
    scratch.write("truth.csv", table("job,estimate_s", 300, |job| format!("{},{}", job + 1, run(job))));
    let [plain, told] = ["", "--forecasts truth.csv"]
        .map(|flags| scratch.json(&format!("batch t.csv --capacity 5 --policy all {flags}"))["policies"].clone());
    let pairs = plain.as_array().unwrap().iter().zip(told.as_array().unwrap());
    let (fixed, others): (Vec<_>, Vec<_>) = pairs.partition(|(row, _)| row["kind"] == "fixed");
    assert!(fixed.len() == 5 && fixed.iter().all(|(plain, told)| plain == told));
    assert!(others.iter().any(|(plain, told)| plain["policy"] == "neural-easy" && told["oracle"] == true));
}

#[test]
fn sentences_hold_on_degenerate_jobs() {
    let scratch = Scratch::new();
    let equal = scratch.write("equal.csv", table("run_s", 80, |_| "5".to_owned())).ok("compare equal.csv --load 0.8");
    assert!(equal.contains("No difference was shown") && !equal.contains("-0.0"), "{equal}");
    assert!(scratch.write("one.csv", "run_s\n5\n").fails(1, "train one.csv").contains("has only 1"));
    // The median lies between two kinds of job.
    scratch.write("two.csv", table("run_s,program", 100, |job| ["1,a", "1000,b"][job as usize % 2].to_owned()));
    scratch.ok("train two.csv --holdout 0 -o model");
    assert_eq!(scratch.both("predict two.csv --model model").1, "");
}

#[test]
fn an_exercise_is_answered_in_its_own_units() {
    let scratch = Scratch::new();
    scratch.write("t.txt", "job arrival burst\nA 0 3000\nB 2500 5\n");
    let (text, notes) = scratch.both("replay t.txt --policy fcfs");
    let mean = text.lines().find(|line| line.starts_with("mean turnaround")).unwrap();
    assert!(mean.ends_with(" 1752.5") && !text.contains(" ms") && !text.contains(" s\n"), "{text}");
    assert_eq!(notes.matches("name no unit").count(), 1);
    assert_eq!(number(&scratch.json("replay t.txt --policy fcfs")["policies"][0]["mean_turnaround_s"]), 1.7525);
}
