//! What the fuzz targets check. The product's parsers are compiled in by path, which spares the fuzzer a build of burn.
#![allow(dead_code, unused_imports)]

#[path = "../../src/elf.rs"]
mod elf;
#[path = "../../src/files/mod.rs"]
mod files;
#[path = "../../src/interrupt.rs"]
mod interrupt;
#[path = "../../src/printable.rs"]
mod printable;
#[path = "../../src/saved/mod.rs"]
mod saved;
#[path = "../../src/site/mod.rs"]
mod site;
#[path = "../../src/trace/mod.rs"]
mod trace;

use clap::ValueEnum;
use saved::mlfq_table;
use trace::{ReadOptions, Trace};
use turnaround_core::admission::slurm::{Moving, Request, Rules, Submission};
use turnaround_core::engine::slurm::{SlurmEmulator, SlurmJob};
use turnaround_core::forecast::{Distribution, Forecaster, Guard};
use turnaround_core::{options, policy, time};

fn two_jobs() -> Trace {
    trace::read_from(
        "jobs",
        &b"job,run_ms,program,input_size\n1,5,quick_sort,1000\n2,7,quick_sort,9\n"[..],
        &ReadOptions::default(),
    )
    .unwrap()
}

/// Whatever reads must be sound, and must survive `convert`.
fn check(data: &[u8], options: &ReadOptions) {
    let Ok(found) = trace::read_from("input", data, options) else { return };
    assert!(found.jobs.is_sorted_by_key(|job| job.arrival) && found.jobs.iter().all(|job| job.run > 0));
    let mut written = Vec::new();
    trace::write_csv(&mut written, &found, &found.jobs).unwrap();
    let again = trace::read_from("written", &written[..], &ReadOptions::default()).unwrap();
    let times = |trace: &Trace| Vec::from_iter(trace.jobs.iter().map(|job| (job.arrival, job.run)));
    assert_eq!(times(&again), times(&found));
}

pub fn trace(format: &str, data: &[u8]) {
    check(data, &ReadOptions { format: ValueEnum::from_str(format, false).ok(), ..ReadOptions::default() });
    check(data, &ReadOptions::default());
}

pub fn mapped_csv(data: &[u8]) {
    let columns = ["arrival=a", "start=b", "end=c"].map(|mapping| mapping.parse().unwrap()).into();
    check(
        &[b"a;b;c;d\n", data].concat(),
        &ReadOptions { columns, features: vec!["d".to_owned()], ..ReadOptions::default() },
    );
}

pub fn forecasts(data: &[u8]) {
    if let Ok(external) = trace::forecasts::read_from("input", data, &two_jobs()) {
        let guard = Guard::new(&external.run_times());
        external.by_row.iter().flatten().for_each(|forecast| _ = guard.apply(forecast));
    }
}

/// A model that loads must also forecast.
pub fn model(data: &[u8]) {
    let (Ok(model), jobs) = (saved::model::from_bytes(data), two_jobs()) else { return };
    let guard = Guard::new(&model.run_times);
    let bands = policy::Bands::fit_to(&guard, model.sample.iter().take(3), 0);
    let mut forecaster = Forecaster::new(model);
    for job in &jobs.jobs {
        let pending = forecaster.submit(jobs.declared_by(job), job.arrival);
        let forecast = forecaster.forecast(&pending);
        assert!(forecast.quantile(0.5) > 0 && bands.place(&guard.apply(&forecast).survival, 0).1 > 0);
        forecaster.finish(&pending, job.run);
    }
}

pub fn elf(data: &[u8]) {
    _ = elf::sections(data);
}

pub fn settings(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    if let Ok(table) = mlfq_table::from_toml(&text) {
        assert_eq!(mlfq_table::from_toml(&mlfq_table::to_toml(&table)).ok(), Some(table));
    }
    _ = (
        options::Options::parse(&text),
        text.parse().map(|mapping| ReadOptions { columns: vec![mapping], ..ReadOptions::default() }),
        time::parse(&text),
    );
    _ = (trace::command_line::CommandLine::parse(&text), trace::commands::reader::read_from("input", data));
}

/// A configuration that reads must also run a job. The same text is tried as each listing.
pub fn slurm_conf(data: &[u8]) {
    let (path, text) = (std::path::Path::new("/nonexistent/input"), String::from_utf8_lossy(data));
    let listing = Some(site::config::Text { path: path.to_owned(), text: text.to_string() });
    _ = site::Config { accounts: listing.clone(), ..Default::default() }.describe();
    _ = site::Config { qos: listing, ..Default::default() }.describe();
    _ = site::Downtime::read_all(path, &text);
    let Ok(conf) = site::syntax::Conf::parse(path, &text) else { return };
    let Ok(description) = site::Config { conf, ..Default::default() }.describe() else { return };
    let rules = Rules::new(&description.site, &[Request { cpus: 3, ..Request::default() }], Moving::Any);
    let Ok(class) = rules.classes[0] else { return };
    let job = |serial| SlurmJob::new(Submission { class, serial, eligible: 1 }, time::HOUR);
    SlurmEmulator::new(&rules, &[]).run((0..9).map(job), |_, _| false);
}
