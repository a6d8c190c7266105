use crate::support::{Scratch, close, mean_turnaround, project};

#[track_caller]
fn assert_theory(flags: &str, expected: &[(&str, f64)]) {
    let policies: String = expected.iter().map(|(policy, _)| format!(" --replay {policy}")).collect();
    let result = Scratch::new().json(&format!("generate {flags}{policies}"));
    for &(policy, mean) in expected {
        close(&mean_turnaround(&result, policy).into(), mean, 0.02);
    }
}

#[test]
fn m_m_1_has_its_known_means() {
    assert_theory("--jobs 2e6 --load 0.5", &[("fcfs", 2.0), ("sjf", 1.7127), ("srpt", 1.4254)]);
    assert_theory("--jobs 5e6 --load 0.8", &[("fcfs", 5.0), ("sjf", 2.8822), ("srpt", 2.3528)]);
    assert_theory("--jobs 2e7 --load 0.9", &[("fcfs", 10.0), ("sjf", 4.1969), ("srpt", 3.5521)]);
}

#[test]
fn fcfs_follows_pollaczek_khinchine() {
    // A bounded Pareto on [1, 10] with alpha 1 has the moments ln 10 ÷ 0.9 and 10.
    for (sizes, mean, second_moment) in [
        ("hyperexp:mean=1s,cv=2", 1.0, 5.0),
        ("lognormal:mean=2s,sigma=1", 2.0, 4.0 * 1f64.exp()),
        ("pareto:min=1s,max=10s,alpha=1", 10f64.ln() / 0.9, 10.0),
    ] {
        let wait = 0.6 / mean * second_moment / (2.0 * 0.4);
        assert_theory(&format!("--jobs 5e6 --load 0.6 --sizes {sizes}"), &[("fcfs", mean + wait)]);
    }
}

#[test]
fn round_robin_tends_to_processor_sharing() {
    assert_theory("--jobs 2e6 --load 0.5 --sizes hyperexp:mean=1s,cv=2", &[("rr:quantum=20ms", 2.0)]);
}

#[test]
fn several_cpus_follow_erlang_c() {
    let (cpus, erlangs) = (4.0, 3.2f64);
    let queued = erlangs.powi(4) / 24.0 / (1.0 - erlangs / cpus);
    let waits = queued / (1.0 + erlangs + erlangs.powi(2) / 2.0 + erlangs.powi(3) / 6.0 + queued);
    assert_theory("--jobs 4e6 --load 0.8 --cpus 4", &[("fcfs", 1.0 + waits / (cpus - erlangs))]);
}

#[test]
fn a_written_trace_is_the_streamed_one() {
    let scratch = Scratch::new();
    let flags = "generate --jobs 50000 --load 0.5 --arrivals bursty --seed 3";
    scratch.ok(&format!("{flags} -o jobs.csv"));
    assert_eq!(scratch.ok(flags), scratch.read("jobs.csv"));
    let from_file = scratch.json("replay jobs.csv --policy fcfs");
    close(&from_file["offered_load"], 0.5, 0.05);
    let streamed = mean_turnaround(&scratch.json(&format!("{flags} --replay fcfs")), "fcfs");
    assert_eq!(mean_turnaround(&from_file, "fcfs"), streamed);
    assert!(streamed > 4.0 * 2.0, "bursts must queue far longer than Poisson arrivals");
}

#[test]
fn runs_drawn_from_a_pro_log_keep_their_programs() {
    let scratch = Scratch::new();
    let drawn = scratch.ok(&format!("generate --jobs 40000 --from {}", project("data/pro-log.csv")));
    assert!(drawn.starts_with("job,arrival_ms,run_ms,program,") && drawn.contains(",quick_sort,"));
    close(&scratch.write("jobs.csv", drawn).json("replay jobs.csv --policy fcfs")["offered_load"], 0.8, 0.05);
}

#[test]
fn senseless_distributions_are_refused() {
    let scratch = Scratch::new();
    for flags in ["--sizes exp:mean=1", "--sizes hyperexp:cv=0.5", "--sizes pareto:min=2s,max=1s", "--arrivals x"] {
        scratch.fails(2, &format!("generate {flags}"));
    }
    scratch.fails(1, "generate --jobs 1e9 --sizes exp:mean=1d");
    scratch.fails(1, "generate --jobs 1e9 --replay rr:quantum=1ms");
}
