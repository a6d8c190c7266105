//! Beside a real Slurm, which `scripts/real-slurm` starts. That needs root.

use std::process::Command;

use crate::support::{Scratch, number};

const SITE: &str = "SelectType=select/cons_tres\nSelectTypeParameters=CR_CPU_Memory\nDefMemPerCPU=100
PriorityWeightFairshare=10000\nPriorityWeightAge=1000\nAccountingStorageEnforce=limits,qos
NodeName=c[1-2] CPUs=4 RealMemory=4000\nNodeName=g1 CPUs=4 RealMemory=4000 Gres=gpu:2 Feature=fast Weight=5
PartitionName=general Nodes=ALL Default=YES\nPartitionName=graphics Nodes=g1 PriorityTier=2\n";
const ACCOUNTS: &str = "add qos single MaxJobsPerUser=1\nadd account physics\nadd account biology
add user u1,u2 Account=physics QOS=normal,single DefaultQOS=normal\nadd user u3 Account=biology\n";

/// Runs a shell script in the scratch folder, when the jobs of its `jobs.csv` have ended.
pub fn beside_slurm(scratch: &Scratch, flags: &[&str], script: &str) {
    let program = std::path::Path::new(env!("CARGO_BIN_EXE_turnaround"));
    let output = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/real-slurm"))
        .args(flags)
        .args([".", "bash", "-euxc", script])
        .env("PATH", format!("{}:{}", program.parent().unwrap().display(), std::env::var("PATH").unwrap()))
        .current_dir(scratch.path(""))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

/// Events are at least five minutes apart, so that no delay of the real one changes their order.
#[test]
#[ignore = "needs a real Slurm"]
fn a_short_schedule_is_exported_and_reproduced() {
    // In minutes: the arrival, the run time and the cancellation.
    let jobs = [
        (0, 60, None, "u1", "-N 2 -n 8 -t 90 -J 'secret|name'"),
        (5, 20, None, "u1", "-N 3 -n 12 -t 30"),
        // It is too long for the gap before the second job, and the next is not.
        (10, 15, None, "u1", "-N 1 -c 1 -t 200"),
        (15, 10, None, "u2", "-N 1 -c 1 -t 30 --mem=3500 -C fast|fast"),
        // It waits for memory, and the next two for each other's GPUs.
        (20, 10, None, "u2", "-N 1 -c 1 -t 30 --mem=1000"),
        (110, 15, None, "u3", "-p graphics --gres=gpu:2 -t 30"),
        (115, 10, None, "u3", "-p graphics --gres=gpu:1 -t 30"),
        (145, 12, None, "u2", "-q single --array=1-3 -t 30"),
        (150, 10, Some(165), "u3", "-N 3 -n 12 -t 30 --hold"),
        (195, 40, None, "u1", "-N 3 -n 12 -t 60"),
        // Fair share turns their order round.
        (200, 10, None, "u1", "-N 3 -n 12 -t 30"),
        (205, 10, None, "u3", "-N 3 -n 12 -t 30"),
    ];
    let row = |(arrival, run, cancel, user, flags): (u32, u32, Option<u32>, &str, &str)| {
        format!(
            "{},{},{},{user},\"{flags}\"\n",
            60 * arrival,
            60 * run,
            cancel.map_or(String::new(), |at| (60 * at).to_string())
        )
    };
    let scratch = Scratch::new();
    scratch.write("site.conf", SITE).write("accounts.txt", ACCOUNTS);
    scratch.write("jobs.csv", format!("arrival_s,run_s,cancel_s,user,flags\n{}", jobs.map(row).concat()));
    let script = "turnaround slurm export -o plain; turnaround slurm export -o anonymous --anonymise";
    beside_slurm(&scratch, &["--speed=200"], script);

    let [plain, anonymous] =
        ["plain", "anonymous"].map(|folder| scratch.json(&format!("batch {folder} --policy slurm")));
    let fidelity = &plain["fidelity"];
    assert!(fidelity["jobs"] == 13 && number(&fidelity["recorded_mean_wait_s"]) > 900.0, "{fidelity}");
    assert!(number(&fidelity["mean_start_error_s"]) < 60.0, "{fidelity}\n{}", scratch.read("plain/jobs.sacct"));
    assert_eq!(plain["not_modelled"], serde_json::json!([]));
    assert_eq!(plain["policies"], anonymous["policies"]);
    for file in ["jobs.sacct", "slurm.conf", "accounts.sacctmgr", "qos.sacctmgr"] {
        let text = scratch.read(&format!("anonymous/{file}"));
        assert!(
            ["secret", "physics", "u1", "single", "graphics", "lab", "sleep"].iter().all(|name| !text.contains(name)),
            "{text}"
        );
    }
}

/// On the real clock, so that the controller can be started again. A job fills the machine until the script ends it.
#[test]
#[ignore = "needs a real Slurm"]
fn the_adviser_survives_a_kill_and_a_restart_and_undoes_its_work() {
    let script = r#"
        advise="turnaround slurm advise --state state --policy slurm-sorted:soft=0.25"
        submit() { sbatch --parsable -o /dev/null --chdir=/tmp -N 3 -n 12 "$@"; }
        values() { sprio -h -j "$1" -o %S | tr -d '\n'; squeue -h -j "$1" -O 'MinTime: ,TimeLimit:' | sed 's/^/ /'; }
        await() { for _ in $(seq 300); do eval "$1" && return; sleep 0.2; done; exit 1; }
        blocker=$(submit -t 600 --wrap 'sleep 999')
        await '[ "$(squeue -h -j $blocker -o %T)" = RUNNING ]'
        long=$(submit -t 480 --wrap true) own=$(submit -t 60 --time-min 7 --wrap true)
        scontrol update JobId=$own SiteFactor=3
        $advise --once
        [ "$(values $long)" = "0 0:00 8:00:00" ]

        $advise --apply --interval 200ms & adviser=$!
        await '[[ "$(values $long)" =~ ^[1-9][0-9]*" 2:08:00 8:00:00" ]]'
        if $advise --once; then exit 1; fi
        scontrol shutdown slurmctld
        await '! pgrep -x --runstates D,R,S slurmctld'
        slurmctld
        await 'sinfo'
        short=$(submit -t 8 --wrap true)
        await '[[ "$(values $short)" =~ ^[1-9][0-9]*" 2:00 8:00" ]]'
        kill -9 $adviser; wait $adviser || true

        turnaround slurm eta --json >eta.json
        $advise --undo
        [ "$(values $long), $(values $own), $(values $short)" = "0 0:00 8:00:00, 3 7:00 1:00:00, 0 0:00 8:00" ]
        $advise --once --apply
        scancel $blocker
        await '[ "$(sacct -nX -s CD -S now-1hours -E now | wc -l)" = 3 ]'
        sacct -nXP -j $long,$own,$short -o Start,Timelimit | sort | cut -d '|' -f 2 >order
    "#;
    let scratch = Scratch::new();
    scratch.write("site.conf", format!("{SITE}SchedulerParameters=time_min_as_soft_limit\n"));
    beside_slurm(&scratch, &["--speed=1", "--at-once"], script);
    assert_eq!(scratch.read("order").lines().next(), Some("00:08:00"));
    assert!(["08:00:00", "01:00:00"].iter().all(|limit| scratch.read("order").contains(limit)));
    let eta: serde_json::Value = serde_json::from_str(&scratch.read("eta.json")).unwrap();
    let starts = Vec::from_iter(eta["jobs"].as_array().unwrap().iter().map(|job| number(&job["start_p50_s"])));
    assert!(starts.len() == 3 && starts.iter().all(|&start| start > 60.0), "{eta}");
}
