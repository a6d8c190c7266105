//! The histogram, the network, and the choice between them.

use rand::{RngExt, SeedableRng};
use serde_json::Value;

use crate::support::{Scratch, close, learnable_log, mean_turnaround, number, project};

const TWIN: &str = "neural-mlfq:predictor=histogram";

/// Four users, each with a run time of their own, give or take a tenth.
fn users_log(jobs: usize) -> String {
    let mut random = rand::rngs::Xoshiro256PlusPlus::seed_from_u64(3);
    let row = |job: usize| {
        let user = random.random_range(0..4);
        let run = 20.0 * 4f64.powi(user) * random.random_range(0.9..1.1);
        format!("{},{run:.1},u{user},3000,{}\n", job * 500 + random.random_range(0..500), random.random_range(1..=4))
    };
    format!("arrival_s,run_s,user,requested_s,width\n{}", String::from_iter((0..jobs).map(row)))
}

fn with_users() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("log.csv", users_log(1500));
    scratch
}

#[test]
fn the_histogram_needs_no_training_and_serves_every_policy() {
    let scratch = with_users();
    let result = scratch.json("compare log.csv --predictor histogram --policy all --policy sprpt:predictor=forecast --policy sprpt:predictor=histogram");
    assert_eq!(result["predictor"], "histogram");
    let mean = |policy| mean_turnaround(&result, policy);
    assert_eq!(
        [mean("neural-mlfq"), mean("sprpt:predictor=forecast")],
        [mean(TWIN), mean("sprpt:predictor=histogram")]
    );
    assert!(mean(TWIN) < 1.05 * mean("srpt") && mean(TWIN) < 0.95 * mean("gittins"), "{result}");

    let trained = scratch.json("train log.csv --predictor Histogram -o model");
    assert_eq!((&trained["predictor"], &trained["weights"]), (&"histogram".into(), &0.into()));
    assert_eq!(
        mean_turnaround(&scratch.json("compare log.csv --policy neural-mlfq --model model"), "neural-mlfq"),
        mean(TWIN)
    );
    scratch.write("new.csv", "user,requested_s,width\nu0,3000,1\nu3,3000,1\n");
    let forecasts = scratch.json("predict new.csv --model model")["forecasts"].take();
    close(&forecasts[0]["median_s"], 20.0, 0.1);
    close(&forecasts[1]["median_s"], 1280.0, 0.1);
    assert!(scratch.fails(2, "predict new.csv --model model --predictor gru").contains("no network"));
}

#[test]
fn the_verdict_splits_the_gain_between_history_and_the_network() {
    let scratch = with_users();
    scratch.ok("train log.csv --predictor gru -o model");
    let result = scratch.json("compare log.csv --model model");
    let (gain, mean) = (&result["gain"], |policy| mean_turnaround(&result, policy));
    assert_eq!((&result["predictor"], &gain["policy"]), (&"gru".into(), &"neural-mlfq".into()));
    close(&gain["of_history"]["reduction"], 1.0 - mean(TWIN) / number(&gain["against_mean_turnaround_s"]), 1e-9);
    close(&gain["beyond_history"]["reduction"], 1.0 - mean("neural-mlfq") / mean(TWIN), 1e-6);
    assert_eq!(scratch.json("compare log.csv --model model --policy neural-mlfq")["gain"], *gain);
    let text = scratch.ok("compare log.csv --model model");
    assert!(
        text.contains("History alone, through the histogram, gives a cut of") && text.contains("The predictor is gru")
    );

    let result = scratch.json("batch log.csv --model model --capacity 4 --load 0.8");
    assert_eq!(result["gain"]["beyond_history"]["against"], "neural-easy:predictor=histogram");
    // All requests are equal, so one distribution of run time ÷ request tells nobody apart.
    let pooled = "neural-easy:predictor=pooled";
    let blind = scratch.json(&format!("batch log.csv --capacity 4 --load 0.8 --policy {pooled}"));
    assert!(mean_turnaround(&blind, pooled) > 1.1 * mean_turnaround(&result, "neural-easy:predictor=histogram"));
}

#[test]
fn best_takes_the_winner_on_the_validation_jobs_and_trains_nothing_on_a_few() {
    let scratch = with_users();
    let trained = scratch.json("train log.csv -o model");
    let [gru, histogram] = ["gru", "histogram"].map(|name| number(&trained["validation_log_likelihood"][name]));
    assert_eq!(trained["predictor"], if gru > histogram { "gru" } else { "histogram" });
    let few = scratch.write("few.csv", users_log(30)).json("train few.csv --holdout 0 -o model");
    assert_eq!((&few["predictor"], &few["validation_log_likelihood"]), (&"histogram".into(), &Value::Null));
}

#[test]
fn train_says_when_it_kept_the_starting_weights() {
    // The validation jobs are unlike all before them, so whatever is learned does harm.
    let rows =
        (0..100).map(|job| format!("{},{},p{job}\n", job * 10_000, if job < 85 { [1, 1000][job % 2] } else { 32 }));
    let scratch = Scratch::new();
    scratch.write("log.csv", format!("arrival_s,run_s,program\n{}", String::from_iter(rows)));
    assert!(scratch.ok("train log.csv --holdout 0 --predictor gru -o model").contains("starting weights were kept"));
    assert_eq!(scratch.json("inspect model")["kept_starting_weights"], true);
    assert_eq!(with_users().json("train log.csv --predictor gru -o model")["kept_starting_weights"], false);
}

#[test]
fn a_model_of_format_1_has_no_histogram() {
    let [log, model] = ["pro-log-1.csv", "model-1.safetensors"].map(|name| project(&format!("tests/fixtures/{name}")));
    assert!(
        Scratch::new().fails(2, &format!("predict {log} --model {model} --predictor histogram")).contains("format 1")
    );
}

#[test]
fn beyond_the_sizes_seen_the_interval_widens_and_holds_a_time_that_explodes() {
    let run_ms = |program: &str, size: f64| match program {
        "linear" => size,
        "cubic" => 2.0 + size.powi(3) / 1e5,
        _ => 2.0 + (size / 45.0).exp(),
    };
    let programs = ["linear", "cubic", "exponential"];
    let rows = |sizes: &[f64]| {
        let of_size = |&size: &f64| programs.map(|program| format!("{program},{size},{}\n", run_ms(program, size)));
        format!("program,input_size,run_ms\n{}", String::from_iter(sizes.iter().flat_map(of_size)))
    };
    let scratch = Scratch::new();
    scratch
        .write("log.csv", rows(&Vec::from_iter((2..=20).map(|step| 5.0 * f64::from(step)))))
        .write("new.csv", rows(&[62.0, 400.0]));
    for predictor in ["gru", "histogram"] {
        scratch.ok(&format!("train log.csv --holdout 0 --predictor {predictor} -o model"));
        let forecasts = scratch.json("predict new.csv --model model")["forecasts"].take();
        for (index, program) in programs.into_iter().enumerate() {
            let [within, beyond] =
                [index, 3 + index].map(|job| ["p10_s", "p90_s"].map(|key| number(&forecasts[job][key])));
            assert!(
                (beyond[0]..beyond[1]).contains(&(run_ms(program, 400.0) / 1000.0)),
                "{predictor} {program} {beyond:?}"
            );
            assert!(beyond[1] / beyond[0] > 1.3 * within[1] / within[0], "{predictor} {program} {within:?} {beyond:?}");
        }
    }
}

#[test]
fn the_interval_of_the_mean_does_not_shrink_away_for_many_runs_of_one_input() {
    let scratch = Scratch::new();
    scratch.write("log.csv", learnable_log(400)).ok("train log.csv --predictor histogram -o model");
    scratch.write("new.csv", format!("program,input_size\n{}", "square,4000\n".repeat(200)));
    let result = scratch.json("predict new.csv --model model");
    let width = |of: &Value, [low, high]: [&str; 2]| (number(&of[high]) / number(&of[low])).ln();
    let of_mean = width(&result, ["mean_turnaround_p10_s", "mean_turnaround_p90_s"]);
    // Independent errors would leave a fourteenth.
    assert!(of_mean > 0.5 * width(&result["forecasts"][0], ["p10_s", "p90_s"]), "{result}");
}
