//! `batch --slurm-conf`.

use serde_json::{Value, json};

use crate::support::{Scratch, close, number, project, shared};

const CONF: &str = "SelectTypeParameters=CR_CPU\nPriorityType=priority/basic\nSchedulerParameters=batch_sched_delay=0\n\
                    NodeName=n[1-2] CPUs=2\nPartitionName=main Nodes=ALL Default=YES\n";
/// The job that is cancelled keeps the last one waiting, and the third is eligible late.
const LOG: &str = "JobID|User|Account|Partition|Submit|Eligible|Start|End|Timelimit|AllocCPUS|ReqCPUS|NNodes|State
1|ann|a|main|2026-03-02T10:00:00|2026-03-02T10:00:00|2026-03-02T10:00:00|2026-03-02T11:00:00|01:00:00|2|2|1|COMPLETED
2|bob|b|main|2026-03-02T10:01:00|2026-03-02T10:01:00|None|2026-03-02T10:20:00|01:00:00|0|4|2|CANCELLED by 7
3|bob|b|main|2026-03-02T10:01:30|2026-03-02T12:00:00|2026-03-02T12:00:00|2026-03-02T12:10:00|00:30:00|4|4|2|COMPLETED
4|cat|a|main|2026-03-02T10:02:00|2026-03-02T10:02:00|2026-03-02T10:20:00|2026-03-02T10:50:00|02:00:00|2|2|1|COMPLETED
";
const SMALL: &str = "batch log --slurm-conf slurm.conf --policy slurm";

fn small() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("log", LOG).write("slurm.conf", CONF);
    scratch
}

pub fn row<'a>(result: &'a Value, policy: &str) -> &'a Value {
    result["policies"].as_array().unwrap().iter().find(|row| row["policy"] == policy).unwrap()
}

#[track_caller]
pub fn assert_faithful(fidelity: &Value) {
    let mean = number(&fidelity["recorded_mean_wait_s"]);
    close(&fidelity["emulated_mean_wait_s"], mean, 0.2);
    assert!(number(&fidelity["mean_start_error_s"]) <= 0.55 * mean, "{fidelity}");
    assert!(number(&fidelity["rank_correlation"]) >= 0.75 && fidelity["is_close"] == true, "{fidelity}");
}

#[test]
fn a_small_log_is_reproduced_to_the_second() {
    let result = small().json(SMALL);
    for fidelity in [&result["fidelity"], &result["fidelity"]["restarted_daily"]] {
        assert_eq!([&fidelity["emulated_mean_wait_s"], &fidelity["mean_start_error_s"]], [360.0, 0.0]);
    }
    assert_eq!(
        result["over_requests"]["users"][0],
        json!({
            "name": "cat", "jobs": 1, "median_factor": 4.0, "used_share": 0.25, "unused_cpu_s": 2.0 * 5400.0
        })
    );
}

#[test]
fn the_same_configuration_as_people_write_it() {
    let scratch = small();
    let expected = scratch.json(SMALL);
    let conf = "# our cluster\r\nclustername = lab\r\nselecttypeparameters=cr_cpu   prioritytype=Priority/Basic # fifo\r\n\
                SchedulerParameters=bf_continue,\\\r\nBATCH_SCHED_DELAY=0\r\nSlurmctldHost=head(10.0.0.1)\r\n\
                INCLUDE /etc/slurm/%c.conf\r\nPartitionName=DEFAULT State=UP MaxTime=INFINITE\r\n\
                partitionname=main nodes=old,set default=yes AllowGroups=\"a,b\"\r\n";
    let nodes = "NodeName=DEFAULT Sockets=2 CoresPerSocket=1 Feature=new\nNodeName=n[01-02]\n\
                 NodeName=old State=DOWN Reason=\"bad disk\" Feature=x\nNodeSet=set Feature=new";
    scratch.write("slurm.conf", format!("\u{feff}{conf}")).write("lab.conf", nodes);
    assert_eq!(scratch.json(SMALL), expected);
}

#[test]
fn a_bad_line_is_named() {
    let scratch = small();
    scratch.write("more.conf", "\nPriorityWeightAge=lots\n").write("loop.conf", "Include loop.conf");
    for (line, says) in [
        (
            "PriorityWeightAje=5",
            "slurm.conf:6: `PriorityWeightAje=5`: Slurm has no such setting; is it `priorityweightage`?",
        ),
        ("NodeName=m[1- CPUs=2", "slurm.conf:6: `NodeName=m[1-`: a `[` is not closed"),
        ("NodeName=n2", "slurm.conf:6: `NodeName=n2`: the node n2 is defined twice"),
        ("NodeName=m[1-900000000]", "limit of 200000 nodes"),
        ("PartitionName=p Nodes=n[1-3]", "slurm.conf:6: `Nodes=n[1-3]`: no NodeName line defines `n3`"),
        ("PartitionName=p MaxTime=2h", "slurm.conf:6: `MaxTime=2h`: it is not a time"),
        ("SchedulerParameters=bf_resolution=0", "slurm.conf:6: `bf_resolution=0`: it must be above zero"),
        ("two words", "slurm.conf:6: `two words` is not Key=value"),
        ("Include gone.conf", "slurm.conf:6: there is no file `gone.conf`"),
        ("Include more.conf", "more.conf:2: `PriorityWeightAge=lots`"),
        ("Include loop.conf", "loop.conf:1: too many files"),
    ] {
        let message = scratch.write("slurm.conf", format!("{CONF}{line}\n")).fails(1, SMALL);
        assert!(message.contains(says), "{message}");
    }
    scratch.write("slurm.conf", CONF).write("accounts", "Account|User|Share\na||many\n");
    assert!(scratch.fails(1, &format!("{SMALL} --accounts accounts")).contains("accounts:2: `Share=many`"));
}

#[test]
fn what_is_not_modelled_is_listed_unless_it_is_off() {
    let scratch = small();
    let more = "PreemptType=preempt/qos\nTopologyPlugin=topology/default\nLicenses=matlab:2\nSchedulerParameters=bf_busy_nodes\n";
    scratch.write("slurm.conf", format!("{CONF}{more}")).write("qos", "Name|GrpTRESRunMins|GrpWall\nnormal|cpu=9|\n");
    let listed = json!([
        "a limit on time, usage or ageing (GrpTRESRunMins)",
        "a parameter of the scheduler (bf_busy_nodes)",
        "licences (Licenses=matlab:2)",
        "preemption (PreemptType=preempt/qos)",
    ]);
    assert_eq!(scratch.json(&format!("{SMALL} --qos qos"))["not_modelled"], listed);
    assert!(scratch.ok(SMALL).contains("Not modelled: a parameter"));
}

#[test]
fn limits_count_only_where_they_are_enforced() {
    let scratch = small();
    scratch.write("accounts", "Account|User|ParentName|GrpJobs\na|ann||\na||dept|\ndept||root|1\n");
    let enforced = "slurm:AccountingStorageEnforce=associations,limits";
    let result = scratch.json(&format!("{SMALL} --accounts accounts --policy {enforced}"));
    assert_eq!(
        [&row(&result, "slurm")["max_wait_s"], &row(&result, enforced)["max_wait_s"]],
        [18.0 * 60.0, 58.0 * 60.0]
    );
}

#[test]
fn a_what_if_names_winners_and_losers_and_works_in_a_sweep() {
    let scratch = small();
    scratch.write("more.conf", CONF.replace("1-2", "1-4")).write("less.conf", CONF.replace("1-2", "1"));
    let result = scratch.json(&format!("{SMALL} --policy slurm:conf=more.conf --policy slurm:conf=less.conf"));
    let changed = result["what_ifs"][0]["groups"].as_array().unwrap().iter();
    let changed = changed.filter(|group| group["mean_wait_s"] == 0.0 && number(&group["against_mean_wait_s"]) > 0.0);
    let names = Vec::from_iter(changed.map(|group| group["group"].as_str().unwrap()));
    assert_eq!(names, ["jobs of 1 to 7 processors", "jobs that run 60.0 s to 60.0 min", "account a", "user cat"]);
    close(
        &row(&result, "slurm:conf=more.conf")["utilisation"],
        number(&row(&result, "slurm")["utilisation"]) / 2.0,
        1e-9,
    );
    assert!(result["skipped_policies"].to_string().contains("1 of the jobs could never start"));
    for (policy, says) in
        [("bf_windw=1", "no scheduler parameter"), ("MaxTime=5", "slurm:conf=FILE"), ("PriorityWeightAge=x", "whole")]
    {
        assert!(scratch.fails(2, &format!("{SMALL}:{policy}")).contains(says), "{policy}");
    }

    let plan =
        "command = 'batch'\ntraces = ['log']\nslurm_conf = 'slurm.conf'\npolicies = ['slurm', 'slurm:conf=more.conf']";
    let mean_waits = || {
        scratch.write("plan.toml", plan).ok("sweep plan.toml -o out");
        let mut rows = csv::Reader::from_path(scratch.path("out/results.csv")).unwrap();
        let column = rows.headers().unwrap().iter().position(|name| name == "mean_wait_s").unwrap();
        Vec::from_iter(rows.records().map(|row| row.unwrap()[column].parse::<f64>().unwrap()))
    };
    assert_eq!(mean_waits(), [360.0, 0.0]);
    scratch.write("slurm.conf", CONF.replace("1-2", "1-4")).write("more.conf", CONF);
    assert_eq!(mean_waits(), [0.0, 360.0]);
}

#[test]
fn an_outage_is_found_and_until_it_is_given_there_is_no_verdict() {
    // A job comes every ten minutes and runs for five. From minute 2000 to 2600, none starts.
    let (mut log, mut free) = ("JobID|User|Submit|Start|End|Timelimit|NCPUS\n".to_owned(), 0);
    for job in 0..600 {
        let start = if (2000..2600).contains(&(10 * job).max(free)) { 2600 } else { (10 * job).max(free) };
        free = start + 5;
        let [submit, start, end] = [10 * job, start, free].map(|minute| 1_800_000_000 + 60 * minute);
        log += &format!("{}|u{}|{submit}|{start}|{end}|00:10:00|4\n", job + 1, job % 3);
    }
    let scratch = small();
    let line = "batch log --slurm-conf slurm.conf --holdout 0 --policy slurm:bf_window=60";
    let result = scratch.write("log", log).json(line);
    assert!(
        result["gain"]["reliable"] == false && result["gain"]["reason"].as_str().unwrap().contains("--outages auto")
    );
    scratch.write(
        "events",
        "NodeName|TimeStart|TimeEnd\n|2020-01-01T00:00:00|Unknown\nn2|2027-01-16T17:19:00|2027-01-17T03:20:00\n",
    );
    for outages in ["auto", "2027-01-16T17:19..2027-01-17T03:20", "events"] {
        let fidelity = &scratch.json(&format!("{line} --outages {outages}"))["fidelity"];
        assert!(number(&fidelity["mean_start_error_s"]) < 1.0 && fidelity["is_close"] == true, "{outages}: {fidelity}");
    }
}

#[test]
fn gpus_count_on_request_and_are_never_ignored_in_silence() {
    let scratch = Scratch::new();
    let rows = ["1|0|1|cpu=1,gres/gpu=2", "2|0|1|cpu=1,gres/gpu:a100=1", "3|0|1|cpu=1"];
    scratch.write(
        "log",
        format!("JobID|Submit|ElapsedRaw|AllocTRES\n{}\n", rows.join("\n").replace("|0|", "|1800000000|")),
    );
    scratch.ok("convert log -o log.csv");
    for log in ["log", "log.csv"] {
        assert!(scratch.both(&format!("batch {log} --capacity 3 --policy fcfs")).1.contains("2 of the jobs have GPUs"));
        let result = scratch.json(&format!("batch {log} --resource gpus --capacity 2 --policy fcfs"));
        assert_eq!([&row(&result, "fcfs")["mean_wait_s"], &row(&result, "fcfs")["utilisation"]], [0.5, 0.75]);
        assert_eq!((&result["warnings"], &result["skipped"]), (&json!([]), &json!({"no GPUs declared": 1})));
    }
}

#[test]
fn a_real_run_with_partitions_gpus_memory_and_limits_is_reproduced() {
    let scratch = Scratch::new();
    let line = format!("batch {} --holdout 0 --policy slurm-clairvoyant", project("data/example-cluster"));
    let result = scratch.json(&line);
    assert_faithful(&result["fidelity"]);
    assert_eq!(result["fidelity"]["by_partition"][1]["group"], "gpu");
    assert!(
        row(&result, "slurm-clairvoyant")["oracle"] == true
            && result["over_requests"]["exact_requests"]["oracle"] == true
    );
    let text = scratch.ok(&format!("{line} --report page.html"));
    assert!(text.find("rank correlation").unwrap() < text.find("bounded slowdown").unwrap());
    assert!(scratch.read("page.html").contains("The queue in the log and in the replay"));
}

#[test]
#[ignore = "needs ../shared"]
fn the_reference_runs_are_reproduced() {
    let [fifo, fair] = ["fifo", "fair-share"].map(|name| shared(&format!("reference/slurm/KTH-{name}")));
    let of_fair = format!("--slurm-conf {fair}.conf --accounts {fair}.accounts");
    for files in [
        format!("{fifo}.sacct --slurm-conf {fifo}.conf"),
        format!("{fair}.sacct {of_fair}"),
        format!("{fair}-again.sacct {of_fair}"),
    ] {
        assert_faithful(&Scratch::new().json(&format!("batch {files} --holdout 0 --policy slurm"))["fidelity"]);
    }
}
