use crate::support::{Scratch, close, learnable_log, number};

fn trained() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("log.csv", learnable_log(400)).ok("train log.csv -o model");
    scratch
}

#[test]
fn forecasts_follow_each_program_to_sizes_that_never_ran() {
    let scratch = trained();
    scratch.write("new.csv", "job,program,input_size\na,linear,777.5\nb,square,55.5\nc,square,950.5\n");
    let result = scratch.json("predict new.csv --model model");
    let truths = [0.7775, 55.5f64.powi(2) / 1e5, 950.5f64.powi(2) / 1e5];
    for (job, truth) in truths.into_iter().enumerate() {
        let forecast = &result["forecasts"][job];
        close(&forecast["median_s"], truth, 0.1);
        assert!(number(&forecast["p10_s"]) < number(&forecast["median_s"]));
        assert!(number(&forecast["p90_s"]) > number(&forecast["median_s"]));
    }
    let queue = |job: usize| result["forecasts"][job]["queue"].as_u64().unwrap() as usize;
    assert!(queue(1) < queue(0) && queue(0) < queue(2) && queue(2) < result["quanta_s"].as_array().unwrap().len());
    close(&result["mean_turnaround_s"], (3.0 * truths[1] + 2.0 * truths[0] + truths[2]) / 3.0, 0.15);

    scratch.write("timed.csv", "job,program,input_size,run_s\na,linear,777.5,9\nb,square,55.5,9\nc,square,950.5,9\n");
    assert_eq!(scratch.json("predict timed.csv --model model"), result, "run times must not be read");
}

#[test]
fn a_saved_model_is_the_one_that_compare_trains() {
    let scratch = trained();
    let policies = |flags| scratch.json(&format!("compare log.csv --policy neural-mlfq {flags}"))["policies"].take();
    assert_eq!(policies("--model model"), policies(""));
    scratch.ok("train log.csv -o again");
    assert_eq!(std::fs::read(scratch.path("model")).unwrap(), std::fs::read(scratch.path("again")).unwrap());
    assert_eq!(scratch.json("inspect model")["trained_on"], 280);
}

#[test]
fn scoring_on_training_jobs_or_on_unlike_ones_is_warned_of() {
    let scratch = trained();
    let (_, warnings) = scratch.both("compare log.csv --model model --holdout 0");
    assert!(warnings.contains("trained on 280 of the 400 jobs"), "{warnings}");
    assert_eq!(scratch.both("compare log.csv --model model --load 0.8").1, "");
    let (_, warnings) = scratch.write("other.csv", "program\nrender\nrender\n").both("predict other.csv --model model");
    assert!(warnings.contains("unlike what the model was trained on"), "{warnings}");
}

#[test]
fn a_damaged_or_newer_model_gets_a_clear_error() {
    let scratch = trained();
    let good = std::fs::read(scratch.path("model")).unwrap();
    let mut flipped = good.clone();
    flipped[good.len() - 100] ^= 1;
    let mut newer = good.clone();
    let version = memchr::memmem::find(&good, br#"format\":2"#).unwrap() + 9;
    newer[version] = b'9';
    for (bytes, message) in [
        (&good[..good.len() / 2], "damaged"),
        (&flipped[..], "damaged"),
        (&newer[..], "format 9, newer"),
        (b"run_ms\n1\n", "not a model"),
        (b"", "not a model"),
    ] {
        let stderr = scratch.write("bad", bytes).fails(1, "predict log.csv --model bad");
        assert!(stderr.starts_with("error: bad: ") && stderr.contains(message), "{stderr}");
    }
}
