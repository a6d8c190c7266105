//! The settings that the emulator does not follow, all in lower case.

use std::collections::BTreeSet;

use turnaround_core::error::Result;

use super::syntax::Setting;
use super::values::{is_unlimited, is_unset};

/// The keys of one kind of line. Words are set apart by spaces, and one that ends in `*` is the start of many.
pub struct Keys {
    pub kind: &'static str,
    /// Only to suggest one for a key that is misspelt.
    pub followed: &'static str,
    /// They decide no wait, or the log has their effect already.
    pub harmless: &'static str,
    /// They affect scheduling, unless they are off. Each group has the name of what it is about.
    pub not_modelled: &'static [(&'static str, &'static str)],
}

pub const GLOBAL: Keys = Keys {
    kind: "setting",
    followed: "accountingstorageenforce defmempercpu defmempernode downnodes fairsharedampeningfactor killwait nodename \
        nodeset overtimelimit partitionname prioritycalcperiod prioritydecayhalflife priorityfavorsmall priorityflags \
        prioritymaxage prioritytype priorityweightage priorityweightassoc priorityweightfairshare priorityweightjobsize \
        priorityweightpartition priorityweightqos priorityweighttres schedulerparameters schedulertype selecttype \
        selecttypeparameters",
    harmless: "accountingstorage* accountingstore* acctgather* allowspecresourcesusage auth* backupaddr backupcontroller \
        batchstarttimeout bcast* cachegroups certgen* certmgr* checkpointtype chosloc clifilter* clustername \
        communicationparameters controladdr controlmachine corespecplugin cpufreq* credtype cryptotype \
        dataparserparameters debugflags defaultstorage* defcpupergpu defmempergpu dependencyparameters disablerootjobs \
        eiotimeout enforcepartlimits epilog* extsensors* fastschedule firstjobid getenvtimeout gpufreqdef grestypes \
        groupupdate* hashplugin healthcheck* httpparser* inactivelimit interactivestepoptions jobacct* jobcheckpointdir \
        jobcomp* jobcontainer* jobcredential* jobfileappend jobrequeue jobsubmitplugins keepalivetime killonbadexit \
        launch* layouts licenseparameters logtimeformat mail* maxarraysize maxbatchrequeue maxdbdmsgs maxjobcount maxjobid \
        maxmempercpu maxmempernode maxnodecount maxstepcount maxtaskspernode mcsparameters memlimitenforce messagetimeout \
        metrics* minjobage mpi* msgaggregationparams namespace* plugindir plugstackconfig power* preemptexempttime \
        preemptparameters prep* priorityparameters prioritysitefactorparameters privatedata proctracktype prolog* \
        propagate* rebootprogram reconfigflags requeueexit* resume* resv* returntoservice routeplugin sallocdefaultcommand \
        sbcastparameters schedulerauth schedulerport schedulerrootfilter schedulertimeslice scronparameters slurmctld* \
        slurmd* slurmsched* slurmuser srun* statesavelocation suspendexc* suspendprogram suspendrate suspendtimeout switch* \
        task* tcptimeout tls* tmpfs topologyparam trackwckey treewidth unkillablestep* urlparser* usepam vsizefactor \
        waittime x11parameters",
    not_modelled: &[
        ("preemption", "preempttype preemptmode"),
        ("topology", "topologyplugin"),
        ("licences", "licenses"),
        ("burst buffers", "burstbuffertype burstbufferparameters"),
        ("a federation", "federationparameters"),
        ("nodes that one group keeps to itself", "mcsplugin"),
        ("nodes that reboot for a feature", "nodefeaturesplugins"),
        ("nodes that power down", "suspendtime"),
        ("a pause while jobs complete", "completewait"),
        ("a plugin's site factor", "prioritysitefactorplugin"),
        ("resets of usage", "priorityusageresetperiod"),
    ],
};

pub const NODE: Keys = Keys {
    kind: "setting of a node",
    followed: "boards corespeccount corespersocket cpus cpuspeclist features gres memspeclimit procs realmemory sockets \
        socketsperboard state threadspercore weight",
    harmless: "bcastaddr comment cpubind extra nodeaddr nodehostname parameters port reason tmpdisk",
    not_modelled: &[("topology", "topology"), ("cores kept for GPUs", "restrictedcorespergpu")],
};

pub const PARTITION: Keys = Keys {
    kind: "setting of a partition",
    followed: "default defaulttime defmempercpu defmempernode lln maxnodes maxtime minnodes nodes oversubscribe priority \
        priorityjobfactor prioritytier qos shared state tresbillingweights",
    harmless: "allocnodes allowaccounts allowgroups allowqos alternate cpubind defcpupergpu defmempergpu denyaccounts \
        denyqos disablerootjobs gracetime hidden maxmempercpu maxmempernode resumetimeout rootonly suspendtimeout",
    not_modelled: &[
        ("preemption", "preemptmode"),
        ("topology", "topology exclusivetopo"),
        ("reservations", "reqresv"),
        ("nodes that one user keeps", "exclusiveuser"),
        ("a partition's part of a node", "maxcpuspernode maxcpuspersocket"),
        ("nodes that power down", "suspendtime powerdownonidle"),
        ("a partition's own rules", "selecttypeparameters overtimelimit"),
    ],
};

/// Of `SchedulerParameters`. Slurm passes over one that it does not know, so such a one is only listed.
pub const HARMLESS_PARAMETERS: &str = "allow_zero_lic bb_array_stage_cnt bf_continue bf_hetjob_* bf_max_time \
    bf_one_resv_per_job bf_yield_* build_queue_timeout correspond_after_task_cnt disable_* enable_* extra_constraints \
    ignore_* kill_invalid_depend max_array_tasks max_depend_depth max_rpc_cnt max_sched_time max_script_size \
    max_submit_line_size no_backup_scheduling no_env_cache nohold_on_prolog_fail requeue_* salloc_wait_nodes \
    sbatch_wait_nodes spec_cores_first step_retry_* time_min_as_soft_limit whole_hetjob whole_pack";

pub fn is_among(words: &str, name: &str) -> bool {
    words.split(' ').any(|word| word.strip_suffix('*').map_or(word == name, |start| name.starts_with(start)))
}

/// What affects scheduling and has no model, each with the setting that asks for it.
#[derive(Debug, Clone, Default)]
pub struct NotModelled(pub BTreeSet<String>);

impl NotModelled {
    pub fn add(&mut self, what: &str, setting: impl std::fmt::Display) {
        self.0.insert(format!("{what} ({setting})"));
    }
}

impl Keys {
    pub fn is_followed(&self, name: &str) -> bool {
        is_among(self.followed, name)
    }

    pub fn topic(&self, name: &str) -> Option<&'static str> {
        self.not_modelled.iter().find(|(_, keys)| is_among(keys, name)).map(|&(what, _)| what)
    }

    /// Takes a setting that the emulator does not follow.
    pub fn pass_over(&self, setting: &Setting, not_modelled: &mut NotModelled) -> Result<()> {
        let (name, value) = (setting.name(), setting.value.to_lowercase());
        let plugin = value.rsplit('/').next().unwrap_or("");
        let is_off = is_unset(plugin) || is_unlimited(plugin) || is_among("0 no off default flat", plugin);
        match self.topic(&name) {
            Some(_) if is_off => {}
            Some(what) => not_modelled.add(what, setting),
            None if is_among(self.harmless, &name) => {}
            None => {
                let unmodelled = self.not_modelled.iter().map(|(_, keys)| *keys);
                let known =
                    [self.followed, self.harmless].into_iter().chain(unmodelled).flat_map(|keys| keys.split(' '));
                let nearest = known.map(|key| (strsim::osa_distance(key, &name), key)).min().filter(|near| near.0 <= 2);
                let hint = nearest.map_or(String::new(), |(_, key)| format!("; is it `{key}`?"));
                return Err(setting.error(format_args!("Slurm has no such {}{hint}", self.kind)));
            }
        }
        Ok(())
    }
}
