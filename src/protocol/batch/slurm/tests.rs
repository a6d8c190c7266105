use std::collections::HashMap;
use std::fs;
use std::process::Command;

use turnaround_core::time::NEVER;

use super::restarts::states;
use super::site::OwnSite;
use super::submissions::Submissions;
use crate::site::SiteFiles;
use crate::trace::text::dates::Dates;
use crate::trace::{ReadOptions, read};

const SITE: &str = "SelectType=select/cons_tres\nSelectTypeParameters=CR_CPU_Memory\nDefMemPerCPU=100
PriorityWeightFairshare=10000\nPriorityWeightAge=3000\nPriorityMaxAge=10-0\nPriorityWeightJobSize=4000
PriorityWeightPartition=700\nPriorityWeightQOS=900\nPriorityWeightTRES=CPU=300,Mem=500,GRES/gpu=800
PriorityDecayHalfLife=0-2\nAccountingStorageEnforce=associations,qos
NodeName=c[1-3] CPUs=8 RealMemory=4000\nNodeName=g1 CPUs=4 RealMemory=8000 Gres=gpu:2
PartitionName=all Nodes=ALL Default=YES PriorityJobFactor=4
PartitionName=gpu Nodes=g1 PriorityJobFactor=10 TRESBillingWeights=CPU=1,GRES/gpu=9\n";
const ACCOUNTS: &str = "add qos high Priority=8\nmodify qos normal set Priority=2
add account science Fairshare=30\nadd account arts Fairshare=10\nadd account physics Parent=science Fairshare=2
add user u1,u2 Account=physics QOS=normal,high DefaultQOS=normal\nadd user u3 Account=science Fairshare=3
add user u4,u5,u6 Account=arts\nadd account rest\nadd user u7 Account=rest\n";
/// The first five make usage, the sixth fills the machine, and the rest wait.
const JOBS: &str = "arrival_s,run_s,user,flags
0,1800,u1,-n 8 -t 60\n0,1200,u2,-n 2 -t 60\n0,1800,u3,-n 4 -t 60\n0,1500,u4,-p gpu --gres=gpu:2 -t 60\n0,900,u5,-n 4 -t 60
2700,900000,u7,-N 4 -n 28 -t 20000\n3000,60,u1,-n 12 -t 60 -q high\n3000,60,u2,-N 3 -n 6 --mem=2000 -t 60 --nice=40
3000,60,u3,-p gpu --gres=gpu:1 -t 60\n3600,60,u4,-t 60\n3600,60,u5,-n 28 -t 60\n9000,60,u6,-N 2 -t 60\n";
const DUMP: &str = "sleep 2; export TZ=UTC; cp cluster/etc/slurm.conf .
sprio -h -o '%i %Y' >sprio; sshare -anP -o User,FairShare >sshare
sacct -aXP -S now-1days -E now+99days -o JobID,User,Account,QOS,Partition,Submit,Eligible,Start,End,Timelimit,\\
ReqNodes,NNodes,ReqTRES,AllocTRES,State,SubmitLine >jobs.sacct
sacctmgr -P show assoc format=Account,User,ParentName,Share >accounts.sacctmgr; sacctmgr -P show qos >qos.sacctmgr
date -d @$(sdiag | sed -n 's/^sdiag output.*(\\([0-9]*\\))$/\\1/p') +%FT%T >now";

#[test]
#[ignore = "needs a real Slurm"]
fn priorities_are_those_of_sprio_and_sshare() {
    for (flags, share_error) in [("", 1e-5), ("PriorityFlags=NO_FAIR_TREE\nPriorityFavorSmall=YES\n", 0.03)] {
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path();
        for (name, text) in [("site.conf", &*format!("{SITE}{flags}")), ("accounts.txt", ACCOUNTS), ("jobs.csv", JOBS)]
        {
            fs::write(folder.join(name), text).unwrap();
        }
        let mut slurm = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/real-slurm"));
        assert!(slurm.args(["--at-once", ".", "sh", "-ec", DUMP]).current_dir(folder).status().unwrap().success());
        let text = |name: &str| fs::read_to_string(folder.join(name)).unwrap();
        let [sprio, sshare] = [("sprio", ' '), ("sshare", '|')].map(|(name, separator)| {
            let pair = |line: &str| {
                line.trim()
                    .split_once(separator)
                    .and_then(|(key, value)| Some((key.to_owned(), value.trim().parse().ok()?)))
            };
            HashMap::<String, f64>::from_iter(text(name).lines().filter_map(pair))
        });

        let mut files = SiteFiles::default();
        let options = ReadOptions { keeps_slurm_details: true, ..ReadOptions::default() };
        let trace = read(&files.complete_from(folder).unwrap(), &options).unwrap();
        let now = Dates::new(b"", None).instant(text("now").trim().as_bytes()).unwrap();
        let site = OwnSite { end: NEVER - 1, ..OwnSite::new(&trace, &files.read().unwrap().unwrap()).unwrap() };
        let jobs = Submissions::new(&trace, &site, &[], trace.jobs[0].arrival, &trace.jobs, true).all;
        let job = |index: usize| jobs[index].under(&site.model).ok();
        let (mut emulator, indices) = states(&site.model, &jobs, [now]).next().unwrap().resume(&site.model, &jobs);
        emulator.run(indices[1].iter().copied().filter_map(job), |_, _| true);
        let priorities = emulator.controller.priorities(now);
        assert_eq!([priorities.len(), sprio.len()], [6, 6]);
        for (place, priority, fair_share) in priorities {
            let job = &jobs[indices.concat()[place]];
            let (id, user) = (job.detail.unwrap().number.to_string(), &site.requests[job.request].user);
            assert!((fair_share - sshare[user]).abs() < share_error, "{user}: {fair_share} in {sshare:?}");
            let rest = |priority: f64, fair_share: f64| priority - 10_000.0 * fair_share;
            let error = rest(priority.into(), fair_share) - rest(sprio[&id], sshare[user]);
            assert!(error.abs() < 10.0 + 2000.0 * share_error, "{id}: {priority} in {sprio:?}");
        }
    }
}
