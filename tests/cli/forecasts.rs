use serde_json::Value;

use crate::support::{Scratch, close, learnable_log, mean_turnaround, number, project};

/// A log, and `forecast` of each scored job's run time in ms under `header`.
fn with_forecasts(header: &str, forecast: impl Fn(f64) -> String) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("log.csv", learnable_log(1000)).ok("convert log.csv --split -o part.csv");
    let row = |line: &str| {
        let cells: Vec<&str> = line.split(',').collect();
        format!("{},{}\n", cells[0], forecast(cells[2].parse().unwrap()))
    };
    let rows: String = scratch.read("part-scored.csv").lines().skip(1).map(row).collect();
    scratch.write("mine.csv", format!("{header}\n{rows}"));
    scratch
}

fn score<'a>(report: &'a Value, predictor: &str) -> &'a Value {
    report["accuracy"].as_array().unwrap().iter().find(|score| score["predictor"] == predictor).unwrap()
}

#[test]
fn the_split_files_hold_the_jobs_of_compare() {
    let scratch = with_forecasts("job,estimate", |run| run.to_string());
    assert_eq!(scratch.json("inspect part-training.csv")["jobs"], 700);
    let srpt = |command: &str| mean_turnaround(&scratch.json(&format!("{command} --load 0.8 --policy srpt")), "srpt");
    assert_eq!(srpt("replay part-scored.csv"), srpt("compare log.csv"));
}

#[test]
fn external_forecasts_drive_the_policies_and_are_marked() {
    let scratch = with_forecasts("Job,P10 (s),p50_s,p90_s", |run| {
        [0.5, 1.25, 2.0].map(|by| (by * run / 1e3).to_string()).join(",")
    });
    let command = "compare log.csv --load 0.8 --forecasts mine.csv --policy all";
    let result = scratch.json(command);
    for policy in result["policies"].as_array().unwrap() {
        let takes_them = policy["kind"] == "learned" && policy["policy"] != "neural-mlfq:predictor=histogram";
        assert_eq!(policy["external"], takes_them, "{policy}");
    }
    for policy in ["neural-mlfq", "sprpt"] {
        assert!(mean_turnaround(&result, policy) < 1.1 * mean_turnaround(&result, "srpt"), "{policy}");
    }
    assert!(scratch.ok(command).contains("neural-mlfq (external)"));

    let report = scratch.json("train log.csv --forecasts mine.csv");
    let external = score(&report, "external");
    close(&external["median_error_factor"], 1.25, 1e-3);
    assert_eq!((&external["coverage"], &external["jobs"]), (&1.0.into(), &300.into()));
}

#[test]
fn true_run_times_make_an_oracle() {
    let scratch = with_forecasts("job,estimate_ms", |run| run.to_string());
    let result = scratch.json("replay part-scored.csv --forecasts mine.csv --policy sprpt");
    assert_eq!(result["policies"][0]["oracle"], true);
}

#[test]
fn faulty_forecasts_are_named() {
    let scratch = Scratch::new();
    scratch.write("jobs.csv", "job,run_ms\na,5\nb,6\nb,7\n");
    for (content, message) in [
        ("job,guess\na,1\n", "no forecast column"),
        ("estimate\n1\n", "no `job` column"),
        ("job,p10,p90\na,9,1\n", "mine.csv:2: job `a` has a higher quantile"),
        ("job,estimate\na,1\na,2\n", "mine.csv:3: job `a` has a forecast already"),
        ("job,estimate\nb,1\n", "several jobs"),
        ("job,estimate\nz,1\n", "no forecast for a job"),
        ("job,estimate\na,-1\n", "negative"),
    ] {
        let stderr = scratch.write("mine.csv", content).fails(1, "compare jobs.csv --forecasts mine.csv");
        assert!(stderr.contains(message), "{stderr}");
    }
    let (_, warnings) = scratch.write("mine.csv", "job,estimate\na,1\n").both("compare jobs.csv --forecasts mine.csv");
    assert!(warnings.contains("no forecast for 2 of 3 jobs"), "{warnings}");
}

#[test]
fn the_guard_tames_forecasts_that_are_upside_down() {
    let scratch = with_forecasts("job,estimate_ms", |run| (1e4 / run).to_string());
    let result = scratch.json("compare log.csv --load 0.8 --forecasts mine.csv --policy all");
    assert!(mean_turnaround(&result, "neural-mlfq") < 1.25 * mean_turnaround(&result, "mlfq-tuned"), "{result:#}");
    assert!(mean_turnaround(&result, "sprpt") > 1.5 * mean_turnaround(&result, "mlfq-tuned"));
    let text = scratch.ok("compare log.csv --load 0.8 --forecasts mine.csv --policy sprpt");
    assert!(text.contains("loses: it raises mean turnaround"), "{text}");
}

#[test]
fn max_wait_ends_starvation() {
    let short = |job: usize| format!("{},10,short\n", job * 10);
    let scratch = Scratch::new();
    scratch.write(
        "jobs.csv",
        format!("arrival_ms,run_ms,program\n0,1000,long\n{}", String::from_iter((0..999).map(short))),
    );
    scratch.write(
        "mine.csv",
        format!("job,estimate\n1,900\n{}", String::from_iter((2..=1000).map(|job| format!("{job},11\n")))),
    );
    let worst = |options: &str| {
        let result = scratch.json(&format!("replay jobs.csv --forecasts mine.csv --policy neural-mlfq{options}"));
        result["policies"][0]["max_turnaround_s"].clone()
    };
    close(&worst(""), 10.99, 1e-9);
    close(&worst(":max_wait=2s"), 3.0, 1e-9);
}

#[test]
fn the_network_beats_its_rivals_and_is_calibrated() {
    let report = Scratch::new().json(&format!("train {}", project("data/pro-log.csv")));
    let network = score(&report, "network");
    close(&network["coverage"], 0.8, 0.0625);
    for rival in ["mean of last two", "program's histogram"] {
        assert!(number(&network["log_likelihood"]) > number(&score(&report, rival)["log_likelihood"]));
        assert!(number(&network["median_error_factor"]) < number(&score(&report, rival)["median_error_factor"]));
    }
}

#[test]
fn the_ablation_finds_what_a_trace_was_built_on() {
    // Program sizes alone give these run times, within 10%.
    let row = |job: u32| {
        let program = job % 30;
        format!(
            "{},p{program},{}\n",
            1.3f64.powi(program as i32) * (1.0 + f64::from(job / 30) / 100.0),
            1000 * (program + 1).pow(2)
        )
    };
    let scratch = Scratch::new();
    scratch.write("sized.csv", format!("run_ms,program,text\n{}", String::from_iter((0..300).map(row))));
    let unseen = &scratch.json("ablate sized.csv")["unseen_programs"];
    close(&unseen["rank_correlations"]["text"], 1.0, 1e-9);
    assert!(number(&unseen["interval_95"][0]) > 0.0, "{unseen:#}");

    let result = scratch.write("log.csv", learnable_log(1000)).json("ablate log.csv --load 0.8");
    assert_eq!(result["not_tried"][0], "without ELF sizes");
    let without_size = result["variants"].as_array().unwrap().iter().find(|row| row["variant"] == "without input size");
    assert!(number(&without_size.unwrap()["change"]) > 0.2, "{result:#}");
}

#[test]
fn a_forecast_that_rests_on_little_says_so() {
    let scratch = Scratch::new();
    scratch.write("log.csv", learnable_log(300) + "1,5,rare,10\n").ok("train log.csv -o model");
    let jobs = "program,input_size,user\nlinear,100,\nsqaure,100,\nlinear,5000,\nrare,10,\nlinear,,\nlinear,100,zoe\n";
    let result = scratch.write("next.csv", jobs).json("predict next.csv --model model");
    let caveats = Vec::from_iter(result["forecasts"].as_array().unwrap().iter().map(|job| job["caveats"].to_string()));
    assert_eq!(caveats[0], "[]");
    let expected =
        ["the nearest name is `square`", "outside those seen", "only one run", "no input size", "the user `zoe`"];
    caveats[1..].iter().zip(expected).for_each(|(found, expected)| assert!(found.contains(expected), "{found}"));
    assert!(
        scratch.ok("predict next.csv --model model").contains("Job 2: The model has not seen the program `sqaure`")
    );
    assert!(scratch.write("own.csv", "program\nquick_sorr\n").ok("predict own.csv").contains("`quick_sort`"));
}

#[test]
fn a_forecast_lies_between_the_elapsed_time_and_the_limit() {
    let scratch = Scratch::new();
    scratch.write("jobs.csv", "job,elapsed_s,requested_s\na,,\nb,100,\nc,0,50\nd,100,120\ne,100,60\n");
    // Log-logistic with a median of 100 s: it outlasts t with the chance 1 ÷ (1 + t ÷ 100), which is 1/4 at 300 s.
    let rows = String::from_iter("abcde".chars().map(|job| format!("{job},11.1111,100,900\n")));
    let result =
        scratch.write("own.csv", format!("job,p10_s,p50_s,p90_s\n{rows}")).json("predict jobs.csv --forecasts own.csv");
    for (job, median) in [100.0, 300.0, 50.0, 120.0, 300.0].into_iter().enumerate() {
        close(&result["forecasts"][job]["median_s"], median, 1e-3);
    }
    assert!(result["forecasts"][4]["caveats"][0].as_str().unwrap().contains("past its time limit"));
    scratch.write("last.csv", "job,elapsed_s,requested_s\nd,119,120\n");
    close(&scratch.json("predict last.csv --forecasts own.csv")["mean_turnaround_s"], 1.0, 1e-6);
}

#[test]
fn a_request_is_no_limit_where_the_training_jobs_ran_far_past_theirs() {
    let scratch = Scratch::new();
    scratch.write("next.csv", "requested_s\n20\n");
    for (requested, is_limit) in [(200, true), (20, false)] {
        let log =
            (0..100).fold("run_s,requested_s\n".to_owned(), |log, job| log + &format!("{},{requested}\n", 100 + job));
        scratch.write("log.csv", log).ok("train log.csv -o model");
        let result = scratch.json("predict next.csv --model model");
        assert_eq!(number(&result["forecasts"][0]["p90_s"]) <= 20.0, is_limit, "{result}");
        assert_eq!(result["warnings"].to_string().contains("not taken for a limit"), !is_limit);
    }
}
