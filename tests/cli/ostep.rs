use serde_json::{Value, json};

use crate::support::Scratch;

fn column(result: &Value, key: &str) -> Value {
    result["jobs"].as_array().unwrap().iter().map(|job| job[key].clone()).collect()
}

#[test]
fn known_mistakes_of_other_simulators_are_not_made() {
    let scratch = Scratch::new();
    for (flags, turnarounds) in [
        ("", json!([180, 161, 171])),
        ("-l 0,150,0:100,50,5:100,50,5 -q 10 -n 3 -i 5 -S -B 50", json!([250, 125, 130])),
        ("-n 2 -l 0,9,0:0,4,2 -q 3 -i 1 -S -B 5", json!([13, 10])),
        ("-n 2 -q 10 -i 1 -l 0,12,4:0,20,0", json!([32, 30])),
        ("-n 1 -q 10 -l 22,18,0:4,6,0:16,10,0:2,32,0:10,17,0", json!([61, 14, 32, 83, 55])),
        ("-n 1 -q 2 -l 0,3,0:10,2,0", json!([3, 2])),
    ] {
        assert_eq!(column(&scratch.json(&format!("ostep {flags}")), "turnaround"), turnarounds, "{flags}");
    }
    let only = |content: &str, policy: &str| {
        scratch.write("jobs.csv", content).json(&format!("replay jobs.csv --policy {policy}"))["policies"][0].take()
    };
    let alone = only("run_s\n10\n", "rr:quantum=2s --switch-cost 1s");
    assert_eq!((&alone["switches"], &alone["makespan_s"]), (&json!(0), &json!(10.0)));
    assert_eq!(only(&format!("run_s\n{}", "3\n".repeat(1000)), "rr:quantum=1s")["makespan_s"], 3000.0);
    assert_eq!(only("run_s\n5\n3\n1\n", "sjf")["mean_turnaround_s"], 14.0 / 3.0);
}

#[test]
fn the_trace_keeps_the_textbook_layout() {
    let text = Scratch::new().ok("ostep -Q 2,3 -A 1,2 -B 4 -i 1 -l 1,3,0:0,2,1:9,1,0 -c");
    assert!(text.contains("OPTIONS allotments for queue  0 is   2\nOPTIONS quantum length for queue  0 is   3\n"));
    let expected = "  Job  2: startTime   9 - runTime   1 - ioFreq   0


Execution Trace:

[ time 0 ] JOB BEGINS by JOB 1
[ time 0 ] Run JOB 1 at PRIORITY 1 [ TICKS 1 ALLOT 1 TIME 1 (of 2) ]
[ time 1 ] IO_START by JOB 1
IO DONE
[ time 1 ] JOB BEGINS by JOB 0
[ time 1 ] Run JOB 0 at PRIORITY 1 [ TICKS 1 ALLOT 1 TIME 2 (of 3) ]
[ time 2 ] IO_DONE by JOB 1
[ time 2 ] Run JOB 0 at PRIORITY 1 [ TICKS 0 ALLOT 1 TIME 1 (of 3) ]
[ time 3 ] Run JOB 1 at PRIORITY 1 [ TICKS 0 ALLOT 1 TIME 0 (of 2) ]
[ time 4 ] FINISHED JOB 1
[ time 4 ] BOOST ( every 4 )
[ time 4 ] Run JOB 0 at PRIORITY 1 [ TICKS 1 ALLOT 1 TIME 0 (of 3) ]
[ time 5 ] FINISHED JOB 0
[ time 5 ] IDLE
[ time 6 ] IDLE
[ time 7 ] IDLE
[ time 8 ] BOOST ( every 4 )
[ time 8 ] IDLE
[ time 9 ] JOB BEGINS by JOB 2
[ time 9 ] Run JOB 2 at PRIORITY 1 [ TICKS 1 ALLOT 1 TIME 0 (of 1) ]
[ time 10 ] FINISHED JOB 2

Final statistics:
  Job  0: startTime   1 - response   0 - turnaround   4
  Job  1: startTime   0 - response   0 - turnaround   4
  Job  2: startTime   9 - response   0 - turnaround   1

  Avg  2: startTime n/a - response 0.00 - turnaround 3.00


";
    assert!(text.ends_with(expected), "{text}");
}

#[test]
fn flags_are_read_as_optparse_reads_them() {
    let scratch = Scratch::new();
    let plain = scratch.ok("ostep -s 8 -q 5 -S -I -c");
    for flags in ["-s 010 -q5 -SIc", "--seed=0x8 --quantum 0b101 --st --iob -c stray", "-s 1 -q 9 -s -8 -q 5 -SSI -cc"]
    {
        assert_eq!(scratch.ok(&format!("ostep {flags}")), plain, "{flags}");
    }
    assert_eq!(column(&scratch.json("ostep -q -1 -B -3 --j 0,7,-2:0,2,0"), "turnaround"), json!([7, 9]));
    assert!(!scratch.ok("ostep -j 0").contains("Trace"));
}

#[test]
fn what_hangs_or_crashes_the_original_is_an_error() {
    let scratch = Scratch::new();
    let failing =
        ["-A 1,1", "-A 0,1,1", "-l 0,5", "-l 0,5,0:", "-m 0", "-Q 1,,2", "-n 0", "-j 0", "-l -1,5,0", "-i -1"];
    for flags in failing.into_iter().chain(["-n 999999999999", "-l 0,9000000000000,0", "-l 9000000000000,1,0"]) {
        assert_eq!(scratch.fails(1, &format!("ostep -c {flags}")).lines().count(), 1, "{flags}");
    }
    for flags in ["-x", "-q", "-q ten", "-s 09"] {
        scratch.fails(2, &format!("ostep {flags}"));
    }
}

#[test]
#[ignore = "needs ../shared"]
fn every_recorded_run_of_the_original_is_matched() {
    let scratch = Scratch::new();
    let cases = crate::support::read_shared("reference/ostep-cases.jsonl");
    assert_eq!(cases.lines().count(), 1500);
    for line in cases.lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let flags: Vec<&str> = case["args"].as_array().unwrap().iter().map(|flag| flag.as_str().unwrap()).collect();
        let result = scratch.json(&format!("ostep {}", flags.join(" ")));
        let rows = |keys: &[&str]| -> Value {
            let row = |job: &Value| Value::from_iter(keys.iter().map(|&key| job[key].clone()));
            result["jobs"].as_array().unwrap().iter().map(row).collect()
        };
        assert_eq!(rows(&["start", "run", "io_every"]), case["jobs"], "{line}");
        assert_eq!(rows(&["response", "turnaround"]), case["response_turnaround"], "{line}");
    }
}

#[test]
fn the_two_other_simulators_solve_listed_jobs() {
    let scratch = Scratch::new();
    assert_eq!(column(&scratch.json("ostep scheduler -p SJF -l 3,1.5,3"), "turnaround"), json!([4.5, 1.5, 7.5]));
    assert_eq!(column(&scratch.json("ostep scheduler -p RR -q 2 -l 3,1"), "wait"), json!([1.0, 2.0]));
    // Seed 0 draws 844422 and 757955, which are even and odd, and the clock moves whole quanta.
    assert_eq!(column(&scratch.json("ostep lottery -l 6:1,1:1 -q 5"), "finish"), json!([15, 10]));
    let exercise = scratch.ok("ostep lottery -l 2:1,1:1");
    assert!(exercise.contains("Random 844422\nRandom 757955\n") && exercise.matches("Random ").count() == 3);
    for flags in
        ["scheduler -l 0", "scheduler -j 0", "scheduler -p RR -q 0", "lottery -m 1", "lottery -l 5", "lottery -l 5:0"]
    {
        assert_eq!(scratch.fails(1, &format!("ostep {flags} -c")).lines().count(), 1, "{flags}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn so_is_every_recorded_run_of_the_two_others() {
    let (scratch, cases) = (Scratch::new(), crate::support::read_shared("reference/ostep-more-cases.jsonl"));
    assert_eq!(cases.lines().count(), 400);
    for line in cases.lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let flags = Vec::from_iter(case["args"].as_array().unwrap().iter().map(|flag| flag.as_str().unwrap()));
        assert_eq!(scratch.json(&format!("ostep {}", flags.join(" ")))["jobs"], case["jobs"], "{line}");
    }
}
