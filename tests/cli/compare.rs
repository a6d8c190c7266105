use serde_json::Value;

use crate::support::{Scratch, close, learnable_log, mean_turnaround, number, project, read_shared, shared};

const TEXTBOOK: &str = "Process,Arrival Time,Burst Time\nP1,0,8\nP2,1,4\nP3,2,9\nP4,3,5\n";

#[test]
fn without_arguments_the_learned_policy_wins_on_unseen_runs() {
    let scratch = Scratch::new();
    let result = scratch.json("compare");
    assert_eq!(result["warnings"], Value::Array(vec![]), "the shipped model must not have met the scored runs");
    assert_eq!(result["arrivals"], "poisson");
    let [neural, tuned, srpt] = ["neural-mlfq", "mlfq-tuned", "srpt"].map(|name| mean_turnaround(&result, name));
    assert!(neural < 1.2 * srpt && neural < tuned, "{neural} {tuned} {srpt}");

    let gain = &result["gain"];
    let fixed = result["policies"].as_array().unwrap().iter().filter(|policy| policy["kind"] == "fixed");
    let best_fixed = fixed.map(|policy| policy["mean_turnaround_s"].as_f64().unwrap()).fold(f64::MAX, f64::min);
    close(&gain["reduction"], 1.0 - neural / best_fixed, 1e-9);
    assert!(number(&gain["interval_95"][0]) < number(&gain["reduction"]));

    let text = scratch.ok("compare");
    assert!(text.contains("sjf (oracle)") && text.contains("neural-mlfq cuts mean turnaround by"), "{text}");
    assert_eq!(text, scratch.ok("compare"));
}

#[test]
fn a_textbook_table_gets_the_answers_worked_by_hand() {
    let scratch = Scratch::new();
    scratch.write("jobs.csv", TEXTBOOK);
    let policies = "--policy fcfs --policy sjf --policy srpt --policy rr:quantum=4ms --policy mlfq:quanta=2ms/100ms";
    let result = scratch.json(&format!("replay jobs.csv {policies} --jobs-out out.csv"));
    for (policy, finishes) in [
        ("fcfs", [8, 12, 21, 26]),
        ("sjf", [8, 12, 26, 17]),
        ("srpt", [17, 5, 26, 10]),
        ("rr:quantum=4ms", [20, 8, 26, 25]),
        ("mlfq:quanta=2ms/100ms", [14, 16, 23, 26]),
    ] {
        let expected = f64::from(finishes.iter().sum::<i32>() - 6) / 4000.0;
        close(&mean_turnaround(&result, policy).into(), expected, 1e-12);
    }
    let jobs = scratch.read("out.csv");
    assert!(jobs.starts_with("policy,job,arrival_s,run_s,start_s,finish_s\n"));
    assert!(jobs.contains("\nsrpt,P3,0.002,0.009,0.017,0.026\n"), "{jobs}");
    let fcfs = &result["policies"][0];
    close(&fcfs["mean_wait_s"], 0.00875, 1e-12);
    close(&fcfs["mean_slowdown"], (1.0 + 11.0 / 4.0 + 19.0 / 9.0 + 23.0 / 5.0) / 4.0, 1e-12);
    assert_eq!((&fcfs["switches"], &fcfs["oracle"]), (&3.into(), &false.into()));
}

#[test]
fn a_small_trace_says_what_was_left_out() {
    let text = Scratch::new().write("jobs.csv", TEXTBOOK).ok("compare jobs.csv");
    assert!(
        text.contains("Skipped gittins, neural-mlfq:predictor=histogram, neural-mlfq: each needs training jobs, but a trace of under 50 jobs"),
        "{text}"
    );
}

#[test]
fn a_saved_table_replays_as_the_tuned_one() {
    let scratch = Scratch::new();
    scratch.write("log.csv", learnable_log(600)).ok("tune log.csv --load 0.8 -o table.toml");
    let result = scratch.json("compare log.csv --load 0.8 --policy mlfq-tuned --policy mlfq:table=table.toml");
    assert_eq!(mean_turnaround(&result, "mlfq-tuned"), mean_turnaround(&result, "mlfq:table=table.toml"));
    assert_eq!((&result["trained_on"], &result["jobs"]), (&420.into(), &180.into()));
}

#[test]
fn bad_input_gets_one_line_and_bad_usage_code_two() {
    let scratch = Scratch::new();
    for (content, message) in [
        ("", "bad.csv"),
        ("run_ms\n", "bad.csv"),
        ("run_ms\n0\n0\n", "bad.csv"),
        ("run_ms\n5\n-2\n", "bad.csv:3"),
        ("job,run_ms\na,fast\n", "bad.csv:2"),
        ("job,colour\na,red\n", "colour"),
    ] {
        let stderr = scratch.write("bad.csv", content).fails(1, "compare bad.csv");
        assert!(stderr.contains(message) && stderr.lines().count() == 1, "{stderr}");
    }
    for flags in ["--policy fastest", "--policy rr:quantum=10", "--policy rr:size=1s", "--load 0", "--holdout 1"] {
        scratch.fails(2, &format!("compare {flags}"));
    }
}

#[test]
fn a_hopeless_run_is_refused_and_the_others_go_on() {
    let scratch = Scratch::new();
    scratch.write("days.csv", "run_d\n30\n40\n");
    assert!(scratch.fails(1, "replay days.csv --policy rr:quantum=1ms").contains("use longer quanta"));
    let result = scratch.json("compare days.csv --policy mlfq:boost=1ms --policy fcfs");
    assert_eq!(result["skipped_policies"][0]["policy"], "mlfq:boost=1ms");
    assert_eq!(mean_turnaround(&result, "fcfs"), 50.0 * 86_400.0);
}

#[test]
fn files_of_every_released_format_still_open() {
    let scratch = Scratch::new();
    let [log, model, table] =
        ["pro-log-1.csv", "model-1.safetensors", "table-1.toml"].map(|name| project(&format!("tests/fixtures/{name}")));
    let policy = format!("--policy mlfq:table={table}");
    let replayed = scratch.json(&format!("replay {log} {policy}"));
    assert_eq!(replayed["jobs"], 60);
    assert_eq!(replayed["policies"][0]["quanta_s"], serde_json::json!([0.002, 0.05, 1.5]));
    assert_eq!(replayed["policies"][0]["boost_s"], 10.0);

    for (format, model) in [(1, model), (2, project("tests/fixtures/model-2.safetensors"))] {
        let stored = std::fs::read(project(&format!("tests/fixtures/model-{format}-forecasts.json"))).unwrap();
        let predicted = scratch.json(&format!("predict {log} --model {model}"));
        for (job, then) in serde_json::from_slice::<Vec<f64>>(&stored).unwrap().into_iter().enumerate() {
            close(&predicted["forecasts"][job]["median_s"], then, 1e-3);
        }
        assert_eq!(scratch.json(&format!("inspect {model}"))["model_format"], format);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_protocol_gives_the_reference_figures() {
    let scratch = Scratch::new();
    let mut log_ratios = Vec::new();
    for row in read_shared("reference/protocol.tsv").lines().skip(1) {
        let cells: Vec<&str> = row.split('\t').collect();
        let log = shared(&format!("logs/{}.swf.gz", cells[0]));
        let result = scratch.json(&format!("compare {log} --load 0.8 --policy all"));
        assert_eq!(result["jobs"].to_string(), cells[2]);
        let of = |policy| mean_turnaround(&result, policy);
        close(&of("fcfs").into(), cells[3].parse().unwrap(), 1e-6);
        close(&of("srpt").into(), cells[4].parse().unwrap(), 1e-6);
        let margin = if cells[0].starts_with("KTH") { 0.75 } else { 0.95 };
        assert!(of("neural-mlfq") < (margin * of("mlfq-tuned")).min(of("gittins")).min(of("sprpt")), "{row}");
        log_ratios.push(["neural-mlfq", "mlfq-tuned"].map(|policy| (of(policy) / of("srpt")).ln()));
    }
    let [neural, tuned] = [0, 1].map(|policy| (log_ratios.iter().map(|log| log[policy]).sum::<f64>() / 6.0).exp());
    assert!(neural <= 1.5 && tuned <= 2.4, "{neural} {tuned}");
}

#[test]
fn for_the_makespan_it_shows_the_given_order_longest_first_and_the_lower_bound() {
    let scratch = Scratch::new();
    // In this order the CPUs take 2, 2, 3 and 2, 3; longest first, 3, 2, 2 and 3, 2. Best would be 3, 3 and 2, 2, 2.
    scratch.write("t.csv", "arrival_s,run_s\n0,2\n1,2\n2,2\n3,3\n9,3\n").write("long.csv", "run_s\n1\n1\n1\n1\n9\n");
    let makespans = |file: &str| {
        let result = scratch.json(&format!("compare {file} --goal makespan --cpus 2"));
        [&result["policies"][0]["makespan_s"], &result["policies"][1]["makespan_s"], &result["lower_bound_s"]]
            .map(number)
    };
    assert_eq!(["t.csv", "long.csv"].map(makespans), [[7.0, 7.0, 6.0], [11.0, 9.0, 9.0]]);

    scratch.write("log.csv", learnable_log(1500));
    let line = "compare log.csv --goal makespan --predictor histogram --together 30";
    let result = scratch.json(&format!("{line} --cpus 4 --report page.html"));
    let [given, _, learned, oracle] = [0, 1, 2, 3].map(|row| number(&result["policies"][row]["over_lower_bound"]));
    assert!(given > 1.1 && learned < oracle + 0.01 && oracle >= 1.0, "{result}");
    assert!(result["gain"]["against"] == "fcfs" && number(&result["gain"]["interval_95"][0]) > 0.0);
    assert!(scratch.read("page.html").contains("longest-first cuts makespan by"));
    assert!(scratch.ok(line).contains("No verdict on longest-first against fcfs: on one CPU"));
    assert!(scratch.fails(2, "compare log.csv --goal makespan --load 0.8").contains("--load"));
}
