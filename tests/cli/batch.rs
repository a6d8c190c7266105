use std::io::Read;

use rand::{RngExt, SeedableRng};
use serde_json::Value;

use crate::support::{Scratch, close, mean_turnaround, number, project, shared};

fn figure(result: &Value, policy: &str, key: &str) -> f64 {
    let row = result["policies"].as_array().unwrap().iter().find(|row| row["policy"] == policy);
    row.unwrap_or_else(|| panic!("no {policy} in {result}"))[key].as_f64().unwrap()
}

/// Each row's arrival, run time, start and finish.
fn schedule(csv: &str) -> Vec<[f64; 4]> {
    let times = |line: &str| [3, 2, 1, 0].map(|back| line.rsplit(',').nth(back).unwrap().parse().unwrap());
    csv.lines().skip(1).map(times).collect()
}

#[test]
fn taylors_model_gives_the_figures_of_an_independent_prototype() {
    let expected = [
        ("taylor", 0.789, 35.6),
        ("taylor:weights=1/0/0", 0.613, 41.7),
        ("taylor:weights=0/1/0", 0.827, 33.8),
        ("taylor:weights=0/0/1", 0.744, 38.3),
        ("taylor-correction", 0.820, 34.0),
        ("taylor-correction:weights=1/0/0", 0.820, 34.0),
    ];
    let policies = String::from_iter(expected.map(|(policy, ..)| format!(" --policy {policy}")));
    let result = Scratch::new().json(&format!("batch --hours 3000{policies}"));
    for (policy, on_time, minutes) in expected {
        assert!((figure(&result, policy, "on_time_share") - on_time).abs() < 0.02, "{policy}");
        close(&mean_turnaround(&result, policy).into(), 60.0 * minutes, 0.05);
    }
}

#[test]
fn backfilling_never_delays_the_first_job_in_the_queue() {
    let scratch = Scratch::new();
    // Job 2 is promised second 100. Job 3 would run past it on processors that job 2 needs, and 4 and 5 would not.
    scratch.write(
        "jobs.csv",
        "arrival_s,run_s,requested_s,width\n0,100,100,6\n1,10,10,9\n2,50,200,2\n3,20,90,3\n4,500,500,1\n5,1,1,11\n",
    );
    let starts = |policy: &str| {
        Vec::from_iter(
            schedule(&scratch.ok(&format!("batch jobs.csv --capacity 10 --policy {policy} --jobs-out -")))
                .iter()
                .map(|job| job[2]),
        )
    };
    assert_eq!(starts("easy"), [0.0, 100.0, 110.0, 3.0, 4.0]);
    assert_eq!(starts("fcfs"), [0.0, 100.0, 110.0, 110.0, 110.0]);
    assert_eq!(scratch.json("batch jobs.csv --capacity 10")["skipped"]["too large for the machine"], 1);
    assert!(scratch.fails(2, "batch jobs.csv").contains("--capacity"));
}

#[test]
fn short_jobs_pass_an_overdue_one_but_cannot_starve_it() {
    let scratch = Scratch::new();
    // Narrow jobs overlap without end, so the wide one starts only once they are held back: 100 s overdue, and 25 s more.
    let narrow = String::from_iter((0..100).map(|job| format!("{},15,15,1\n", 10 * job)));
    scratch.write("jobs.csv", format!("arrival_s,run_s,requested_s,width\n1,50,50,2\n{narrow}"));
    let jobs = schedule(
        &scratch
            .ok("batch jobs.csv --capacity 2 --holdout 0 --policy easy-sorted:max_wait=100s,express=20s --jobs-out -"),
    );
    assert_eq!(jobs[1], [1.0, 50.0, 135.0, 185.0]);
}

#[test]
fn no_policy_overfills_the_machine_or_peeks() {
    let (scratch, mut random) = (Scratch::new(), rand::rngs::Xoshiro256PlusPlus::seed_from_u64(3));
    let jobs = Vec::from_iter(
        (0..400u32).map(|job| (job / 2 * 90, random.random_range(1..100 << (job % 4)), 1 + random.random_range(0..12))),
    );
    let write = |longer_after: u32| {
        let row = |(job, &(arrival, run, width)): (u32, &(u32, u32, u32))| {
            format!("{arrival},{},900,{width},u{}\n", run + 50 * u32::from(job >= longer_after), job % 4)
        };
        scratch.write(
            "log.csv",
            "arrival_s,run_s,requested_s,width,user\n".to_owned() + &String::from_iter((0..).zip(&jobs).map(row)),
        );
        scratch.ok("batch log.csv --capacity 16 --policy all --jobs-out -")
    };
    let (before, after) = (write(400), write(340));
    let labels = Vec::from_iter(before.lines().skip(1).step_by(120).map(|line| line.split(',').next().unwrap()));
    assert_eq!(labels.len(), 12);
    for ((label, before), after) in
        labels.into_iter().zip(schedule(&before).chunks(120)).zip(schedule(&after).chunks(120))
    {
        for job in before {
            let running = before.iter().zip(&jobs[280..]).filter(|(other, _)| other[2] <= job[2] && job[2] < other[3]);
            assert!(job[2] >= job[0] && running.map(|(_, job)| job.2).sum::<u32>() <= 16, "{label}");
        }
        // Until one of the changed jobs would have ended, nothing can tell the two logs apart.
        let news = before[60..].iter().map(|job| job[3]).fold(f64::MAX, f64::min);
        let early = |jobs: &[[f64; 4]]| Vec::from_iter(jobs.iter().map(|job| job[2].min(news)));
        assert!(label.contains("clairvoyant") || early(before) == early(after), "{label}");
    }
}

#[test]
fn neural_easy_gains_when_the_past_tells_what_requests_do_not() {
    let gain = |user_tells: bool| {
        let (mut random, mut clock) = (rand::rngs::Xoshiro256PlusPlus::seed_from_u64(5), 0);
        let mut log = "arrival_s,run_s,requested_s,width,user\n".to_owned();
        for _ in 0..4000 {
            let (user, other) = (random.random_range(0..6), random.random_range(0..6));
            let run =
                [20, 40, 90, 900, 2000, 4000][if user_tells { user } else { other }] * random.random_range(8..13) / 10;
            clock += random.random_range(0..800);
            log += &format!("{clock},{run},7200,{},u{user}\n", random.random_range(1..=8));
        }
        Scratch::new().write("log.csv", log).json("batch log.csv --capacity 16 --load 0.85 --policy neural-easy")["gain"].take()
    };
    let (informed, uninformed) = (gain(true), gain(false));
    assert_eq!(informed["policy"], "neural-easy");
    assert!(number(&informed["reduction"]) > 0.4 && number(&informed["interval_95"][0]) > 0.0, "{informed:#}");
    assert!(number(&uninformed["reduction"]) < 0.2, "{uninformed:#}");
}

#[test]
fn a_run_that_can_admit_nothing_ends_and_says_why() {
    let scratch = Scratch::new();
    assert!(scratch.fails(1, "batch --hours 5 --policy taylor:value=printed").contains("stalls"));
    assert!(scratch.fails(1, "batch --capacity 9 --class big:share=1,storage=10/20,minutes=1/5").contains("too large"));
    for bad in [
        "--hours 0",
        "--weights 0/0/0",
        "--theta 1",
        "--capacity 0",
        "--class a:share=0.5,storage=1/2,minutes=1/2",
        "--step nan",
    ] {
        scratch.fails(2, &format!("batch {bad}"));
    }
    scratch.write("bad.toml", "hours = 5\nhuors = 6\n");
    assert!(scratch.fails(1, "batch --config bad.toml").contains("bad.toml:2"));
}

#[test]
fn the_reports_extensions_work() {
    let scratch = Scratch::new();
    scratch.write("model.toml", "hours = 200\njobs_per_hour = 7\ncapacity = 600\n");
    let plain = scratch.json("batch --config model.toml --save learned.toml");
    assert_eq!([&plain["jobs"], &plain["capacity"]], [1400, 600]);
    let mean = |flags: &str, policy| mean_turnaround(&scratch.json(&format!("batch model.toml {flags}")), policy);
    assert!(mean("--devices 2", "taylor") > 1.1 * mean_turnaround(&plain, "taylor"));
    assert_eq!(mean("--devices 64", "taylor"), mean_turnaround(&plain, "taylor"));
    assert_eq!(mean("--group 5000", "taylor-correction"), mean_turnaround(&plain, "taylor"));

    let resumed = scratch.json("batch model.toml --resume learned.toml");
    let weights = |row: &Value| [0, 1, 2].map(|weight| number(&row["weights"][weight]));
    assert_eq!(weights(&resumed["policies"][2]["weights_over_time"][0]), weights(&plain["policies"][2]));
    scratch.ok(&format!("batch --hours 5 --resume {}", project("tests/fixtures/learned-1.toml")));
    let study = &scratch.json("batch model.toml --capacity 500,900")["study"];
    assert!(mean_turnaround(&study[0], "taylor") > mean_turnaround(&study[1], "taylor"));
}

#[test]
fn a_pro_log_holds_its_memory_and_a_log_shows_what_happened() {
    let scratch = Scratch::new();
    let text = scratch.ok(&format!("batch {}", project("data/pro-log.csv")));
    assert!(
        text.contains("taken as declared") && text.contains("or a forecast under") && !text.contains("Skipped"),
        "{text}"
    );
    let rest = "-1 -1 2 60 -1 1 1 1 1 1 1 -1 -1";
    scratch.write("log.swf", format!("; MaxProcs: 4\n1 0 5 20 2 {rest}\n2 1 9 90 2 {rest}\n"));
    let result = scratch.json("batch log.swf --policy easy");
    assert_eq!([figure(&result, "recorded", "mean_wait_s"), figure(&result, "easy", "mean_turnaround_s")], [7.0, 40.0]);
    assert!(scratch.ok("compare log.swf").contains("turnaround batch log.swf"));
}

#[test]
#[ignore = "needs ../shared"]
fn every_published_wait_is_matched() {
    for log in ["KTH", "CTC"] {
        let (mut published, path) = (String::new(), format!("../shared/reference/easy/{log}-SP2.waits.csv.gz"));
        flate2::read::GzDecoder::new(std::fs::File::open(path).unwrap()).read_to_string(&mut published).unwrap();
        for (column, policy) in (1..).zip(["easy", "easy++", "easy-clairvoyant", "sjbf-clairvoyant"]) {
            let line = format!(
                "batch {} --holdout 0 --policy {policy} --jobs-out -",
                shared(&format!("reference/easy/{log}-SP2.swf.gz"))
            );
            let waits = schedule(&Scratch::new().ok(&line)).into_iter().map(|job| job[2] - job[0]);
            assert!(
                waits.eq(published.lines().skip(1).map(|line| line
                    .split(',')
                    .nth(column)
                    .unwrap()
                    .parse::<f64>()
                    .unwrap())),
                "{log}, {policy}"
            );
        }
    }
}
