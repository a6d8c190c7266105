use serde_json::{Value, json};

use crate::support::{Scratch, converted, number, project};

#[test]
fn sacct_gives_jobs_and_not_steps() {
    // Job 7 ran across a clock change; job 8_1 has the separator in its name and a newline in its command.
    let expected = "job,arrival_ms,run_ms,program,user,input_type,storage,requested_ms,width,recorded_wait_ms\n\
                    7,1774747800000,3600000,fit,u1,main,4194304,86400000,8,600000\n\
                    8_1,1774747860000,30000,a|b,u2,gpu,204800,inf,2,840000\n";
    assert_eq!(converted("jobs.sacct"), expected);
    let (scratch, log) = (Scratch::new(), project("tests/samples/jobs.sacct"));
    assert_eq!(
        scratch.json(&format!("inspect {log}"))["skipped"],
        json!({"job step": 1, "never started": 1, "still running": 1})
    );
    assert_eq!(scratch.json(&format!("inspect {log} --partition gpu"))["total_run_s"], 30.0);
    assert!(scratch.fails(1, &format!("inspect {log} --partition cpu")).contains("gpu, main"));
    assert!(scratch.ok(&format!("batch {log} --policy easy")).contains("10 processors (inferred from the peak use"));

    scratch.write("fixed", "JobID         Elapsed      State \n---------- ---------- ---------- \n5            00:02:00  COMPLETED \n5.batch      00:02:00  COMPLETED \n6 \n");
    let fixed = scratch.json("inspect fixed");
    assert_eq!(
        (&fixed["total_run_s"], &fixed["skipped"]),
        (&json!(120.0), &json!({"incomplete last line": 1, "job step": 1}))
    );
}

#[test]
fn sacct_is_read_when_cut_short_or_saved_by_a_spreadsheet() {
    let scratch = Scratch::new();
    let cut = "       JobID    Elapsed  Timelimit\n------------ ---------- ----------\n12345678_10+   00:00:05 14-00:00:+\n12345678_10+   00:00:05           \n";
    assert_eq!(scratch.write("cut", cut).ok("convert cut"), "job,run_ms,requested_ms\n12345678_10+,5000,1209600000\n");
    scratch.write(
        "saved",
        "JobID,AllocTRES,JobName,Elapsed,State,CPUTimeRAW\n1,\"billing=2,cpu=4\",sim,00:00:05,COMPLETED,20\n",
    );
    assert_eq!(scratch.ok("convert saved"), "job,run_ms,program,width\n1,5000,sim,4\n");
    assert!(scratch.fails(1, "convert saved --feature CPUTimeRAW").contains("not known when a job arrives"));
    assert!(scratch.ok("compare saved --format sacct").contains("turnaround batch saved --format sacct"));
}

#[test]
fn no_burst_spans_lost_events() {
    let whole = std::fs::read_to_string("tests/samples/ftrace.txt").unwrap();
    let with_gap = whole.replace("             a:b-6     [000] ....", "CPU:0 [LOST 90 EVENTS]\n a:b-6 [000] ....");
    let found = Scratch::new().write("gap", with_gap).json("inspect gap");
    assert_eq!((&found["jobs"], &found["total_run_s"]), (&json!(2), &json!(0.005)));
}

#[test]
fn a_joblog_is_in_the_order_of_its_input() {
    assert_eq!(
        converted("jobs.joblog"),
        "job,run_ms,program,input_type,input_size\n1,2250,gzip,'-9,\n2,500,sort,random,1000\n"
    );
}

#[test]
fn a_burst_runs_from_a_wakeup_to_a_sleep_however_it_is_printed() {
    let expected = "job,arrival_ms,run_ms,program,input_type,recorded_wait_ms\n2,10000,5,pool [1] x,pid 5,2\n1,10003,1,a:b,pid 6,0\n";
    assert_eq!([converted("ftrace.txt"), converted("perf.txt")], [expected; 2]);
}

/// The rows that `convert` writes for `log`, and its warnings.
fn read(log: impl AsRef<[u8]>, flags: &str) -> (String, String) {
    let (table, warnings) = Scratch::new().write("log", log).both(&format!("convert log {flags}"));
    (table.split_once('\n').unwrap().1.to_owned(), warnings)
}

fn refusal(log: impl AsRef<[u8]>, flags: &str) -> String {
    Scratch::new().write("log", log).fails(1, &format!("convert log {flags}"))
}

fn inspected(log: impl AsRef<[u8]>) -> Value {
    Scratch::new().write("log", log).json("inspect log")
}

const FIELDS: &str = "JobID,JobName,User,Partition,Submit,Start,End,Elapsed,Timelimit,AllocTRES,State";
/// 2026-01-05T10:00:00 is 1767607200.
const ROWS: &str = "\
    11|my fit, 5\" x|ann|main|2026-01-05T10:00:00|2026-01-05T10:01:00|2026-01-05T10:11:00|00:10:00|01:00:00|cpu=4,mem=2G,node=1|COMPLETED\n\
    12_3|größe|bob|gpu|2026-01-05T10:02:00|2026-01-05T10:02:00|2026-01-05T10:02:30|00:00:30|00:05:00|cpu=2,mem=1G,node=1|CANCELLED by 7\n";
const JOBS: &str = "11,1767607200000,600000,\"my fit, 5\"\" x\",ann,main,2097152,3600000,4,60000\n\
                    12_3,1767607320000,30000,größe,bob,gpu,1048576,300000,2,0\n";

fn with_header(rows: &str) -> String {
    format!("{}\n{rows}", FIELDS.replace(',', "|"))
}

#[test]
fn sacct_may_have_any_delimiter_and_no_header() {
    for delimiter in ["|", "^|^", "||", ";", ",", "\t", " ", "@", "§", "<SEP>", "__", " | "] {
        for ending in ["\n", "|\n"] {
            let print = |text: &str| text.replace('\n', ending).replace('|', delimiter);
            assert_eq!(read(print(&with_header(ROWS)), "").0, JOBS, "{delimiter:?} {ending:?}");
            assert_eq!(read(print(ROWS), &format!("--columns {FIELDS}")).0, JOBS, "-n {delimiter:?} {ending:?}");
        }
    }
    assert!(refusal(with_header(ROWS).replace("Submit", "\x1b[31mSubmit\x1b[0m"), "").contains("colour codes"));
    assert_eq!(read("1|00:00:01|90\n", "--columns JobID,Elapsed,Time").0, "1,1000,5400000\n");
    assert!(refusal(ROWS, "").contains("log:1: no sacct header; name the fields as in `--columns JobID,"));
    assert!(refusal(ROWS, &format!("--columns {}", FIELDS.replace("User,", ""))).contains("the 10 fields"));
    let lists = "JobID,AllocTRES,ReqTRES,JobName,NodeList,Elapsed,State\n1,billing=8,cpu=8,billing=2,cpu=2,a,b,n[1,3],00:00:01,FAILED\n";
    assert_eq!(read(lists, "").0, "1,1000,\"a,b\",8\n");
}

/// A job of `sacct --json`. `number` writes those numbers that newer versions wrap.
fn json_jobs(number: fn(Option<u64>) -> Value, state: fn(&str) -> Value) -> Value {
    let job = |id: u64, name, user, partition, [submit, start, end]: [u64; 3], limit, cpus: u64, word| {
        let tres = json!([{"type": "cpu", "name": "", "count": cpus}, {"type": "mem", "count": cpus * 512}]);
        json!({
            "array": {"job_id": if id == 15 { 12 } else { 0 }, "task_id": number((id == 15).then_some(3)), "task": null},
            "time": {"elapsed": end.saturating_sub(start), "eligible": submit, "submission": submit, "start": start, "end": end,
                     "suspended": 0, "limit": number(Some(limit))},
            "job_id": id, "name": name, "user": user, "partition": partition, "state": {"current": state(word)},
            "steps": [{"time": {"elapsed": 5}, "step": {"id": "1.0"}}], "tres": {"allocated": tres, "requested": tres},
        })
    };
    json!([
        job(11, "my fit, 5\" x", "ann", "main", [1767607200, 1767607260, 1767607860], 60, 4, "COMPLETED"),
        job(15, "größe", "bob", "gpu", [1767607320, 1767607320, 1767607350], 5, 2, "CANCELLED"),
        job(16, "b", "bob", "gpu", [1767607330, 1767607330, 0], 5, 2, "RUNNING"),
        job(17, "b", "bob", "gpu", [1767607340, 0, 0], 5, 2, "PENDING"),
    ])
}

#[test]
fn sacct_json_of_every_version_gives_the_jobs_of_the_table() {
    let mut old = json_jobs(|number| json!(number), |state| json!(state));
    old[0]["time"]["start"] = old[0]["time"]["eligible"].clone();
    let wrapped =
        |number: Option<u64>| json!({"set": number.is_some(), "infinite": false, "number": number.unwrap_or(0)});
    let new = json_jobs(wrapped, |state| json!([state]));
    for jobs in [old, new] {
        let dump = json!({"meta": {"plugin": {}}, "errors": [], "jobs": jobs});
        let long_line = json!({"jobs": jobs, "padding": "x".repeat(2 << 20)});
        for text in
            [format!("{dump:#}"), long_line.to_string(), format!("sacct: note\n{dump}\n{dump}"), jobs.to_string()]
        {
            let (rows, warnings) = read(text, "");
            assert_eq!(rows, JOBS);
            assert!(warnings.contains("never started (1)") && warnings.contains("still running (1)"), "{warnings}");
        }
        assert!(refusal(&long_line.to_string()[..5000], "").contains("log:1: the JSON is cut off"));
        let damaged = format!("{dump}\n{}", dump.to_string().replace(":600,", ":\"soon\","));
        assert!(refusal(damaged, "").contains("log:2: job 11: `soon`"));
    }
}

#[test]
fn the_completion_log_gives_the_jobs_of_the_table() {
    let line = |id, user, name, state, rest| {
        format!(
            "JobId={id} UserId={user}(1) GroupId=g(2) Name={name} JobState={state} {rest} DerivedExitCode=0:0 ExitCode=0:0 \n"
        )
    };
    let first = "Partition=main TimeLimit=60 StartTime=2026-01-05T10:01:00 EndTime=2026-01-05T10:11:00 NodeList=n1 NodeCnt=1 \
        ProcCnt=4 WorkDir=/my\nfiles ReservationName= Tres=cpu=1,mem=2G SubmitTime=2026-01-05T09:00:00 EligibleTime=2026-01-05T10:00:00";
    let second = "Partition=gpu TimeLimit=5 StartTime=2026-01-05T10:02:00 EndTime=2026-01-05T10:02:30 NodeList=n1 NodeCnt=1 \
        ProcCnt=2 WorkDir=/ ReservationName= Tres=mem=1G SubmitTime=2026-01-05T10:02:00 EligibleTime=unknown ArrayJobId=12 ArrayTaskId=3";
    let log = line(11, "ann", "my fit, 5\" x", "COMPLETED", first) + &line(15, "bob", "größe", "PENDING", second);
    assert_eq!(read(&log, ""), (JOBS.to_owned(), String::new()));
    assert!(read(log.replace("größe", "a JobState=b\nc,run"), "").0.contains("\"a JobState=b\nc,run\""));
    let (rows, warnings) = read(format!("rotated\n{log}{log}JobId=16 UserId=ann(1) Gro"), "--format jobcomp");
    assert_eq!(rows, JOBS);
    assert!(warnings.contains("incomplete last line (1), line that is no job (1), repeated job (2)"), "{warnings}");
    assert!(refusal(format!("{}\n{log}", &log[..90]), "").contains("log:1: the job's line breaks off"));
}

#[test]
fn a_newline_in_a_text_loses_no_job_and_a_cut_row_takes_no_other_rows_cells() {
    assert_eq!(read(with_header(ROWS).replace("my fit", "my\n\nf|t"), "").0, JOBS.replace("my fit", "my\n\nf|t"));
    for log in [
        "JobID|Elapsed|JobName\n1|00:00:01|a\nb\n2|00:00:02|c\n",
        "JobName|JobID|Elapsed\nb\na|1|00:00:01\nc|2|00:00:02\n",
    ] {
        let (rows, warnings) = read(log, "");
        assert!(rows == "1,1000,a\n2,2000,c\n" && warnings.contains("part of a name"), "{rows}{warnings}");
    }
    assert!(refusal(with_header(&format!("10|cut\n{ROWS}")), "").contains("log:2: the row's 2 fields"));
    let submitted = "JobID|JobName|Elapsed|SubmitLine\n1|a\nb|00:00:01|sbatch x\ny\n";
    assert_eq!(read(submitted, "").0, "1,1000,\"a\nb\"\n");
}

#[test]
fn lines_above_saccts_header_are_read_or_counted() {
    let (first, second) = ROWS.split_at(ROWS.find("12_3").unwrap());
    let (rows, warnings) = read(format!("January\n{first}{}", with_header(second)), "");
    assert_eq!(rows, JOBS);
    assert!(warnings.contains("skipped 1 row: line above the header (1)"), "{warnings}");
}

#[test]
fn each_run_counts_once_in_dumps_that_overlap() {
    let dump = |rows: &str| format!("JobID|Submit|Start|End|Elapsed|State\n{rows}");
    let requeued = "1|100|100|110|00:00:10|REQUEUED\n";
    let january =
        dump(&format!("{requeued}1|110|120|Unknown|00:00:05|RUNNING\n2|115|Unknown|Unknown|00:00:00|PENDING\n"));
    // The last job has an ID that has come round again.
    let february = dump(&format!(
        "{requeued}1|110|120|140|00:00:20|COMPLETED\n2|115|140|180|00:00:40|COMPLETED\n2|900|900|980|00:01:20|FAILED\n"
    ));
    for log in [format!("{january}{february}"), format!("{february}{january}")] {
        let found = inspected(log);
        assert_eq!((&found["jobs"], &found["total_run_s"]), (&json!(4), &json!(150.0)));
        assert_eq!(found["skipped"], json!({"repeated header": 1, "repeated job": 3}));
    }
    let timeless = "JobID|Elapsed|State\n1|00:00:10|REQUEUED\n1|00:00:10|COMPLETED\n1|00:00:10|COMPLETED\n";
    assert_eq!(inspected(timeless)["jobs"], 2);
}

#[test]
fn a_forecast_for_a_running_job_starts_from_its_latest_elapsed_time() {
    let scratch = Scratch::new();
    scratch.write("log", "JobID|JobName|Elapsed|State\n1|a|00:10:00|RUNNING\n1|a|09:00:00|RUNNING\n");
    let forecasts = &scratch.json("predict log")["forecasts"];
    assert!(forecasts[1].is_null() && number(&forecasts[0]["median_s"]) >= 9.0 * 3600.0, "{forecasts}");
}

/// As `sacct` prints them: a text is cut or padded to its width in bytes, and a time is never cut.
fn fixed_width(rows: &[[&str; 5]]) -> Vec<u8> {
    let mut text = Vec::new();
    for row in rows {
        for (column, (cell, width)) in row.iter().zip([12, 10, 10, 10, 10]).enumerate() {
            let is_cut = cell.len() > width && column != 2;
            let cell = if is_cut { [&cell.as_bytes()[..width - 1], b"+"].concat() } else { cell.as_bytes().to_vec() };
            text.extend([" ".repeat(width.saturating_sub(cell.len())).as_bytes(), &cell, b" "].concat());
        }
        text.push(b'\n');
    }
    text
}

#[test]
fn fixed_widths_count_bytes_and_give_way_to_a_long_number() {
    let table = |count, rows: &[[&str; 5]]| {
        let dashes = ["------------", "----------", "----------", "----------", "----------"];
        fixed_width(&[&[["JobID", "JobName", "Elapsed", count, "State"], dashes], rows].concat())
    };
    let rows = [
        ["1", "größe", "00:00:01", "16", "COMPLETED"],
        ["1.0", "", "00:00:01", "16", "COMPLETED"],
        ["2", "a\nb", "100-00:00:02", "128", "CANCELLED by 5"],
        ["3", "模型训练", "00:00:03", "4", "FAILED"],
        ["4", "aéééééé", "00:00:04", "2", "FAILED"],
        ["5", "ééééééé", "00:00:05", "2", "FAILED"],
    ];
    let jobs =
        "1,1000,größe,16\n2,8640002000,\"a\nb\",128\n3,3000,模型训+,4\n4,4000,aéééé+,2\n5,5000,éééé\u{fffd}+,2\n";
    let (found, warnings) = read(table("AllocCPUS", &rows), "");
    assert_eq!(found, jobs);
    assert!(warnings.contains("cut values short in JobName"), "{warnings}");
    assert_eq!(read(fixed_width(&rows), "--columns JobID,JobName,Elapsed,AllocCPUS,State").0, jobs);

    let by_characters =
        [table("AllocCPUS", &[]), format!("{:>12} {:>10}   00:00:01         16  COMPLETED\n", 1, "größe").into()];
    assert_eq!(read(by_characters.concat(), "").0, "1,1000,größe,16\n");
    let other_widths = "1   my fit   00:00:01 16\n1.0          00:00:01 16\n";
    assert_eq!(read(other_widths, "--columns JobID,JobName,Elapsed,NCPUS").0, "1,1000,my fit,16\n");
    let cut = table("AllocTRES", &[["1", "a", "00:00:01", "billing=16,cpu=16", "COMPLETED"]]);
    assert!(refusal(cut, "").contains("log:3: sacct has cut `billing=1+`"));
}

#[test]
fn batch_keeps_a_job_without_a_limit_but_not_one_whose_limit_is_unknown() {
    let kept = |column: &str, usual: &str, limit: &str| {
        let log = format!(
            "JobID|Submit|Elapsed|NCPUS|{column}\n1|1|00:00:09|1|{usual}\n2|2|00:00:09|1|{usual}\n3|3|00:00:09|1|{limit}\n"
        );
        Scratch::new().write("log", log).json("batch log --capacity 1 --holdout 0 --policy easy")["jobs"].clone()
    };
    for limit in ["UNLIMITED", "Partition_Limit", "4294967295", "49710-06:28:15", "2982616-04:15:00"] {
        assert_eq!(kept("Timelimit", "10:00", limit), 3, "{limit}");
    }
    assert_eq!([kept("TimelimitRaw", "10", "4294967294"), kept("TimelimitRaw", "10", "")], [3, 2]);
}

#[test]
fn suspensions_and_clock_changes_do_not_inflate_the_capacity() {
    // Each job fills the machine of 4, and none ran beside another.
    let capacity_is_4 = |day: &str, jobs: &[[&str; 3]]| {
        let row = |(id, [start, end, elapsed]): (usize, &[&str; 3])| {
            format!("{id}|{day}T00:00:00|{day}T{start}:00|{day}T{end}:00|{elapsed}:00|4\n")
        };
        let log =
            "JobID|Submit|Start|End|Elapsed|NCPUS\n".to_owned() + &String::from_iter(jobs.iter().enumerate().map(row));
        let text = Scratch::new().write("log", log).ok("batch log --holdout 0 --policy easy");
        assert!(text.contains(" 4 processors (inferred"), "{day} {jobs:?}: {text}");
    };
    capacity_is_4("2026-01-05", &[["10:00", "12:00", "01:00"], ["10:10", "11:10", "01:00"]]);
    let across = [
        ["00:00", "02:20", "02:20"],
        ["02:20", "02:50", "00:30"],
        ["02:50", "02:10", "00:20"],
        ["02:10", "04:00", "01:50"],
    ];
    capacity_is_4("2026-10-25", &across);
    capacity_is_4("2026-06-10", &[across[0], across[1], ["02:50", "02:05", "00:15"], across[3]]);
    capacity_is_4("2026-10-25", &[["00:00", "03:30", "04:30"], ["03:30", "05:00", "01:30"]]);
    // The machine was idle at the change, so no job's times show it.
    capacity_is_4("2026-11-01", &[["00:10", "01:50", "01:40"], ["01:05", "03:00", "01:55"]]);

    let in_utc = "JobID|Submit|Start|End|Elapsed|NCPUS\n\
        1|2026-11-01T00:00:00|2026-11-01T00:00:00|2026-11-01T03:00:00|03:00:00|1\n\
        2|2026-11-01T01:00:00|2026-11-01T01:10:00|2026-11-01T01:20:00|00:10:00|3\n";
    assert!(Scratch::new().write("log", in_utc).ok("batch log --holdout 0 --policy easy").contains(" 4 processors"));
}

#[test]
fn a_joblog_needs_no_header_and_a_command_may_have_several_lines() {
    let header = "Seq\tHost\tStarttime\tJobRuntime\tSend\tReceive\tExitval\tSignal\tCommand\n";
    let line = |seq: u32, command: &str| format!("{seq}\t:\t1790000000.000\t     {seq}.000\t0\t0\t0\t0\t{command}\n");
    let (first, second, jobs) = (line(1, "run"), line(2, "cd x\nmake\t\\\n7"), "1,1000,run,\n2,2000,make,7\n");
    let (rows, warnings) = read(format!("{first}{second}"), "");
    assert!(rows == jobs && warnings.contains("2 lines, from line 3 on"), "{rows}{warnings}");
    assert_eq!(read(first.clone() + &line(2, "cd x\0make 7"), "").0, jobs);
    let (rows, warnings) = read(format!("Monday\n{first}{header}{second}3\t:\t179"), "");
    assert_eq!(rows, jobs);
    assert!(
        warnings.contains("incomplete last line (1), line above the header (1), repeated header (1)"),
        "{warnings}"
    );
    assert!(refusal(format!("{first}3\t:\t179\n{second}"), "").contains("log:2: the joblog line has 3 of 9"));
}

/// Task 5 on CPU 0: `w` wakes it, `+` starts it and `-` puts it to sleep, each at so many milliseconds.
fn events(story: &[(char, u64)]) -> String {
    let event = |&(what, millisecond): &(char, u64)| {
        let (cpu, event) = match what {
            'w' => (1, "sched_waking: comm=t pid=5 prio=120 target_cpu=000"),
            '+' => (0, "sched_switch: swapper/0:0 [120] R ==> t:5 [120]"),
            _ => (0, "sched_switch: t:5 [120] S ==> swapper/0:0 [120]"),
        };
        format!(" x-1 [00{cpu}] d..3 1.{millisecond:03}000000: {event}\n")
    };
    story.iter().map(event).collect()
}

#[test]
fn a_wakeup_may_come_before_the_sleep_that_it_ends() {
    let start = [('w', 0), ('+', 1), ('w', 3), ('-', 4)];
    let jobs = |rest: &[(char, u64)]| read(events(&[&start, rest].concat()), "").0;
    assert_eq!(jobs(&[('+', 9), ('-', 11)]), "1,1000,3,t,pid 5,1\n2,1004,2,t,pid 5,5\n");
    assert_eq!(jobs(&[('w', 8), ('+', 9), ('-', 11)]), "1,1000,3,t,pid 5,1\n2,1008,2,t,pid 5,1\n");
    assert_eq!(jobs(&[]), "1,1000,3,t,pid 5,1\n");
}

#[test]
fn events_may_have_colours_or_a_clock_of_whole_numbers() {
    let (log, jobs) = (events(&[('w', 0), ('+', 1), ('-', 4)]), "1,1000,3,t,pid 5,1\n");
    assert_eq!(
        read(log.replace("sched_", "\x1b[1;32msched_").replace(": ", "\x1b[0m: "), ""),
        (jobs.to_owned(), String::new())
    );
    let (rows, warnings) = read(log.replace(" 1.", " 1"), "");
    assert!(rows == jobs && warnings.contains("has no unit"), "{rows}{warnings}");
    assert!(refusal(log.replacen(" 1.", " 1", 1), "").contains("log:2: times in seconds are mixed"));
}

#[test]
fn dumps_with_different_fields_are_refused() {
    let first = "JobID|JobName|Submit|Elapsed|State\n1|a|2026-01-05T10:00:00|00:10:00|COMPLETED\n";
    let rows = "2|2026-02-05T10:00:00|00:10:00|COMPLETED\n".repeat(5);
    for rest in [format!("JobID|Submit|Elapsed|State\n{rows}"), rows] {
        assert!(
            Scratch::new().write("s.txt", format!("{first}{rest}")).fails(1, "inspect s.txt").contains("s.txt:3: ")
        );
    }
}
