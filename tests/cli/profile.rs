use std::collections::HashMap;
use std::fs;
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::support::{Scratch, project};

type Row = HashMap<String, String>;

/// A C program whose `main` has its first argument in `n`.
fn program(body: &str) -> String {
    let includes = ["math", "stdio", "stdlib", "string", "time", "unistd"].map(|name| format!("#include <{name}.h>\n"));
    format!("{}int main(int argc, char **argv) {{ long n = argc > 1 ? atol(argv[1]) : 0; {body} }}", includes.concat())
}

/// Uses `n` milliseconds of CPU, however busy the machine is.
const SPIN: &str = "while (clock() < n * (CLOCKS_PER_SEC / 1000)) for (volatile int i = 0; i < 9999; i++) {}";

fn with_program(name: &str, body: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write(name, program(body));
    scratch
}

fn rows(log: &str) -> Vec<Row> {
    csv::Reader::from_reader(log.as_bytes()).deserialize().map(Result::unwrap).collect()
}

fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}

fn column(log: &str, name: &str) -> Vec<String> {
    rows(log).iter().map(|row| row[name].clone()).collect()
}

fn sorted(mut cells: Vec<String>) -> Vec<String> {
    cells.sort();
    cells
}

fn wait_until(mut holds: impl FnMut() -> bool) {
    let held = (0..3000).any(|_| {
        sleep(Duration::from_millis(10));
        holds()
    });
    assert!(held);
}

#[test]
fn sources_and_binaries_are_each_a_program() {
    let scratch = with_program("root.c", "return cbrt(n) < 0;");
    scratch.write("table.c", program("static volatile char table[9000] = {1}; return table[n % 9000] > 1;"));
    assert!(
        Command::new("cc")
            .arg(scratch.path("table.c"))
            .arg("-o")
            .arg(scratch.path("ready"))
            .status()
            .unwrap()
            .success()
    );

    let printed = scratch.ok("profile root.c table.c ready --sizes 1e3..1e6 --runs 6 -o 'my log.csv'");
    assert!(printed.ends_with("turnaround compare 'my log.csv'\n"), "{printed}");
    let log = scratch.read("my log.csv");
    assert!(log.starts_with(
        "job,run_ms,program,input_type,input_size,text,data,rodata,bss,program_size,io_every_ms,io_ms,storage,wall_ms\n"
    ));
    let names = column(&log, "program");
    assert_eq!(sorted(names.clone()), [["ready"; 6], ["root"; 6], ["table"; 6]].concat());
    assert!(names.chunk_by(String::eq).count() > 3, "not shuffled");
    for (row, job) in rows(&log).iter().zip(1..) {
        assert_eq!(number(row, "job"), f64::from(job));
        assert!(number(row, "run_ms") > 0.0 && (1e3..=1e6).contains(&number(row, "input_size")));
        assert_eq!(number(row, "data") >= 9000.0, row["program"] != "root");
        if row["program"] == "ready" {
            assert_eq!(number(row, "program_size"), fs::metadata(scratch.path("ready")).unwrap().len() as f64);
        }
    }
}

#[test]
fn the_seed_decides_sizes_and_order() {
    let scratch = with_program("a.c", "");
    let sizes = |seed: u32| {
        column(&scratch.ok(&format!("profile a.c --sizes 1..1e9 --runs 8 --seed {seed} -o -")), "input_size")
    };
    assert_eq!(sizes(7), sizes(7));
    assert_ne!(sizes(7), sizes(8));
}

#[test]
fn listed_sizes_run_exactly_and_take_their_cpu_time() {
    let scratch = with_program("spin.c", SPIN);
    let (log, warnings) = scratch.both("profile spin.c --sizes 10,60 --repeat 2 -o -");
    assert_eq!(warnings, "");
    assert_eq!(sorted(column(&log, "input_size")), ["10", "10", "60", "60"]);
    for row in rows(&log) {
        assert!(number(&row, "run_ms") >= number(&row, "input_size") - 0.01);
    }
}

#[test]
fn sleeping_is_io_and_not_cpu_time() {
    let scratch = with_program("nap.c", "for (int i = 0; i < n; i++) usleep(40000);");
    for row in rows(&scratch.ok("profile nap.c --sizes 1,10 -o -")) {
        let naps = number(&row, "input_size");
        let blocks = ((number(&row, "run_ms") - 1e-6) / number(&row, "io_every_ms")).floor();
        let blocked = blocks * number(&row, "io_ms");
        assert!(blocks >= naps && blocked >= 20.0 * naps, "{row:?}");
        assert!(blocked + number(&row, "run_ms") <= number(&row, "wall_ms"), "{row:?}");
    }
}

#[test]
fn storage_is_the_childs_own_peak() {
    let scratch = with_program("fill.c", "volatile char *p = malloc(n); for (long i = 0; i < n; i += 1024) p[i] = 1;");
    for row in rows(&scratch.ok("profile fill.c --sizes 1,4e7 -o -")) {
        let touched_kib = number(&row, "input_size") / 1024.0;
        assert!((touched_kib..touched_kib + 8000.0).contains(&number(&row, "storage")), "{row:?}");
    }
}

#[test]
fn a_manifest_feeds_stdin_files_and_several_sources() {
    let scratch = Scratch::new();
    fs::create_dir(scratch.path("my work")).unwrap();
    // Each program fails unless it got just what the manifest says.
    let count = "FILE *in = argc > 2 ? fopen(argv[2], \"r\") : stdin; while (fgetc(in) != EOF) n--; return n != 0;";
    scratch.write("my work/count.c", program(count)).write("my work/seven.txt", "1234567");
    scratch.write("my work/scan.c", program("return scanf(\"%ld\", &n) != 1 || n != 7 || argc != 1;"));
    scratch.write("my work/main.c", program("long twice(long); return twice(n) != EXPECTED;"));
    scratch.write("my work/twice.c", "long twice(long n) { return 2 * n; }");
    scratch.write(
        "my work/all.toml",
        r#"sizes = [7]
        [[program]]
        name = "piped"
        sources = ["count.c"]
        generate = "head -c {size} /dev/zero"
        stdin = "{input}"
        args = ["{size}"]
        [[program]]
        name = "file"
        sources = ["count.c"]
        generate = "head -c {size} seven.txt > {input}"
        args = ["{size}", "{input}"]
        sizes = "1..7"
        runs = 2
        [[program]]
        sources = ["count.c"]
        stdin = "seven.txt"
        args = ["7"]
        [[program]]
        sources = ["scan.c"]
        stdin_text = "{size}\n"
        [[program]]
        sources = ["main.c", "twice.c"]
        cflags = ["-DEXPECTED=14"]
        libs = ["pthread"]
        "#,
    );
    let log = scratch.ok("profile 'my work/all.toml' -o -");
    assert_eq!(sorted(column(&log, "program")), ["count", "file", "file", "main", "piped", "scan"]);
}

#[test]
fn users_text_stays_text() {
    let scratch = with_program("a.c", "");
    scratch.write(
        "m.toml",
        r#"[[program]]
        name = "=1+1"
        sources = ["a.c"]
        sizes = [5]
        types = ["-it's; $HOME {size}", "a,b"]
        generate = "printf '%s\n' {type} | awk '{print}' >> seen"
        "#,
    );
    let log = scratch.ok("profile m.toml -o -");
    assert_eq!(sorted(scratch.read("seen").lines().map(String::from).collect()), ["-it's; $HOME {size}", "a,b"]);
    assert_eq!(column(&log, "program"), ["'=1+1", "'=1+1"]);
    assert_eq!(sorted(column(&log, "input_type")), ["'-it's; $HOME {size}", "a,b"]);
}

#[test]
fn a_bad_manifest_is_refused_with_its_line() {
    let scratch = with_program("a.c", "");
    for (entry, expected) in [
        ("sources = ['a.c']\nsauces = 1", "m.toml:4: unknown field `sauces`"),
        ("sources = ['a.c']\nsizes = [1, -2]", "m.toml:4: `-2` is not a size"),
        ("sources = ['a.c'", "m.toml:3: "),
        ("sources = ['b.c']", "m.toml:2: b.c: "),
        ("name = 'a'", "m.toml:2: a program needs either"),
        ("sources = ['a.c']\nargs = ['{input}']", "m.toml:2: {input} is the file"),
        ("sources = ['a.c']\ntypes = ['x', 'y']", "m.toml:2: all `types` would run alike"),
        ("sources = ['a.c']\n[[program]]\nsources = ['a.c']", "m.toml:4: a second program"),
    ] {
        let message = scratch.write("m.toml", format!("sizes = [1]\n[[program]]\n{entry}")).fails(1, "profile m.toml");
        assert!(message.contains(expected) && message.lines().count() == 1, "{message}");
    }
}

#[test]
fn failed_runs_are_reported_and_not_recorded() {
    let body = "if (n == 2) { fputs(\"too even\\n\", stderr); return 3; } if (n == 3) abort();";
    let scratch = with_program("a.c", body);
    let (summary, warnings) = scratch.both("profile a.c --sizes 1,2,3 -o log.csv --json");
    assert!(warnings.contains("a at size 2 is not recorded: exit code 3: too even"), "{warnings}");
    assert!(warnings.contains("a at size 3 is not recorded: crashed with SIGABRT"), "{warnings}");
    let summary: serde_json::Value = serde_json::from_str(&summary).unwrap();
    assert_eq!(["format", "runs", "failed"].map(|key| summary[key].as_u64().unwrap()), [1, 1, 2]);
    let log = scratch.read("log.csv");
    assert_eq!(column(&log, "input_size"), ["1"]);

    assert!(scratch.fails(1, "profile a.c --sizes 2 -o log.csv").contains("no run succeeded"));
    assert_eq!(scratch.read("log.csv"), log);
}

#[test]
fn a_timeout_kills_the_whole_group() {
    let body = "int pid = fork(); if (pid) { FILE *f = fopen(\"pid\", \"w\"); fprintf(f, \"%d\", pid); fclose(f); } sleep(99);";
    let scratch = with_program("a.c", body);
    assert!(scratch.fails(1, "profile a.c --sizes 1 --timeout 1s -o log.csv").contains("timed out after 1s"));
    assert!(!scratch.path("log.csv").exists());
    let status = format!("/proc/{}/status", scratch.read("pid"));
    wait_until(|| fs::read_to_string(&status).map_or(true, |status| status.contains("zombie")));
}

#[test]
fn a_signal_keeps_the_rows_so_far() {
    for signal in [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP] {
        // The third run waits to be interrupted.
        let body = "FILE *f = fopen(\"runs\", \"a\"); fputc('x', f); fflush(f); if (ftell(f) == 3) sleep(99);";
        let scratch = with_program("a.c", body);
        let mut command = scratch.command("profile a.c --sizes 1 --repeat 9 -o log.csv");
        let child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        wait_until(|| fs::read(scratch.path("runs")).is_ok_and(|runs| runs.len() == 3));
        kill(Pid::from_raw(child.id().cast_signed()), signal).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert!(String::from_utf8(output.stderr).unwrap().starts_with("error: interrupted"));
        assert_eq!(column(&scratch.read("log.csv"), "job"), ["1", "2"]);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_run_that_was_paused_is_dropped_and_repeated() {
    // The first run waits until it is killed, or for the file `go`.
    let body = "FILE *f = fopen(\"runs\", \"a\"); fprintf(f, \"%d\\n\", getpid()); fflush(f);
        if (ftell(f) < 9 && access(\"first\", F_OK)) { fopen(\"first\", \"w\"); while (access(\"go\", F_OK)) usleep(1000); }";
    for (signal, is_for_child) in [(Signal::SIGTSTP, false), (Signal::SIGSTOP, false), (Signal::SIGSTOP, true)] {
        let scratch = with_program("a.c", body);
        let mut profiler = scratch.command("profile a.c --sizes 1 -o log.csv").stdout(Stdio::null()).spawn().unwrap();
        wait_until(|| scratch.path("first").exists());
        let pid = if is_for_child { scratch.read("runs").trim().parse().unwrap() } else { profiler.id().cast_signed() };
        kill(Pid::from_raw(pid), signal).unwrap();
        wait_until(|| fs::read_to_string(format!("/proc/{pid}/status")).unwrap().contains("(stopped)"));
        kill(Pid::from_raw(pid), Signal::SIGCONT).unwrap();
        assert!(profiler.wait().unwrap().success());
        assert_eq!((scratch.read("runs").lines().count(), rows(&scratch.read("log.csv")).len()), (2, 1), "{signal}");
    }
}

#[test]
fn a_size_that_is_a_macro_is_built_once_for_each_size() {
    let scratch = with_program(
        "a.c",
        "static volatile char cells[N]; _Static_assert(N < 99999, \"large\"); return cells[0] + (n != N);",
    );
    scratch.write("cc.sh", "echo \"$@\" >> builds; exec cc \"$@\"");
    let mut command = scratch.command("profile a.c --cflags '-O1 -DN={size}' --sizes 1000,50000,1e15 --repeat 3 -o -");
    let output = command.env("CC", "sh cc.sh").output().unwrap();
    let rows = rows(str::from_utf8(&output.stdout).unwrap());
    assert_eq!((rows.len(), scratch.read("builds").lines().count()), (6, 3));
    assert!(rows.iter().all(|row| (0.0..100.0).contains(&(number(row, "bss") - number(row, "input_size")))));
    assert!(
        String::from_utf8(output.stderr).unwrap().contains("at size 1000000000000000 is not recorded: cannot compile")
    );

    scratch.write(
        "m.toml",
        "[[program]]\nsources = ['a.c']\nsizes = [7]\ntypes = ['N', 'M']\ncflags = ['-D{type}={size}']",
    );
    assert_eq!(column(&scratch.ok("profile m.toml --cflags -DM=N --cflags -DN=7 -o -"), "program"), ["a", "a"]);
}

#[test]
fn output_goes_to_a_pipe_unless_the_manifest_says_otherwise() {
    let scratch = Scratch::new();
    let run = |keys: &str| {
        let manifest = format!("[[program]]\nbinary = 'sh'\nsizes = [3]\n{keys}");
        scratch.write("m.toml", manifest).run("profile m.toml -o log.csv").status.success()
    };
    assert!(run("args = ['-c', 'test -p /dev/stdout && head -c 9000000 /dev/zero']"));
    assert!(run("args = ['-c', 'test -c /dev/stdout']\nstdout = 'null'"));
    assert!(run("args = ['-c', 'echo x; test -s $0', '{output}']\nstdout = '{output}'"));
    assert!(run("args = ['-c', 'echo {size}']\nstdout = 'out-{size}'") && scratch.read("out-3") == "3\n");
    assert!(!run("args = ['-c', 'cat']\nstdin = 'out-3'\nstdout = './out-3'") && scratch.read("out-3") == "3\n");
    assert!(run("args = ['-c', 'exit 1']\nexit_codes = [0, 1]") && !run("args = ['-c', 'exit 0']\nexit_codes = [1]"));
}

#[test]
fn it_ends_with_how_time_grows() {
    let scratch = with_program("square.c", &format!("n *= n; {SPIN}"));
    let growth = &scratch.json("profile square.c --sizes 5,7,10,14")["programs"][0]["growth"][0];
    assert_eq!((&growth["law"], &growth["from_size"], &growth["to_size"]), (&"power".into(), &5.into(), &14.into()));
    crate::support::close(&growth["exponent"], 2.0, 0.05);
    assert!(scratch.ok("profile square.c --sizes 5,7,10").contains("as size^2.0  "));
    assert!(scratch.ok("profile square.c --sizes 5,10").contains("too few sizes"));
}

#[test]
fn append_keeps_the_bytes_and_draws_new_sizes() {
    let scratch = with_program("a.c", "");
    let line = "profile a.c --sizes 1e6..1e12 --runs 2 -o log.csv --append";
    scratch.ok(line);
    let resaved = format!("\u{feff}{}", scratch.read("log.csv").trim_end().replace('\n', "\r\n"));
    scratch.write("log.csv", &resaved).ok(line);
    let log = scratch.read("log.csv");
    assert!(log.starts_with(&resaved));
    assert_eq!(log.matches("\r\n").count(), 5);
    assert_eq!(column(&log, "job"), ["1", "2", "3", "4"]);
    assert!(sorted(column(&log, "input_size")).windows(2).all(|pair| pair[0] != pair[1]));
}

#[test]
fn an_unusable_output_is_refused_before_any_run() {
    let scratch = with_program("a.c", "fopen(\"ran\", \"w\");");
    scratch.write("other.csv", "job,run_ms\n1,5\n");
    assert!(scratch.fails(1, "profile a.c --sizes 1 -o other.csv --append").contains("other.csv:1: cannot append"));
    assert!(scratch.fails(1, "profile a.c --sizes 1 -o nowhere/log.csv").contains("cannot write nowhere/log.csv"));
    assert!(scratch.fails(2, "profile a.c --sizes 1 -o a.c").contains("would overwrite"));
    assert!(!scratch.path("ran").exists());
    assert_eq!(scratch.read("other.csv"), "job,run_ms\n1,5\n");
}

#[test]
fn warns_when_time_ignores_size() {
    let scratch = with_program("flat.c", &format!("n = 40; {SPIN}"));
    assert!(scratch.both("profile flat.c --sizes 10..1e6 --runs 6").1.contains("flat: its time does not follow"));
}

#[test]
fn the_compiler_and_its_flags_come_from_the_environment() {
    let scratch = with_program("a.c", "return ONE + TWO != 3;");
    let run = |cc: &str| {
        scratch.command("profile a.c --sizes 1").env("CC", cc).env("CFLAGS", "-O1 -DTWO=2").output().unwrap()
    };
    assert!(run("cc -DONE=1").status.success());
    for (cc, expected) in [("no-such-cc", "cannot run the C compiler `no-such-cc`"), ("cc", "cannot compile a: a.c:7:")]
    {
        let output = run(cc);
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!((output.status.code(), message.lines().count()), (Some(1), 1), "{message}");
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn bad_files_and_flags_say_what_is_wrong() {
    let scratch = with_program("a.c", "");
    scratch.write("script", "#!/bin/sh\n");
    for (code, arguments, expected) in [
        (1, "script --sizes 1", "script: a script"),
        (1, "b.c --sizes 1", "b.c: No such file"),
        (1, "no-such-program --sizes 1", "no such program on PATH"),
        (2, "sh --sizes 1 --cflags -O3", "not compiled"),
        (1, "a.c --sizes 1..9 --runs 4000000000", "the limit is"),
        (2, "a.c", "needs input sizes"),
        (2, "a.c a.c --sizes 1", "two programs are named `a`"),
        (2, "a.c --sizes 9..1", "backwards"),
        (2, "a.c --sizes 1,2 --runs 3", "use --repeat"),
    ] {
        let message = scratch.fails(code, &format!("profile {arguments}"));
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn the_shipped_log_is_that_of_the_shipped_programs() {
    let log = Scratch::new().ok(&format!("profile {} --sizes 30 -o -", project("data/programs.toml")));
    let shipped = include_str!("../../data/pro-log.csv");
    let kinds = |log: &str| {
        let mut kinds =
            sorted(rows(log).iter().map(|row| format!("{} {}", row["program"], row["input_type"])).collect());
        kinds.dedup();
        kinds
    };
    assert_eq!(kinds(&log), kinds(shipped));
    assert_eq!(log.lines().next(), shipped.lines().next());
    assert_eq!(rows(shipped).len(), 44 * 40);
}
