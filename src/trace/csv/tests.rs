use turnaround_core::error::Result;
use turnaround_core::time::{MILLISECOND, SECOND};

use crate::trace::{ReadOptions, Trace, read_from};

/// `names` is what `--columns` gives.
fn read(content: impl AsRef<[u8]>, names: &str) -> Result<Trace> {
    let column_names = names.split_terminator(',').map(str::to_owned).collect();
    read_from("t", content.as_ref(), &ReadOptions { column_names, ..ReadOptions::default() })
}

fn warnings(content: &str, names: &str) -> String {
    read(content, names).unwrap().warnings().join("\n")
}

#[test]
fn a_table_reads_the_same_however_it_is_typed() {
    for (content, names) in [
        ("Process   Arrival Time   Burst Time\nA   0   12\nB   3   5\n", ""),
        ("Process ID Arrival Time (ms) Burst Time (ms) Waiting Time\nA 0 12 0\nB 3 5 9\n", ""),
        ("Process\tArrival Time\tBurst Time\nA\t\t0\t\t12\nB\t\t3\t\t5\n", ""),
        ("```\nJob\u{a0}\u{a0}Arrival\u{a0}Time\u{a0}Burst\nA\u{a0}0 12\nB 3 5\n```\n", ""),
        ("// jobs\n{\"job\": \"A\", \"at\": 0, \"bt\": 12}\n{\"job\": \"B\", \"at\": 3, \"bt\": 5}\n", ""),
        ("# Format: pid arrival burst\nA 0 12\nB 3 5\n\u{a0}\n", ""),
        ("job\tat\tbt\nA\t0\t12\nB\t\t3\t\t5\n", ""),
        ("job at bt Turn Around Time\nA 0 12 12\nB 3 5 14\n", ""),
        ("┌─────┬────┐\n│ Job │ AT │ BT │\n├─────┼────┤\n│ A │ 0 │ 12 │\n│ B │ 3 │ 5 │\n└─────┘\n", ""),
        ("job,arrival,burst,service,submitted\nA,0,12ms,web,yes\nB,3,5ms,mail,no\n", ""),
        ("PID\t\tAT\tBT\nA\t0\t\t12\nB\t3\t\t5\n", ""),
        ("# Exercise 4\n#pid arrive service\nA 0 12 # the long one\n\nB 3 5\n", ""),
        ("#  job  at  bt\n1  A  0  12\n2  B  3  5\n", ""),
        ("2\njob arrival duration\n--- ------- --------\nA 0 12\nB 3 5\n", ""),
        ("| **Job** | Arrival | Burst |\n|:-|-:|:-:|\n| A | 0 | 12 |\n| B | 3 | 5 |\n", ""),
        ("Job | Arrival | Burst\n--- | --- | ---\nA | 0 | 12\nB | 3 | 5\n", ""),
        ("+---+---+---+\n|job|at |bt |\n+===+===+===+\n| A | 0 | 12|\n| B | 3 | 5 |\n+---+---+---+\n", ""),
        ("job arrival burst\nA 0 0.012 s\nB 3ms 5000 US\n", ""),
        ("job;arrival_ms;run_ms\nA;0;12\nB;3 ms;0,005s\n", ""),
        ("2\nA 0 12\nB 3 5\n", "job,arrival,run"),
        ("| A | 0 | 12 |\n| B | 3 | 5 |\n", "job,arrival,run"),
        ("name,when,x,length\nA,0,9,0.012\nB,3,9,0.005\n", "job,arrival:ms,-,run:s"),
        (
            "{\"job\": \"A\", \"run\": {\"ms\": 12}, \"at_ms\": 0}\n\n{\"at_ms\": \"3\", \"job\": \"B\", \"run.ms\": 5.0}\n",
            "",
        ),
    ] {
        let trace = read(content, names).unwrap_or_else(|error| panic!("{content}: {error}"));
        let jobs = Vec::from_iter(trace.jobs.iter().map(|job| (trace.name_of(job), job.arrival, job.run)));
        let expected =
            [("A", 0, 12), ("B", 3, 5)].map(|(name, at, run)| (name.into(), at * MILLISECOND, run * MILLISECOND));
        assert_eq!(jobs, expected, "{content}");
        assert_eq!(trace.warnings(), [""; 0], "{content}");
    }
}

#[test]
fn bursts_read_the_same_in_a_list_and_in_columns() {
    for content in [
        "job,bursts_ms\nA,5/3/2\nB,4\n",
        "job;Bursts (s)\nA;0,005 / 0,003 / 0,002\nB;0,004\n",
        "job,run_ms,bursts\nA,7,\"5, 3, 2\"\nB,4,\n",
        "job,bursts\nA,5 3 2\nB,4\n",
        "job,Burst\nA,5ms/3ms/2ms\nB,4ms\n",
        "job,CPU2 time,IO1 time,CPU1 time\nA,2,3,5\nB,,,4\n",
        "job,First BT,Disk,Final BT\nA,5,3,2\nB,4,,\n",
        "job bursts\nA 5/3/2\nB 4\n",
        "{\"job\": \"A\", \"bursts\": [5, 3, 2]}\n{\"job\": \"B\", \"bursts\": [4]}\n",
        "Process,CPU1,IO1,CPU2\nA,5,3,2\nB,4,,\n",
        "Process,Burst,IO,Burst\nA,5,3,2\nB,4,0,0\n",
        "Process,CPU Burst 1,I/O Burst 1,CPU Burst 2,I/O Burst 2,CPU Burst 3\nA,5,3,2\nB,4\n",
        "Process,1st CPU (ms),I/O (ms),2nd CPU (ms)\nA,5,3,2\nB,4,-,-\n",
        "Process,Burst,Burst1,Burst2,IO\nA,7,5,2,3\nB,4,4,,\n",
        "Process  CPU  I/O  CPU\nA  5  3  2\nB  4  -  -\n",
        "Process CPU1 IO1 CPU2\nA 5 3 2\nB 4\n",
        "| Process | BT | IO | BT |\n|-|-|-|-|\n| A | 5 | 3 | 2 |\n| B | 4 | | |\n",
    ] {
        let trace = read(content, "").unwrap_or_else(|error| panic!("{content}: {error}"));
        let found = Vec::from_iter(trace.jobs.iter().map(|job| (job.run / MILLISECOND, trace.burst_lists.of(job))));
        assert_eq!(found, [(7, &[5, 3, 2].map(|time| time * MILLISECOND)[..]), (4, &[])], "{content}");
        assert_eq!(trace.warnings(), [""; 0], "{content}");
    }
}

#[test]
fn the_newer_headings_may_hold_anything_in_an_older_file() {
    let trace = read("run_ms,bursts,queue,nice,tickets\n7,3,short,25,0\n4,1,long,yes,many\n", "").unwrap();
    assert_eq!(Vec::from_iter(trace.jobs.iter().map(|job| job.service() / MILLISECOND)), [7, 4]);
    for content in ["run_s,cpu0,cpu1,iowait\n3,20,25,1\n", "run_s,bursts\n3,a b c\n"] {
        assert_eq!(read(content, "").unwrap().jobs[0].service(), 3 * SECOND);
        assert!(warnings(content, "").contains("line 2: the"), "{content}");
    }
}

#[test]
fn what_cannot_be_read_is_named() {
    for (content, names, expected) in [
        (
            &b"3\n1 0 7\n2 2 4\n"[..],
            "",
            "t:2: the table has no header; name its columns in their order, as in --columns job,arrival,run",
        ),
        (b"A,0,7,1\n", "job,arrival,run", "t:1: the row has 4 cells and --columns 3"),
        (b"pid at bt\n1 0 7\n2 2\n3 4 1\n", "", "t:3: the row has only 2"),
        (b"pid at bt rank\n1 0 7\n2 2 4 1\n", "", "t:2: the row has only 3 of the header's 4 cells"),
        (b"| job | at | bt |\n| A | 7 |\n| B | 1 | 2 |\n", "", "t:2: the row has only 2 of the header's 3 cells"),
        (b"# pid arrival burst\n1 0 7 3\n", "", "t:2: the row has 4 cells"),
        (b"bursts\n5/3\n", "", "t:2: the bursts end with an I/O"),
        (b"bursts\n5/x/2\n", "", "t:2: `5/x/2` in column `bursts` is not a list of times"),
        (b"cpu1,io1,cpu2\n0,3,2\n", "", "t:2: a CPU burst is zero"),
        (b"cpu1,io1,cpu2\n5,,2\n", "", "t:2: a burst is missing"),
        (b"bursts\n5/3/2 s\n", "", "has a unit for only some of its times"),
        (b"job,bursts\nA,\"5,3\"\n", "", "t:2: the bursts end with an I/O"),
        (b"io,cpu,io\n1,2,3\n", "", "a job starts and ends on the CPU"),
        (b"io1,cpu1,io2,cpu2\n1,2,3,4\n", "", "a job starts and ends on the CPU"),
        (b"wall_s,cpu_time_s\n5,40\n", "", "no run-time column"),
        (b"run\n5\n3s\n", "", "t:3: `3s` in column `run` has a unit, and the numbers above it have none"),
        (b"run\n3s\n5\n", "", "t:3: `5` in column `run` has no unit"),
        (b"run\n3 ticks\n", "", "a unit that is unknown"),
        (b"arrival,run\n0,1\n2026-01-01 10:00,1\n", "", "t:3: `2026-01-01 10:00`"),
        (b"{\"run\": 1}\nnot JSON\n{\"run\": 1}\n", "", "t:2: the line is not a whole JSON object"),
        (b"[\n  {\"run\": 1,\n\"job\": 1}\n]\n", "", "jq -c"),
        (b"PAR1\x15\0run", "", "t is a Parquet file; export it as CSV"),
        (b"PK\x03\x04\0\0xl/workbook.xml", "", "t is a workbook; in the spreadsheet, save the sheet as CSV"),
    ] {
        let message = read(content, names).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn no_line_that_could_be_a_row_is_lost_in_silence() {
    for (content, names, expected) in [
        ("A,0,7\njob,arrival,run\nB,3,4\n", "", "line above the header (1)"),
        ("A 0 7\njob arrival run\nB 3 4\n", "", "line above the header (1)"),
        ("A 0\nB 3 4\n", "job,arrival,run", "line above the header (1)"),
        ("1 0 7\n#2 4 1\n", "job,arrival,run", "comment (1)"),
        (
            "job bt\nA 7\nQuantum 4\nThe wait is not known yet.\n",
            "",
            "line below the table (1), summary below the table (1)",
        ),
        ("job,bt\nA,7\nAverage,7\n", "", "the last row, `Average`, is read as a job"),
        ("pid,burst,arrival\n1,7,1\n", "job,arrival,run", "--columns reads the column `burst` as `arrival`"),
        ("job,queued_at,run_s\nA,2026-01-01T10:00:00Z,5\n", "", "`queued_at`"),
        ("job at bt\nA 0 7\n# B 3 4\nC 3 4\n", "", "comment (1)"),
        ("3\nA 0 7\nB 3 4\n", "job,arrival,run", "the number 3 above the table is not that of its rows, 2"),
        ("2\n7\n4\n", "run", "may hold the number of jobs"),
        ("3 2\n0 7\n2 4\n4 1\n", "arrival,run", "may hold the number of jobs"),
        ("{\"run\": 1}\n{\"run\":", "", "incomplete last line (1)"),
        (&("{\"run\": 1}\n".repeat(7000) + "{\"run\": 1, \"user\": \"u\"}\n"), "", "the key `user` is not read"),
    ] {
        let found = warnings(content, names);
        assert!(found.contains(expected), "{expected}: {found}");
    }
}

#[test]
fn a_column_that_looks_like_a_role_is_read_or_named() {
    for label in
        ["IO time", "I/O Burst", "io", "sleep_ms", "duration", "arival", "Llegada", "Time Limit", "priorty", "cores"]
    {
        let found = warnings(&format!("job,burst,{label}\nA,7,3\n"), "");
        assert!(found.contains(&format!("`{label}`")), "{label}: {found}");
    }
    assert_eq!(warnings("job,burst,Waiting Time,Turnaround Time,CT,wall_ms,note\nA,7,3,10,10,7,x\n", ""), "");
    assert_eq!(warnings("job,arrival,burst,disk_mb,ratio\nA,0,7,3,1\n", ""), "");
}

#[test]
fn bare_times_get_a_note_and_a_warning_where_the_file_speaks_against_milliseconds() {
    let table = |header: &str, jobs: u64, first: u64, gap: u64| {
        format!("{header}\n") + &String::from_iter((0..jobs).map(|job| format!("{},7,3600\n", first + job * gap)))
    };
    let exercise = read(table("arrival,run,n", 5, 0, 2), "").unwrap();
    assert!(exercise.is_exercise() && exercise.unit_note().unwrap().contains("`arrival` and `run` name no unit"));
    for content in [table("arrival,run,n", 100, 1_700_000_000_000, 5), table("arrival_ms,run,n", 5, 0, 2)] {
        let trace = read(content, "").unwrap();
        assert!(trace.unit_note().is_some() && !trace.is_exercise() && trace.doubts.is_empty());
    }
    for (content, expected) in [
        (table("arrival,run,n", 3, 1_700_000_000, 5), "seconds since 1970"),
        (table("arrival,run,n", 101, 0, 864), "all 101 jobs arrive within 86.4 s"),
        (table("arrival,run,requested", 100, 0, 1), "a multiple of 60"),
        (table("arrival,run_min,n", 3, 0, 5), "unlike `run_min`; for minutes, give --column arrival=arrival:min"),
        ("arrival,run\n2026-01-01 10:00,5\n".to_owned(), "unlike `arrival`"),
    ] {
        let trace = read(content, "").unwrap();
        assert!(trace.unit_note().is_none() && trace.doubts[0].contains(expected), "{:?}", trace.doubts);
    }
}

#[test]
fn markers_for_no_limit_are_no_requests() {
    let trace =
        read("run_s,requested_min\n1,4294967295\n1,-1\n1,UNLIMITED\n1,18446744073709551615\n1,\n1,2\n", "").unwrap();
    let limits = Vec::from_iter(trace.declared.iter().map(|job| (job.unlimited, job.requested)));
    assert_eq!(limits, [[(true, None); 4].as_slice(), &[(false, None), (false, Some(120 * SECOND))]].concat());
}
