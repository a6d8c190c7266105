//! A week of homework: small tables, their steps, marks, and Linux's tasks.

use serde_json::{Value, json};

use crate::support::{Scratch, close, mean_turnaround, number};

/// Stallings's example.
const FIVE: &str = "job,arrival,burst\nA,0,3\nB,2,6\nC,4,4\nD,6,5\nE,8,2\n";

fn with_five() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("five.csv", FIVE);
    scratch
}

fn in_ms(rows: &Value, key: &str) -> Vec<f64> {
    rows.as_array().unwrap().iter().map(|row| (number(&row[key]) * 1e3).round()).collect()
}

#[test]
fn the_books_answers_come_out_under_their_usual_names() {
    let scratch = with_five();
    for (policy, finishes) in [
        ("FIFO", [3, 9, 13, 18, 20]),
        ("rr:quantum=1ms", [4, 18, 17, 20, 15]),
        ("rr:quantum=4ms", [3, 17, 11, 20, 19]),
        ("spn", [3, 9, 15, 20, 11]),
        ("srt", [3, 15, 8, 20, 10]),
        ("hrrn", [3, 9, 13, 20, 15]),
    ] {
        let result = scratch.json(&format!("replay five.csv --ties arrivals-first --policy {policy}"));
        assert_eq!(in_ms(&result["policies"][0]["jobs"], "finish_s"), finishes.map(f64::from), "{policy}");
    }
}

#[test]
fn the_rule_for_ties_is_named_only_where_it_matters() {
    let scratch = with_five();
    let (text, warnings) = scratch.both("replay five.csv --policy rr:quantum=1ms");
    assert!(
        text.contains("It was expired-first") && text.contains("arrivals-first, the mean turnaround is 10.8"),
        "{text}"
    );
    assert!(!warnings.contains("warning"), "{warnings}");
    assert!(!scratch.ok("replay five.csv --policy fcfs --policy rr:quantum=9ms").contains("ties"));
}

#[test]
fn each_policy_gets_a_chart_and_rows_and_the_headline_counts_oracles() {
    let scratch = with_five();
    let (text, warnings) = scratch.both("compare five.csv --policy fcfs --policy sjf --report page.html");
    assert!(text.contains("| A | B | C | D | E |") && text.contains("| A | B | E | C | D |"), "{text}");
    let means = Vec::from_iter(text.lines().filter(|line| line.starts_with("mean ")).flat_map(str::split_whitespace));
    assert_eq!(means, ["mean", "8.6", "4.6", "4.6", "mean", "7.6", "3.6", "3.6"]);
    assert!(!warnings.contains("load") && !text.contains("load"), "{warnings}");
    let page = scratch.read("page.html");
    assert!(page.contains("here is 7.6, under sjf (oracle). Without an oracle it is 8.6, under fcfs."));
    assert_eq!([page.matches("<h3>The schedule under").count(), page.matches("<h3>The jobs under").count()], [2, 2]);
}

#[test]
fn steps_give_the_ready_jobs_and_the_reason() {
    let scratch = with_five();
    let at_nine = &scratch.json("replay five.csv --policy hrrn --steps")["steps"][0]["decisions"][2];
    let ready =
        [("C", "ratio 2.25"), ("D", "ratio 1.6"), ("E", "ratio 1.5")].map(|(job, by)| json!({"job": job, "by": by}));
    assert_eq!([&at_nine["ready"], &at_nine["job"]], [&json!(ready), &json!("C")]);
    let text = scratch.ok("replay five.csv --policy srtf --steps --window 4ms..5ms");
    assert!(
        text.contains("C arrives") && text.contains("C (4 left), B (5 left)  C     it has the least time left"),
        "{text}"
    );
}

#[test]
fn marking_finds_where_an_answer_went_wrong() {
    let scratch = with_five();
    let check = |policy: &str, finishes: [u32; 5]| {
        let rows = "abcde".chars().zip(finishes).map(|(job, finish)| format!("{job};{finish}\n"));
        scratch.write("answers.csv", format!("My answers\nProcess;Completion Time\n{}", String::from_iter(rows)));
        scratch.json(&format!("replay five.csv --policy {policy} --check answers.csv"))["check"].clone()
    };
    let flawless = check("fcfs", [3, 9, 13, 18, 20]);
    assert_eq!([&flawless["right"], &flawless["first_difference"]], [&json!(5), &Value::Null]);

    let other_rule = check("rr:quantum=1ms", [4, 18, 17, 20, 15]);
    assert_eq!(
        [&other_rule["ties"], &other_rule["first_difference"]["time_s"]],
        [&json!("arrivals-first"), &json!(0.002)]
    );
    // At 10, B and D both have 5 left.
    let other_equal = check("srtf", [3, 20, 8, 15, 10]);
    assert!(other_equal["explanation"].as_str().unwrap().contains("at time 10: B runs"), "{other_equal}");
    assert!(other_equal["explanation"].as_str().unwrap().contains("a tie rule that prefers D"), "{other_equal}");
    let mistaken = check("sjf", [3, 9, 20, 16, 11]);
    assert_eq!([&mistaken["right"], &mistaken["first_difference"]["time_s"]], [&json!(3), &json!(0.011)]);
    assert!(mistaken["explanation"].as_str().unwrap().contains("No tie rule"), "{mistaken}");

    for (finishes, cause) in [
        ([3, 9, 13, 18, 9], "E cannot finish so soon"),
        ([3, 9, 13, 18, 21], "all the work is done"),
        ([3, 7, 9, 12, 12], "the turnarounds"),
    ] {
        assert!(check("fcfs", finishes)["explanation"].as_str().unwrap().contains(cause), "{cause}");
    }

    scratch.write("answers.csv", "job,finish\nA,3\nZ,4\n");
    assert!(scratch.fails(1, "replay five.csv --policy fcfs --check answers.csv").contains("answers.csv:3: job `Z`"));
}

#[test]
fn answers_are_in_the_unit_of_the_table() {
    let scratch = Scratch::new();
    for (unit, runs, finishes) in [
        ("ms", [3000.0, 2000.0], [3000.0, 5000.0]),
        ("s", [0.25, 0.5], [0.25, 0.75]),
        ("min", [10.0, 6.0], [10.0, 16.0]),
    ] {
        scratch.write("t.csv", format!("job,run_{unit}\nA,{}\nB,{}\n", runs[0], runs[1]));
        scratch.write("a.csv", format!("job,finish\nA,{}\nB,{}\n", finishes[0], finishes[1]));
        assert_eq!(scratch.json("replay t.csv --policy fcfs --check a.csv")["check"]["right"], 2, "{unit}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn real_commands_run_by_their_priority() {
    let scratch = Scratch::new();
    scratch
        .write("jobs.csv", "command,priority\necho low >> order,3\necho high >> order,1\n")
        .write("plain.txt", "true\n");
    scratch.ok("run jobs.csv --cpus 1 --max-started 1 --policy priority");
    assert_eq!(scratch.read("order"), "high\nlow\n");
    assert!(scratch.fails(1, "run plain.txt --policy priority").contains("the column `priority`"));
}

#[test]
fn homework_follows_its_seed_and_on_request_has_no_tie() {
    let scratch = Scratch::new();
    let policies = "--policy rr:quantum=2ms --policy rr:quantum=3ms --policy srtf --policy hrrn --policy priority";
    let has_tie = |flags: &str| {
        scratch.ok(&format!("generate --homework --jobs 7 {flags} -o set.csv"));
        let text = scratch.ok(&format!("replay set.csv {policies} --steps"));
        text.contains("rule for ties") || text.contains("among equals")
    };
    assert!((1..9).any(|seed| has_tie(&format!("--seed {seed}"))));
    assert!(!(1..9).any(|seed| has_tie(&format!("--seed {seed} --no-ties --bursts {}", 1 + seed % 2))));
    let [one, again, other] = [1, 1, 2].map(|seed| scratch.ok(&format!("generate --homework --seed {seed}")));
    assert!(one == again && one != other && one.lines().count() == 6, "{one}");
}

#[test]
fn bursts_queue_for_devices_and_survive_conversion() {
    let scratch = Scratch::new();
    scratch.write("t.csv", "Process,Arrival,CPU1,IO1,CPU2\nA,0,3,4,2\nB,1,2,1,3\n");
    assert_eq!(scratch.ok("convert t.csv"), "job,arrival_ms,run_ms,bursts_ms\nA,0,5,3/4/2\nB,1,5,2/1/3\n");
    for (flags, finishes, waits) in [("", [11.0, 9.0], [2.0, 2.0]), ("--io-devices 1", [9.0, 12.0], [0.0, 3.0])] {
        let rows = &scratch.json(&format!("replay t.csv --policy fcfs {flags}"))["policies"][0]["jobs"];
        assert_eq!([in_ms(rows, "finish_s"), in_ms(rows, "wait_s")], [finishes, waits], "{flags}");
    }
}

#[test]
fn the_exponential_average_is_the_textbooks() {
    let scratch = Scratch::new();
    scratch.write("t.csv", "job,bursts\nA,6/1/4/1/6/1/4/1/13/1/13/1/13\n");
    let result = scratch.json("replay t.csv --policy sprpt:predictor=ewma,first_guess=10ms,preempt=false --steps");
    let guesses = result["steps"][0]["decisions"].as_array().unwrap().iter().map(|step| step["ready"][0]["by"].clone());
    assert_eq!(Value::from_iter(guesses), json!([10, 8, 6, 6, 5, 9, 11].map(|guess| format!("expects {guess}"))));
}

#[test]
fn a_policy_says_which_column_it_lacks() {
    let scratch = with_five();
    scratch
        .write("odd.csv", "job,burst,nice,tickets\nA,3,0,5\nB,3,25,0\n")
        .write("text.csv", "job,burst,nice\nA,3,default\n");
    for (trace, policy, column) in [
        ("five", "priority", "priority"),
        ("five", "multilevel", "queue"),
        ("odd", "cfs", "nice"),
        ("text", "eevdf", "nice"),
        ("odd", "stride", "tickets"),
    ] {
        assert!(scratch.fails(1, &format!("replay {trace}.csv --policy {policy}")).contains(&format!("`{column}`")));
    }
}

#[test]
fn linux_is_compared_by_default_only_on_its_own_scale() {
    let scratch = Scratch::new();
    let shows_linux = |mean: &str| {
        scratch.ok(&format!("generate --jobs 40 --sizes exp:mean={mean} -o t.csv"));
        scratch.ok("compare t.csv").contains("eevdf")
    };
    assert_eq!(["5ms", "1min"].map(shows_linux), [true, false]);
}

#[test]
fn a_delay_in_one_burst_of_a_task_delays_the_next() {
    let switch = |cpu: u32, time: u32, from: u32, to: u32| {
        format!(
            "t-{from} [00{cpu}] .... 1.{time:03}000: sched_switch: prev_comm=t prev_pid={from} prev_prio=120 \
             prev_state=S ==> next_comm=t next_pid={to} next_prio=120\n"
        )
    };
    // Task 7 runs from 0 to 10. Task 8 runs from 1 to 2, sleeps for 3, and runs from 5 to 7.
    let events = [(0, 0, 0, 7), (1, 1, 0, 8), (1, 2, 8, 0), (1, 5, 0, 8), (1, 7, 8, 0), (0, 10, 7, 0)];
    let scratch = Scratch::new();
    scratch.write("t.txt", String::from_iter(events.map(|(cpu, time, from, to)| switch(cpu, time, from, to))));
    close(&mean_turnaround(&scratch.json("replay t.txt --policy fcfs"), "fcfs").into(), 0.028 / 3.0, 1e-9);
    let result = &scratch.json("replay t.txt --policy fcfs --tasks")["policies"][0];
    assert_eq!(in_ms(&result["jobs"], "arrival_s"), [1000.0, 1001.0, 1014.0]);
    assert_eq!([&result["p50_wakeup_to_cpu_s"], &result["p99_wakeup_to_cpu_s"]], [&json!(0.0), &json!(0.009)]);
    assert!(with_five().fails(2, "replay five.csv --policy fcfs --tasks").contains("Linux"));
}
