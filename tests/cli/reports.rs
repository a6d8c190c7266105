use std::collections::{HashMap, HashSet};
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Scratch, close, learnable_log};

const TEXTBOOK: &str = "Process,Arrival Time,Burst Time\nP1,0,5\nP2,1,2\nP3,10,1\n";
const HOSTILE: &str = "</script><b>x";

#[test]
fn a_small_replay_prints_the_textbooks_chart_and_table() {
    let text = Scratch::new().write("t.csv", TEXTBOOK).ok("replay t.csv --policy rr:quantum=3ms");
    assert!(text.contains("| P1 | P2 | P1 | idle | P3 |\n0    3    5    7      10   11"), "{text}");
    let rows =
        Vec::from_iter(text.lines().rev().skip(1).take(3).map(|row| Vec::from_iter(row.split_whitespace()).join(" ")));
    assert_eq!(rows, ["P3 10 1 11 1 0 0", "P2 1 2 5 4 2 2", "P1 0 5 7 7 2 0"]);
}

/// Slices are of the kind `X`; the rest go by their name.
fn events<'a>(timeline: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    let all = timeline["traceEvents"].as_array().unwrap().iter();
    all.filter(move |event| event[if event["ph"] == "M" { "name" } else { "ph" }] == kind)
}

#[test]
fn a_timeline_holds_the_slices_of_its_window() {
    let scratch = Scratch::new();
    let slices = |command: &str| {
        let timeline: Value = serde_json::from_str(&scratch.ok(&format!("{command} --timeline -"))).unwrap();
        let lane = |slice: &Value| {
            &events(&timeline, "thread_name").find(|lane| lane["tid"] == slice["tid"]).unwrap()["args"]["name"]
        };
        Value::from_iter(
            events(&timeline, "X").map(|slice| json!([slice["name"], lane(slice), slice["ts"], slice["dur"]])),
        )
    };
    scratch.write("t.csv", TEXTBOOK);
    assert_eq!(
        slices("replay t.csv --policy rr:quantum=3ms --window 4ms..8ms"),
        json!([["P2", "CPU 0", 4000, 1000], ["P1", "CPU 0", 5000, 2000]])
    );
    assert_eq!(
        slices("batch t.csv --capacity 2 --policy fcfs"),
        json!([["P1", "lane 0", 0, 5000], ["P2", "lane 1", 1000, 2000], ["P3", "lane 0", 10000, 1000]])
    );
    scratch.fails(2, "replay t.csv --policy rr --window 5s..1s");
}

/// Perfetto merges tracks that share an id, and drops a slice that overlaps another on its track.
#[test]
fn a_timeline_has_no_shared_id_and_no_overlap_as_perfetto_reads_it() {
    let scratch = Scratch::new();
    // The later jobs come so late that a float cannot hold their nanoseconds.
    let job = |job: u64| format!("{},{}\n", job / 100 * 20_000_000_000_000_000 + job, 1_000_003 + job * job * 7919);
    scratch.write("t.csv", "arrival_ns,run_ns\n".to_owned() + &String::from_iter((0..200).map(job)));
    for (command, policies, lanes) in [
        ("replay t.csv --policy rr:quantum=20ms", 1, 1),
        ("replay t.csv --cpus 5 --policy fcfs --policy mlfq --policy srpt", 3, 5),
        ("compare t.csv --holdout 0 --cpus 3 --together 50 --policy fcfs --policy srpt", 2, 3),
        ("batch t.csv --holdout 0 --capacity 4 --policy fcfs --policy easy-clairvoyant", 2, 4),
    ] {
        let timeline: Value = serde_json::from_str(&scratch.ok(&format!("{command} --timeline -"))).unwrap();
        let ids = |kind, key| Vec::from_iter(events(&timeline, kind).map(|event| event[key].as_u64().unwrap()));
        let (processes, threads) = (ids("process_name", "pid"), ids("thread_name", "tid"));
        assert!(processes.len() >= policies && threads.len() == processes.len() * lanes, "{command}: {threads:?}");
        let all = [&[0], &processes[..], &threads].concat();
        assert_eq!(HashSet::<&u64>::from_iter(&all).len(), all.len(), "{command}: {all:?}");

        let owners = HashMap::<u64, u64>::from_iter(threads.into_iter().zip(ids("thread_name", "pid")));
        for to_whole in [f64::trunc, f64::round] {
            let nanos = |micros: &Value| {
                micros.as_u64().map_or_else(|| to_whole(micros.as_f64().unwrap() * 1e3) as u64, |whole| whole * 1000)
            };
            let mut free_from = HashMap::new();
            for slice in events(&timeline, "X") {
                let (thread, start) = (slice["tid"].as_u64().unwrap(), nanos(&slice["ts"]));
                assert_eq!(slice["pid"], owners[&thread]);
                assert!(
                    free_from.insert(thread, start + nanos(&slice["dur"])).unwrap_or(0) <= start,
                    "{command}: {slice}"
                );
            }
        }
    }
}

#[test]
fn a_job_is_explained() {
    let scratch = Scratch::new();
    let story =
        &scratch.write("t.csv", TEXTBOOK).json("replay t.csv --policy mlfq:quanta=2ms/9ms --explain P1")["explain"][0];
    let stays = Value::from_iter(
        story["queues"].as_array().unwrap().iter().map(|stay| json!([stay["queue"], stay["from_s"], stay["used_s"]])),
    );
    assert_eq!(stays, json!([[0, 0.0, 0.002], [1, 0.004, 0.003]]));
    assert_eq!(story["waited_for"], json!([{"job": "P2", "program": "", "wait_s": 0.002}]));
    assert!(scratch.fails(1, "replay t.csv --policy fcfs --explain P9").contains("`P9`"));

    let log = learnable_log(400);
    let story = &scratch.write("log.csv", &log).json("replay log.csv --holdout 0.3 --policy neural-mlfq --explain 390")
        ["explain"][0];
    close(&story["forecast"]["median_s"], story["run_s"].as_f64().unwrap(), 0.2);
}

/// A report of each kind, with the JSON of the same run.
fn reports(scratch: &Scratch) -> [(&'static str, Value); 4] {
    scratch.write("log.csv", learnable_log(300).replace("square", HOSTILE));
    let kinds = [
        ("compare", "log.csv --cpus 2 --load 0.8"),
        ("replay", "log.csv --policy mlfq"),
        ("train", "log.csv --network elman"),
        ("batch", "--hours 50"),
    ];
    kinds.map(|(kind, flags)| (kind, scratch.json(&format!("{kind} {flags} --report {kind}.html"))))
}

#[test]
fn a_report_holds_the_figures_of_the_json_and_no_users_markup() {
    let scratch = Scratch::new();
    for (kind, figures) in reports(&scratch) {
        let page = scratch.read(&format!("{kind}.html"));
        let embedded = page.split_once("type=\"application/json\">").unwrap().1.split_once("</script>").unwrap().0;
        assert_eq!(serde_json::from_str::<Value>(embedded).unwrap(), figures, "{kind}");
        for policy in figures["policies"].as_array().into_iter().flatten() {
            let slowdown =
                policy[if kind == "batch" { "mean_bounded_slowdown" } else { "mean_slowdown" }].as_f64().unwrap();
            assert!(page.contains(&format!("<td>{slowdown:.2}</td>")), "{kind}");
        }
        assert!(
            !page.contains("<b>") && !page.contains("://") && page.contains(&format!("turnaround {kind} ")),
            "{kind}"
        );
    }
}

/// Loads a report in a frame of the given width, and replaces itself with what it found there.
const PROBE: &str = r#"<iframe width=WIDTH src=REPORT onload="
    const page = this.contentDocument, charts = [...page.querySelectorAll('svg')].filter(svg => svg.getBoundingClientRect().width > 0);
    document.body.textContent = JSON.stringify({
        charts: charts.length,
        blank: charts.filter(svg => svg.getBBox().width < 200 || svg.querySelectorAll('polyline,circle,rect').length < 2).length,
        requests: this.contentWindow.performance.getEntriesByType('resource').length,
        overflows: page.documentElement.scrollWidth > WIDTH,
        shows_name: page.body.innerText.includes('</script><b>x'),
    })"></iframe>"#;

#[test]
#[ignore = "needs Chromium"]
fn chromium_draws_every_kind_of_report() {
    let scratch = Scratch::new();
    for ((kind, _), least_charts) in reports(&scratch).into_iter().zip([9, 6, 4, 5]) {
        for width in ["390", "1280"] {
            scratch.write("probe.html", PROBE.replace("WIDTH", width).replace("REPORT", &format!("{kind}.html")));
            let mut chromium = Command::new("chromium");
            chromium.args([
                "--headless",
                "--no-sandbox",
                "--disable-gpu",
                "--allow-file-access-from-files",
                "--enable-logging=stderr",
                "--dump-dom",
            ]);
            chromium.args(["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]);
            let output = chromium
                .arg(format!("--user-data-dir={}", scratch.path("profile").display()))
                .arg(scratch.path("probe.html"))
                .output()
                .unwrap();
            let (dom, log) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
            assert!(!log.contains("CONSOLE"), "{kind}: {log}");
            let found: Value = serde_json::from_str(&dom[dom.find('{').unwrap()..=dom.rfind('}').unwrap()]).unwrap();
            assert!(found["charts"].as_u64().unwrap() >= least_charts, "{kind}: {found}");
            assert_eq!(
                [&found["blank"], &found["requests"], &found["overflows"]],
                [&json!(0), &json!(0), &json!(false)],
                "{kind} at {width}"
            );
            assert_eq!(found["shows_name"], ["compare", "replay"].contains(&kind));
        }
    }
}
