use std::fs::{self, File};
use std::path::Path;

use crate::support::{Scratch, shared};

const TEXTBOOK: &str = "Exercise 3\r\nProcess;Arrival Time (ms);Burst Time (s)\r\n=P2;4;0,25\r\nP1;0;8\r\nP3;5;\r\n";
const CONVERTED: &str = "job,arrival_ms,run_ms\nP1,0,8000\n'=P2,4,250\n";

#[test]
fn convert_writes_the_products_csv_and_says_what_it_skipped() {
    let scratch = Scratch::new();
    let (stdout, stderr) = scratch.write("in.txt", TEXTBOOK).both("convert in.txt -o out.csv");
    assert_eq!((stdout.as_str(), stderr.as_str()), ("", "warning: in.txt: skipped 1 row: no run time (1)\n"));
    assert_eq!(scratch.read("out.csv"), CONVERTED);
    assert_eq!(scratch.ok("convert out.csv"), CONVERTED);
}

#[test]
fn a_dash_is_standard_input() {
    let scratch = Scratch::new();
    let input = File::open(scratch.write("in.txt", TEXTBOOK).path("in.txt")).unwrap();
    assert_eq!(scratch.command("convert - -o -").stdin(input).output().unwrap().stdout, CONVERTED.as_bytes());
}

#[test]
fn bad_input_gets_one_line_and_leaves_the_output_alone() {
    let scratch = Scratch::new();
    scratch.write("bad.csv", "run_ms\n5\n-2\n").write("out.csv", "before");
    let message = scratch.fails(1, "convert bad.csv -o out.csv");
    assert_eq!(message, "error: bad.csv:3: `-2` in column `run_ms` is negative\n");
    assert!(scratch.fails(1, "convert absent.csv -o out.csv").starts_with("error: cannot read absent.csv"));
    assert_eq!(scratch.read("out.csv"), "before");
}

#[test]
#[ignore = "needs ../shared"]
fn public_logs_have_the_reference_counts_and_convert_without_loss() {
    let scratch = Scratch::new();
    let outside = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared");
    let reference = fs::read_to_string(outside.join("reference/protocol.tsv")).unwrap();
    assert!(reference.lines().count() > 1);
    for line in reference.lines().skip(1) {
        let cells: Vec<_> = line.split('\t').collect();
        let converted = scratch.ok(&format!("convert {}", shared(&format!("logs/{}.swf.gz", cells[0]))));
        assert_eq!((converted.lines().count() - 1).to_string(), cells[1], "{}", cells[0]);
        assert!(scratch.write("log.csv", &converted).ok("convert log.csv") == converted, "{}", cells[0]);
    }
}

#[test]
fn convert_writes_the_split_of_batch_and_keeps_the_capacity() {
    let scratch = Scratch::new();
    // The first 20 jobs are too wide, so `batch` splits the other 80. Every run is cut to its limit.
    let line = |job: u32| {
        format!("{job} {job} -1 {} 1 -1 -1 {} {job} -1 1 1 1 1 1 1 -1 -1\n", 2 * job, if job > 20 { 2 } else { 9 })
    };
    scratch.write("log.swf", (1..=100).fold("; MaxProcs: 8\n".to_owned(), |log, job| log + &line(job)));
    assert_eq!(scratch.ok("convert log.swf --split --batch"), "training.csv: 56 jobs\nscored.csv: 24 jobs\n");
    let own = scratch.read("scored.csv").replacen("run_ms", "estimate_ms", 1);
    let result = scratch.write("own.csv", own).json("batch log.swf --forecasts own.csv --policy neural-easy");
    assert!(!result["warnings"].to_string().contains("no forecast") && result["policies"][0]["oracle"] == true);

    scratch.ok("convert log.swf -o log.csv");
    assert_eq!(scratch.json("batch log.csv --policy easy")["capacity"], 8);
}
