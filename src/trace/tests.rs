use std::io;
use std::io::{Read, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use rand::prelude::*;
use turnaround_core::engine::Job;
use turnaround_core::error::Result;
use turnaround_core::job::{Declared, Sections};
use turnaround_core::time::{MILLISECOND, SECOND};

use super::*;

const CLEAN: &str = "job,arrival_ms,run_ms,program\nP1,0,1.5,sort\nP2,1200,2345.125,b c\nP3,2400,3,sort\n";
const SWF: &str = "; Version: 2.2\n;\n\
    1 10 5 100 4 99.5 777 8 200 16 1 12 3 7 -1 -1 -1 -1\n\
    2 20 5 0 4 -1 -1 4 200 -1 5 12 3 7 -1 -1 -1 -1\n\
    3 30 5 -1 4 -1 -1 4 200 -1 5 12 3 7 -1 -1 -1 -1\n\
    5 5 5 2.5 2 -1 -1 -1 -1 10 0 -1 3 -1 -1 -1 -1 -1\n";

fn try_read(content: impl AsRef<[u8]>) -> Result<Trace> {
    read_from("t", content.as_ref(), &ReadOptions::default())
}

fn trace(content: impl AsRef<[u8]>) -> Trace {
    try_read(content).unwrap()
}

fn refusal(input: impl Read) -> String {
    read_from("t", input, &ReadOptions::default()).unwrap_err().to_string()
}

fn gzip(content: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(content).unwrap();
    encoder.finish().unwrap()
}

/// Everything about each job, free of row numbers and indexes.
fn described(trace: &Trace) -> Vec<(String, Vec<u64>, Declared)> {
    let describe = |job: &Job| {
        let times = [&[job.arrival, job.run, job.io_every, job.io], trace.burst_lists.of(job)].concat();
        (trace.name_of(job).into_owned(), times, trace.declared_by(job).clone())
    };
    trace.jobs.iter().map(describe).collect()
}

fn written(trace: &Trace) -> String {
    let mut out = Vec::new();
    write_csv(&mut out, trace, &trace.jobs).unwrap();
    String::from_utf8(out).unwrap()
}

#[test]
fn the_clean_file_reads_and_writes_as_it_is() {
    let clean = trace(CLEAN);
    assert_eq!(clean.jobs.iter().map(|job| job.run).collect::<Vec<_>>(), [1_500_000, 2_345_125_000, 3_000_000]);
    assert_eq!(clean.declared.len(), 2);
    assert_eq!(written(&clean), CLEAN);
}

#[test]
fn files_as_people_save_them_equal_the_clean_one() {
    let rows = CLEAN.split_once('\n').unwrap().1;
    let texts = [
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\r\n").replace("sort", "\"sort\""),
        CLEAN.replace('\n', "\r").replace("sort", "\"sort\""),
        CLEAN.trim_end().to_owned(),
        CLEAN.replace('\n', "\n\n  \n,,,\n"),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " , "),
        CLEAN.replace(',', ", ").replace("b c", "\"b c\""),
        format!(";;;\nsep=;\n{}", CLEAN.replace(',', ";").replace('.', ",")),
        format!("Jobs of \"May, by user\nUser,alice\nRun time,5\n\n{CLEAN}"),
        format!("{CLEAN}Total,,2349.625,\n"),
        format!("{CLEAN}job,arrival_ms,run_ms,program\n"),
        format!("Process,Arrival Time (AT),Burst Time (ms),PROGRAM\n{rows}"),
        format!("\"Job ID\",ArrivalMs,Run time in msec,Program\n{rows}"),
        "program,wall_ms,run_s,arrival_us,job\nsort,x,3e-3,2.4e6,P3\nsort,,.0015,0,P1\nb c,,2.345125,1200000,P2".into(),
    ];
    let utf16 = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let two_members = [gzip(&CLEAN.as_bytes()[..40]), gzip(&CLEAN.as_bytes()[40..])].concat();
    for file in texts.into_iter().map(String::into_bytes).chain([utf16, two_members]) {
        assert_eq!(described(&trace(&file)), described(&trace(CLEAN)), "{}", file.escape_ascii());
    }
}

#[test]
fn the_papers_table_names_its_jobs_and_has_no_arrivals() {
    let paper = trace("Process,Bt,.data,.rodata,.text\np1,17,54,110,626\n");
    let sections = Sections { text: 626, data: 54, rodata: 110, ..Sections::default() };
    let declared = Declared { sections, ..Declared::default() };
    assert_eq!(described(&paper), [("p1".to_owned(), vec![0, 17 * MILLISECOND, 0, 0], declared)]);
    assert_eq!(written(&paper), "job,run_ms,text,data,rodata\np1,17,626,54,110\n");
}

#[test]
fn equal_arrivals_keep_their_order() {
    let rows: String = (0..200).map(|row| format!("{},1\n", 1 - row % 2)).collect();
    let sorted = trace(format!("arrival,run\n{rows}"));
    assert!(sorted.jobs.iter().map(|job| job.known.row).eq((1..200).step_by(2).chain((0..200).step_by(2))));
    assert!(sorted.jobs.iter().all(|job| job.known.submitted == job.arrival));
}

#[test]
fn bad_input_is_named_with_its_line() {
    let swf_line = SWF.lines().nth(2).unwrap();
    for (content, expected) in [
        (" \n", "t is empty"),
        ("job,run_ms\n", "t has a header but no jobs"),
        ("job,run_ms\na,0\nb,\n", "t has no usable job; skipped 2 rows: no run time (2)"),
        ("title\r\n\r\njob,run_ms\r\n\r\n\"a\r\nb\",1\r\n\r\nc,-1\r\n", "t:8: `-1` in column `run_ms` is negative"),
        ("run_ms\r1\rfast\r", "t:3: `fast` in column `run_ms` is not a number"),
        ("run_s\n1e11\n", "t:2: `1e11` in column `run_s` is too large"),
        ("My jobs\njob,cost\na,1\n", "t:2: no run-time column"),
        ("what,cost\na,1\n", "the columns are `what`, `cost`"),
        ("run_ms,Burst Time\n1,2\n", "t:1: both `run_ms` and `Burst Time`"),
        ("Burst Time (ticks)\n1\n", "t:1: column `Burst Time (ticks)` has an unknown unit"),
        ("run,job\n1\n2,b\n", "t:2: the row has only 1 of the header's 2 cells"),
        ("job,run\na,1,5\n", "t:2: the row has 3 cells"),
        ("run,job\n1,\"a\n2,b\n", "t:2: a quote opens"),
        ("arrival,run\n,1\n5,1\n", "t:2: the arrival time is empty"),
        ("job,run\na,\"1,200\"\nb,7\n", "t:2: `1,200` may have a decimal mark or a thousands separator"),
        ("job;run\na;1.200\nb;7\n", "t:2: `1.200` may have"),
        ("job;run\na;1.200\nb;7,5\n", "t:3: `7,5` and `1.200` on line 2 differ"),
        ("\x7fELF\0\0", "t is not text"),
        (&SWF.replace(" 100 ", " x "), "t:3: `x` in field 4 (run time) is not a number"),
        (&SWF.replace("1 10 ", "1 -10 "), "t:3: `-10` in field 2 (submit time) is negative"),
        (&format!("{swf_line}\n7 8 9\n{swf_line}\n"), "t:2: the SWF line has 3 fields, not 18"),
    ] {
        let message = refusal(content.as_bytes());
        assert!(message.contains(expected), "{content:?}: {message}");
    }
    assert!(refusal(&b"run,user\n1,J\xf6rg\n"[..]).contains("not UTF-8"));
}

#[test]
fn line_numbers_hold_across_chunks() {
    for padding in 0..3 {
        let content = format!("run{}\r\n{}x\r\n", " ".repeat(padding), "1\r\n".repeat(50_000));
        assert!(refusal(content.as_bytes()).starts_with("t:50002: "));
    }
}

#[test]
fn a_last_line_that_lacks_fields_is_counted() {
    for (whole, cut) in [(CLEAN, "P4,3000,1"), (SWF, "6 40 5 12")] {
        let trace_with_cut = trace(format!("{whole}{cut}"));
        assert_eq!(trace_with_cut.jobs, trace(whole).jobs);
        assert_eq!(trace_with_cut.skipped["incomplete last line"], 1);
    }
}

#[test]
fn a_gzip_cut_anywhere_is_an_error() {
    let (first, second) = (gzip(CLEAN.as_bytes()), gzip(b"P4,3000,1,a\n"));
    let whole = [first.as_slice(), &second].concat();
    for length in (2..whole.len()).filter(|&length| length != first.len()) {
        assert!(refusal(&whole[..length]).contains("cut off"), "{length}");
    }
}

#[test]
fn endless_input_meets_a_limit() {
    assert_eq!(refusal(io::repeat(b'x')), "t:1: the line is longer than the limit of 1 MiB");
    assert!(refusal(b"run,job\n1,\"".chain(io::repeat(b'\n'))).starts_with("t:2: a quote is still open"));
    let comments = gzip(format!("; {}\n", "x".repeat(500_000)).as_bytes()).repeat(200);
    assert!(refusal(comments.as_slice()).contains("200 times its size"));
}

#[test]
fn forecasting_needs_no_run_times() {
    let options = ReadOptions { run_times_optional: true, ..ReadOptions::default() };
    for content in ["New jobs\nprogram,input_size\na,5\nb,6\n", "program,run_ms\na,\nb,0\n"] {
        let trace = read_from("t", content.as_bytes(), &options).unwrap();
        assert_eq!(trace.jobs.iter().map(|job| job.run).collect::<Vec<_>>(), [0, 0]);
        assert_eq!(trace.declared_by(&trace.jobs[1]).program, "b");
    }
    assert!(read_from("t", &b"a,b\n1,2\n"[..], &options).is_err());
}

#[test]
fn swf_gives_what_was_requested_and_nothing_measured() {
    let log = trace(SWF);
    let unknown = Declared { width: Some(2), storage: Some(20.0), ..Declared::default() };
    let known = Declared {
        program: "7".into(),
        user: "12".into(),
        requested: Some(200 * SECOND),
        width: Some(8),
        storage: Some(128.0),
        ..Declared::default()
    };
    let expected = [
        ("5".to_owned(), vec![5 * SECOND, 2500 * MILLISECOND, 0, 0], unknown),
        ("1".to_owned(), vec![10 * SECOND, 100 * SECOND, 0, 0], known),
    ];
    assert_eq!(described(&log), expected);
    assert_eq!(log.skipped, [("no run time", 2)].into());
}

#[test]
fn a_checkpointed_job_counts_once() {
    let line = |(job, run, status)| format!("{job} 0 0 {run} 1 -1 -1 1 -1 -1 {status} 1 1 1 1 1 -1 -1\n");
    let log = trace([(1, 30, 1), (1, 10, 2), (1, 20, 3), (2, 4, 2), (2, 5, 4)].map(line).concat());
    assert_eq!(log.jobs.iter().map(|job| job.run / SECOND).collect::<Vec<_>>(), [30, 9]);
    assert_eq!(log.skipped.values().sum::<u64>(), 3);
}

fn random_trace(rng: &mut StdRng) -> Trace {
    const TEXTS: [&str; 14] =
        ["", "", "a", "=1+2", "-5", "@x", "'q", "'=x", "\tx", "\rx", "a,\"b\";c", "\"q\"", "two\r\nlines", "größe"];
    let text = |rng: &mut StdRng| TEXTS.choose(rng).unwrap().to_string();
    let count = |rng: &mut StdRng| (rng.random::<u64>() >> 1).unbounded_shr(rng.random_range(0..90));
    let real = |rng: &mut StdRng| rng.random_bool(0.5).then(|| rng.random::<f64>() * count(rng) as f64);
    let mut trace = Trace { features: vec!["colour".to_owned()], ..Trace::default() };
    for row in 0..rng.random_range(1..5) {
        let [text_size, data, rodata, bss, size, arrival, run, io_every, io] = [(); 9].map(|()| count(rng));
        let requested = rng.random_bool(0.5).then(|| count(rng));
        trace.declared.push(Declared {
            features: [text(rng)].into(),
            program: text(rng),
            user: text(rng),
            input_type: text(rng),
            input_size: real(rng),
            sections: Sections { text: text_size, data, rodata, bss, size },
            priority: real(rng).map(|value| 20.0 - value),
            nice: real(rng).map(|value| 20.0 - value),
            tickets: real(rng),
            queue: real(rng),
            storage: real(rng),
            requested,
            unlimited: requested.is_none() && rng.random(),
            width: rng.random_bool(0.5).then(|| count(rng) as u32),
            own_past: None,
            gpus: count(rng) as u32,
        });
        trace.names.push(&text(rng));
        let mut job = Job { io_every, io, ..Job::plain(row, arrival, run + 1) };
        job.known.declared = row;
        if rng.random_bool(0.3) {
            trace.burst_lists.add(&mut job, &[(); 3].map(|()| count(rng) / 4 + 1));
        }
        trace.jobs.push(job);
    }
    trace.jobs.sort_by_key(|job| job.arrival);
    trace
}

#[test]
fn what_is_written_reads_back_and_holds_no_formula() {
    let mut rng = StdRng::seed_from_u64(1);
    for _ in 0..500 {
        let original = random_trace(&mut rng);
        let file = written(&original);
        assert_eq!(described(&trace(&file)), described(&original), "{file}");
        for row in ::csv::Reader::from_reader(file.as_bytes()).records() {
            assert!(!row.unwrap()[0].starts_with(['=', '+', '-', '@', '\t', '\r']), "{file}");
        }
    }
}

#[test]
fn any_bytes_give_a_sound_trace_or_one_line() {
    const SPICE: &[u8] = b"\0\t\n\r \"',;.-+e019(|:[=/\xff\xfe\x1f\x8b";
    let mut rng = StdRng::seed_from_u64(2);
    for round in 0..10_000 {
        let mut bytes = match round % 8 {
            0 => CLEAN.into(),
            1 => SWF.into(),
            2 => gzip(CLEAN.as_bytes()),
            3 => include_bytes!("../../tests/samples/jobs.sacct").into(),
            4 => include_bytes!("../../tests/samples/jobs.joblog").into(),
            5 => include_bytes!("../../tests/samples/ftrace.txt").into(),
            6 => include_bytes!("../../tests/samples/dates.csv").into(),
            _ => written(&random_trace(&mut rng)).into_bytes(),
        };
        for _ in 0..rng.random_range(1..8) {
            let start = rng.random_range(0..=bytes.len());
            let end = bytes.len().min(start + rng.random_range(0..4));
            let byte = if rng.random_bool(0.8) { *SPICE.choose(&mut rng).unwrap() } else { rng.random() };
            bytes.splice(start..end, vec![byte; rng.random_range(0..3)]);
        }
        match try_read(&bytes) {
            Ok(trace) => assert!(trace.jobs.is_sorted_by_key(|job| job.arrival) && trace.jobs[0].run > 0),
            Err(error) => assert!(!error.to_string().contains(char::is_control), "{error}"),
        }
    }
}
