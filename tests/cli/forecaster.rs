use std::time::Duration;

use turnaround::{Error, Forecaster, Submission};

use crate::support::{Scratch, close, learnable_log};

fn seconds(seconds: f64) -> Duration {
    Duration::from_secs_f64(seconds)
}

fn job(program: &str, size: f64) -> Submission {
    Submission::new().program(program).input_size(size)
}

fn median(forecaster: &Forecaster, job: &str) -> f64 {
    forecaster.forecast(job).unwrap().quantile(0.5).as_secs_f64()
}

/// Its model has arrivals, so the time of a submission and the unfinished jobs both count.
fn trained(scratch: &Scratch) -> Forecaster {
    scratch.write("log.csv", learnable_log(400)).ok("train log.csv -o model");
    Forecaster::load(scratch.path("model")).unwrap()
}

#[test]
fn its_forecasts_are_those_of_the_command_line() {
    let scratch = Scratch::new();
    let mut log = "arrival_s,run_s,user,program,input_type,input_size,requested_s,width,gpu\n".to_owned();
    log.extend((0..200).map(|job| format!("{job},{},u,p,t,{},60,4,g{}\n", 1 + job % 2 * 9, 9 + job % 5, job % 2)));
    scratch.write("log.csv", &log).ok("train log.csv --feature gpu -o model");
    scratch.write("new.csv", format!("{}\n300,,u,p,t,12,60,4,g1\n", log.lines().next().unwrap()));
    let predicted = scratch.json("predict new.csv --model model");

    let mut forecaster = Forecaster::load(scratch.path("model")).unwrap();
    let submission = job("p", 12.0).user("u").input_type("t").requested(seconds(60.0)).width(4).feature("GPU", "g1");
    forecaster.submit("new", submission, seconds(300.0)).unwrap();
    close(&predicted["forecasts"][0]["median_s"], median(&forecaster, "new"), 1e-12);
    close(&median(&forecaster, "new").into(), 10.0, 0.1);
}

#[test]
fn a_waiting_job_is_forecast_from_those_that_finish_meanwhile() {
    let mut forecaster = Forecaster::built_in().unwrap();
    forecaster.submit("waiting", job("render", 100.0), Duration::ZERO).unwrap();
    assert!(median(&forecaster, "waiting") < 1.0);
    for frames in [10.0, 20.0, 40.0, 80.0, 160.0] {
        forecaster.submit("other", job("render", frames), Duration::ZERO).unwrap();
        forecaster.finish("other", seconds(frames / 20.0)).unwrap();
    }
    close(&median(&forecaster, "waiting").into(), 5.0, 0.2);
}

#[test]
fn elapsed_time_conditions_the_forecast() {
    let mut forecaster = Forecaster::built_in().unwrap();
    forecaster.submit("a", job("merge_sort", 1e5), Duration::ZERO).unwrap();
    let forecast = forecaster.forecast("a").unwrap();
    // The median of the longer half is the third quartile.
    let halfway = forecast.given_elapsed(forecast.quantile(0.5));
    close(&halfway.quantile(0.5).as_secs_f64().into(), forecast.quantile(0.75).as_secs_f64(), 1e-3);
    close(&halfway.outlasts(forecast.quantile(0.9)).into(), 0.2, 1e-2);
    let overdue = forecast.given_elapsed(seconds(1e6));
    assert!((1e6..1e8).contains(&overdue.quantile(0.5).as_secs_f64()));
    assert_eq!((overdue.outlasts(seconds(1.0)), overdue.quantile(0.0) >= seconds(1e6)), (1.0, true));
}

#[test]
fn a_reloaded_forecaster_goes_on_as_if_it_had_never_stopped() {
    let scratch = Scratch::new();
    let mut forecaster = trained(&scratch);
    for number in 0..6 {
        let submission = job(["linear", "new"][number % 2], 50.0 + number as f64);
        forecaster.submit(&format!("job {number}"), submission, seconds(200.0 + number as f64)).unwrap();
    }
    forecaster.finish("job 1", seconds(3.0)).unwrap();
    forecaster.cancel("job 2").unwrap();
    forecaster.save(scratch.path("state")).unwrap();
    let reloaded = Forecaster::load(scratch.path("state")).unwrap();
    assert_eq!(Vec::from_iter(reloaded.unfinished()), ["job 0", "job 3", "job 4", "job 5"]);

    let [kept, reloaded] = [forecaster, reloaded].map(|mut forecaster| {
        forecaster.submit("job 6", job("new", 99.0), seconds(207.0)).unwrap();
        forecaster.finish("job 3", seconds(4.0)).unwrap();
        forecaster.save(scratch.path("later")).unwrap();
        let medians = Vec::from_iter(forecaster.unfinished().map(|job| median(&forecaster, job)));
        (medians, std::fs::read(scratch.path("later")).unwrap())
    });
    assert!(kept == reloaded);

    scratch.write("again.csv", "arrival_s,run_s,program,input_size\n201,3,new,51\n209,3,new,52\n");
    let (_, warnings) = scratch.both("compare again.csv --model state");
    assert!(warnings.contains("trained on 1 of the 2 jobs"), "{warnings}");
}

#[test]
#[cfg(target_os = "linux")]
fn a_model_without_a_clock_uses_section_sizes_and_ignores_times() {
    let (scratch, mut forecaster) = (Scratch::new(), Forecaster::built_in().unwrap());
    let with_sizes = job("merge_sort", 1e5).executable("/bin/sh").unwrap();
    for (name, submission) in [("sized", with_sizes), ("plain", job("merge_sort", 1e5)), ("done", job("new", 7.0))] {
        forecaster.submit(name, submission, seconds(1e9)).unwrap();
    }
    forecaster.finish("done", seconds(2.0)).unwrap();
    forecaster.save(scratch.path("state")).unwrap();
    assert_ne!(median(&forecaster, "sized"), median(&forecaster, "plain"));
    assert_eq!(median(&Forecaster::load(scratch.path("state")).unwrap(), "sized"), median(&forecaster, "sized"));
    let (_, warnings) =
        scratch.write("runs.csv", "run_s,program,input_size\n2,new,7\n").both("compare runs.csv --model state");
    assert!(warnings.contains("trained on 1 of the 1 jobs"), "{warnings}");
}

#[test]
fn mistakes_are_errors_and_change_nothing() {
    let mut forecaster = Forecaster::built_in().unwrap();
    forecaster.submit("a", job("merge_sort", 1e5), Duration::ZERO).unwrap();
    let before = median(&forecaster, "a");
    for (result, message) in [
        (forecaster.submit("a", job("other", 1.0), Duration::ZERO), "submitted already"),
        (forecaster.submit("b", job("merge_sort", f64::NAN), Duration::ZERO), "input size NaN"),
        (forecaster.submit("b", job("merge_sort", 1.0).feature("gpu", "a"), Duration::ZERO), "feature `gpu`"),
        (forecaster.finish("b", seconds(1.0)), "named `b`"),
        (forecaster.forecast("b").map(drop), "named `b`"),
    ] {
        assert!(matches!(&result, Err(Error::Usage(text)) if text.contains(message)), "{result:?}");
    }
    assert_eq!((median(&forecaster, "a"), forecaster.unfinished().count()), (before, 1));
    assert!(Forecaster::load("Cargo.toml").unwrap_err().to_string().contains("not a model"));
}

#[test]
fn a_saved_forecaster_of_the_first_version_still_opens() {
    let forecaster = Forecaster::load("tests/fixtures/forecaster-1.safetensors").unwrap();
    assert_eq!(Vec::from_iter(forecaster.unfinished()), ["tonight"]);
    close(&median(&forecaster, "tonight").into(), 1.0, 0.02);
}
