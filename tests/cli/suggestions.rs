//! A command or flag that the product suggests must work as printed.

use crate::support::{Scratch, learnable_log};

/// All that a command prints, whether or not it succeeds.
fn said(scratch: &Scratch, line: &str) -> String {
    let output = scratch.run(line);
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

/// The flags that each clause of advice names. A clause ends at `or`, a semicolon or the end of a line.
fn suggested_flags(text: &str) -> Vec<String> {
    let clauses = text.lines().filter(|line| !line.starts_with("  turnaround")).flat_map(|line| line.split("; "));
    let flags =
        clauses.flat_map(|clause| clause.split(" or ")).filter_map(|clause| Some(&clause[clause.find("--")?..]));
    flags.map(|flags| flags.split(" on 50 jobs").next().unwrap().trim_end_matches(['.', ',']).to_owned()).collect()
}

#[test]
fn suggested_flags_work_and_end_the_complaint() {
    let scratch = Scratch::new();
    let log = |run: u64| (0..60).fold("arrival_s,run_s\n".to_owned(), |log, job| log + &format!("{job},{run}\n"));
    scratch.write("busy.csv", log(3)).write("flooded.csv", log(100_000)).write("log.csv", learnable_log(80));
    scratch
        .write("bare.txt", "2\nA 0 7 1\nB 9 4 2\n")
        .write("misspelt.csv", "job,Arival Time (s),run_s\nA,0,1\nB,9,1\n");
    scratch.write("epoch.csv", "Submit Time,Run Time\n1700000000,5\n1700000900,5\n");
    for (command, without, complaint) in [
        ("replay busy.csv --policy fcfs", "", "only grows"),
        ("replay flooded.csv --policy fcfs", "", "only grows"),
        ("tune flooded.csv", "", "only grows"),
        ("batch busy.csv --capacity 1 --policy easy", "", "only grows"),
        ("replay bare.txt --policy fcfs", "", "no header"),
        ("inspect misspelt.csv", "", "is not read"),
        ("inspect epoch.csv", "", "no unit"),
        ("ablate log.csv --load 0.8 --holdout 0", " --holdout 0", "needs training jobs"),
    ] {
        let text = said(&scratch, command);
        let all = suggested_flags(&text);
        assert!(text.contains(complaint) && !all.is_empty(), "{text}");
        for flags in all {
            let (result, warnings) = scratch.both(&format!("{} {flags}", command.replace(without, "")));
            assert!(!(result + &warnings).contains(complaint), "{command} {flags}");
        }
    }
}

#[test]
fn suggested_commands_work() {
    let scratch = Scratch::new();
    let wide =
        (0..60).fold("when,took,width\n".to_owned(), |log, job| log + &format!("{},5,{}\n", job * 9, job % 3 + 1));
    scratch.write("my jobs.csv", wide).write("log.csv", learnable_log(80));
    let reading = "'my jobs.csv' --column arrival=when:s --column run=took:s";
    for command in
        [format!("compare {reading} --policy fcfs"), format!("train {reading} -o 'a model'"), "paper log.csv".into()]
    {
        let text = said(&scratch, &command);
        scratch.ok(text.lines().find_map(|line| line.strip_prefix("  turnaround ")).expect(&text));
    }
}

#[test]
fn a_sweep_suggests_keys_of_its_plan() {
    let scratch = Scratch::new();
    scratch.write("t.txt", "0 7\n2 4\n");
    scratch.write(
        "plan.toml",
        "traces = [{ path = 't.txt', header = ['arrival', 'run'] }]\npolicies = ['fcfs', 'gittins']\nholdout = 0",
    );
    scratch.run("sweep plan.toml -o out");
    let results = scratch.read("out/results.csv");
    assert!(results.contains(",ok,") && results.contains("`holdout = 0.3`") && !results.contains("--"), "{results}");
}
