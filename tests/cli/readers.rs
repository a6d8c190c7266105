use rand::{RngExt, SeedableRng};

use crate::support::{Scratch, close, converted, read_shared, shared};

#[test]
fn anyones_columns_can_be_mapped() {
    let scratch = Scratch::new();
    scratch.write("log.csv", "Export of May\ncreated;began;done;model;took\n02.05.2026 10:00;02.05.2026 10:01;02.05.2026 10:03:30;m;2,5\n02.05.2026 10:02;;;m;\n");
    let error = scratch.fails(1, "inspect log.csv");
    assert!(error.contains("--column run=") && error.contains("`began`"), "{error}");
    let mapped = scratch
        .ok("convert log.csv --column arrival=Created --column start=began --column end=done --column program=model");
    assert_eq!(mapped, "job,arrival_ms,run_ms,program,recorded_wait_ms\n1,1777716000000,150000,m,60000\n");
    assert_eq!(scratch.json("inspect log.csv --column run=took:min")["total_run_s"], 150.0);
    assert!(scratch.both("convert log.csv --column run=took").1.contains("names no unit"));
    assert!(
        scratch.fails(1, "inspect log.csv --column run=took --feature took").contains("not known when a job arrives")
    );
    assert!(scratch.fails(1, "inspect log.csv --column run=tuck").contains("no such column"));

    assert!(converted("dates.csv").ends_with("a,1773478800000,90000\nb,1775034010000,86400000\n"));
    scratch.write("doubt.csv", "arrival,run\n03/04/2026,5\n");
    assert!(scratch.fails(1, "inspect doubt.csv").contains("doubt.csv:2"));
    scratch.ok("inspect doubt.csv --column arrival=arrival:dmy");
}

#[test]
fn a_feature_reaches_the_network_and_travels_with_the_model() {
    let (scratch, mut random) = (Scratch::new(), rand::rngs::Xoshiro256PlusPlus::seed_from_u64(1));
    let row = |job: u32| {
        let (steps, mode) = (10f64.powf(random.random_range(0.0..2.0)), random.random_range(0..2usize));
        format!("{job},{:.3},{steps:.3},{}\n", steps * [1.0, 8.0][mode], ["fast", "slow"][mode])
    };
    scratch.write("log.csv", "arrival_s,run_ms,steps,mode\n".to_owned() + &String::from_iter((0..1500).map(row)));
    let error = |flags: &str| {
        scratch.json(&format!("train {flags} -o model"))["accuracy"][0]["median_error_factor"].as_f64().unwrap()
    };
    assert!(error("log.csv") > 2.0);
    scratch.ok("convert log.csv --feature steps --feature mode -o own.csv");
    assert!(error("own.csv") < 1.3);
    scratch.write("next.csv", "job,mode,steps\na,slow,50\n");
    close(&scratch.json("predict next.csv --model model")["forecasts"][0]["median_s"], 0.4, 0.4);
}

#[test]
#[ignore = "needs ../shared"]
fn every_sample_gives_its_counts_and_can_be_compared() {
    let scratch = Scratch::new();
    for line in read_shared("samples/expected.tsv").lines().skip(1) {
        let [file, jobs, total, _] = Vec::from_iter(line.split('\t'))[..] else { panic!("{line}") };
        let flags =
            if file.ends_with(".csv") { "--column run=exec_time_seconds --column arrival=gmt_create" } else { "" };
        let trace = format!("{} {flags}", shared(&format!("samples/{file}")));
        let found = scratch.json(&format!("inspect {trace}"));
        assert!(jobs.is_empty() || found["jobs"] == jobs.parse::<u64>().unwrap(), "{file}");
        close(&found["total_run_s"], total.parse().unwrap(), 1e-9);
        scratch.ok(&format!("compare {trace}"));
        scratch.ok(&format!("convert {trace} -o own.csv"));
        assert_eq!(scratch.ok("convert own.csv"), scratch.read("own.csv"), "{file}");
    }
}
