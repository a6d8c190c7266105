//! Streams that are closed or full, signals, and names that would give a terminal orders.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};

use nix::sys::signal::{SigHandler, Signal, kill, signal};
use nix::unistd::Pid;

use crate::support::{Scratch, learnable_log};

const ENDING_SIGNALS: [Signal; 3] = [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP];

fn full() -> Stdio {
    File::options().write(true).open("/dev/full").unwrap().into()
}

fn closed() -> Stdio {
    io::pipe().unwrap().1.into()
}

#[test]
fn a_broken_standard_error_changes_neither_the_result_nor_the_exit_code() {
    let scratch = Scratch::new();
    scratch.write("t.csv", "run_s,colour\n1,red\n").write("jobs.txt", "echo noise >&2\n");
    for line in ["convert t.csv", "inspect missing.csv", "inspect --typo", "run jobs.txt --json"] {
        let usual = scratch.run(line);
        assert!(!usual.stderr.is_empty(), "{line}");
        for stderr in [full(), closed()] {
            let output = scratch.command(line).stderr(stderr).output().unwrap();
            assert_eq!((output.status, output.stdout.last()), (usual.status, usual.stdout.last()), "{line}");
        }
    }
}

#[test]
fn a_closed_standard_output_is_a_quiet_exit_and_a_full_one_an_error() {
    let scratch = Scratch::new();
    scratch.write("log.csv", learnable_log(5000));
    for line in [
        "--help",
        "man",
        "inspect log.csv",
        "convert log.csv",
        "convert log.csv -o /dev/stdout",
        "generate --jobs 1e4",
        "replay log.csv --policy fcfs --jobs-out -",
        "replay log.csv --policy fcfs --timeline -",
    ] {
        let output = scratch.command(line).stdout(closed()).output().unwrap();
        assert!(
            output.status.success() && !String::from_utf8_lossy(&output.stderr).contains("error"),
            "{line}: {output:?}"
        );
        let output = scratch.command(line).stdout(full()).output().unwrap();
        assert_eq!(output.status.code(), Some(1), "{line}");
        assert!(String::from_utf8_lossy(&output.stderr).contains("No space left"), "{line}");
    }
    let output = scratch.write("jobs.txt", "echo a\necho b\n").command("run jobs.txt").stdout(full()).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr).matches("output is being lost").count(), 1);
}

fn start(command: &mut Command, on_hangup: SigHandler) -> Child {
    // SAFETY: `signal` is safe after a fork, and installs no handler here. The tests may have inherited ignored signals.
    unsafe {
        command.pre_exec(move || {
            Ok(signal(Signal::SIGINT, SigHandler::SigDfl).and(signal(Signal::SIGHUP, on_hangup)).map(drop)?)
        })
    };
    command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

fn send_once(is_ready: impl Fn() -> bool, child: &mut Child, signal: Signal) {
    while !is_ready() {
        assert_eq!(child.try_wait().unwrap(), None);
        std::thread::yield_now();
    }
    kill(Pid::from_raw(child.id().cast_signed()), signal).unwrap();
}

fn files_in(scratch: &Scratch, folder: &str) -> usize {
    fs::read_dir(scratch.path(folder)).unwrap().count()
}

#[test]
fn an_interrupted_write_leaves_only_the_old_file() {
    for signal in ENDING_SIGNALS {
        let scratch = Scratch::new();
        let mut child =
            start(&mut scratch.write("out.csv", "old").command("generate --jobs 1e8 -o out.csv"), SigHandler::SigDfl);
        send_once(|| files_in(&scratch, "") == 2, &mut child, signal);
        assert_eq!(child.wait().unwrap().signal(), Some(signal as i32));
        assert_eq!((files_in(&scratch, ""), scratch.read("out.csv").as_str()), (1, "old"));
    }
}

#[test]
fn a_hangup_stays_ignored_under_nohup() {
    let scratch = Scratch::new();
    let mut child = start(&mut scratch.command("generate --jobs 1e5 -o out.csv"), SigHandler::SigIgn);
    send_once(|| files_in(&scratch, "") == 1, &mut child, Signal::SIGHUP);
    assert!(child.wait().unwrap().success());
}

#[test]
fn an_interrupted_profiling_leaves_no_folder() {
    for signal in ENDING_SIGNALS {
        let scratch = Scratch::new();
        fs::create_dir(scratch.path("tmp")).unwrap();
        let mut command = scratch.command("profile /bin/sleep --sizes 1000");
        let mut child = start(command.env("TMPDIR", scratch.path("tmp")), SigHandler::SigDfl);
        send_once(|| files_in(&scratch, "tmp") > 0, &mut child, signal);
        assert_eq!((child.wait().unwrap().code(), files_in(&scratch, "tmp")), (Some(1), 0));
    }
}

const ORDERS: &str = "a\x1b]0;x\x07\u{9b}\r\nz";
const ESCAPED: &str = r"a\u001b]0;x\u0007\u009b\r\nz";

/// Has a trace with `ORDERS` in its own name, in a heading and in a job's name.
fn hostile() -> Scratch {
    let scratch = Scratch::new();
    scratch.write(ORDERS, format!("job,program,run_ms,\"{ORDERS}\"\n\"{ORDERS}\",\"{ORDERS}\",5,1\nplain,plain,3,1\n"));
    scratch
}

/// What a terminal receives from both streams.
fn on_a_terminal(mut command: Command) -> String {
    let mut terminal = File::options().read(true).write(true).custom_flags(libc::O_NOCTTY).open("/dev/ptmx").unwrap();
    // SAFETY: the calls take no pointer, and the second returns a descriptor that nothing else owns.
    let programs_end = unsafe {
        assert_eq!(libc::unlockpt(terminal.as_raw_fd()), 0);
        let flags = libc::O_RDWR | libc::O_NOCTTY | libc::O_CLOEXEC;
        OwnedFd::from_raw_fd(libc::ioctl(terminal.as_raw_fd(), libc::TIOCGPTPEER, flags))
    };
    let mut child = command.stdout(programs_end.try_clone().unwrap()).stderr(programs_end).spawn().unwrap();
    drop(command);
    let mut shown = Vec::new();
    // A terminal ends with an error.
    _ = terminal.read_to_end(&mut shown);
    child.wait().unwrap();
    String::from_utf8(shown).unwrap().replace("\r\n", "\n")
}

#[track_caller]
fn assert_escaped(text: &str) {
    assert!(text.contains(ESCAPED), "{text:?}");
    assert!(!text.contains(|letter: char| letter.is_control() && letter != '\n') && !text.contains("\nz"), "{text:?}");
}

#[test]
fn names_are_escaped_in_results_warnings_and_errors() {
    let scratch = hostile();
    for line in [
        "inspect @",
        "compare @ --policy fcfs",
        "replay @ --policy fcfs --explain @",
        "batch @ --capacity 1 --policy fcfs",
        "convert @ -o out.csv",
        "inspect missing-@",
        "compare --cpus @",
        "compare --policy @",
        "@",
    ] {
        let output = scratch.command(&line.replace('@', &format!("'{ORDERS}'"))).output().unwrap();
        assert_escaped(&String::from_utf8([output.stdout, output.stderr].concat()).unwrap());
    }
    let table = scratch.ok(&format!("inspect '{ORDERS}'"));
    let widths = Vec::from_iter(table.lines().rev().take(3).map(str::len));
    assert_eq!(widths, [widths[0]; 3], "{table}");
}

#[test]
fn what_a_model_says_of_itself_is_escaped() {
    let scratch = Scratch::new();
    assert_escaped(&scratch.write(ORDERS, learnable_log(100)).ok(&format!("train '{ORDERS}' -o '{ORDERS}.model'")));
    assert_escaped(&scratch.ok(&format!("inspect '{ORDERS}.model'")));
}

#[test]
fn data_is_escaped_only_for_a_terminal() {
    let scratch = hostile();
    let (csv, json) = (format!("convert '{ORDERS}'"), format!("inspect '{ORDERS}' --json"));
    assert!(scratch.ok(&csv).contains(ORDERS));
    let [shown_csv, shown_json] = [&csv, &json].map(|line| on_a_terminal(scratch.command(line)));
    assert!(!(shown_csv + &shown_json).contains(['\x1b', '\x07', '\u{9b}', '\r']));
    let parse = |text: &str| serde_json::from_str::<serde_json::Value>(&text[text.find('{').unwrap()..]).unwrap();
    assert_eq!(parse(&shown_json), parse(&scratch.ok(&json)));
}
