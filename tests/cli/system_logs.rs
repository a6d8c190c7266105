use serde_json::json;

use crate::support::{Scratch, converted, project};

#[test]
fn sacct_gives_jobs_and_not_steps() {
    // Job 7 ran across a clock change; job 8_1 has the separator in its name and a newline in its command.
    let expected = "job,arrival_ms,run_ms,program,user,input_type,storage,requested_ms,width,recorded_wait_ms\n\
                    7,1774747800000,3600000,fit,u1,main,4194304,86400000,8,600000\n\
                    8_1,1774747860000,30000,a|b,u2,gpu,204800,,2,840000\n";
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
