//! What a cluster's running daemons say of it.

use std::fmt::Write;

use turnaround_core::error::{Context, Error, Result};
use turnaround_core::time::{Nanos, SECOND};

use super::client::ask;
use super::records::Records;
use crate::site::config::{ACCOUNTS_FILE, CONF_FILE, QOS_FILE, Text};
use crate::site::keys::{GLOBAL, Keys, NODE, PARTITION};
use crate::site::syntax::Conf;
use crate::site::values::is_unset;
use crate::site::{ASSOCIATION_FIELDS, Config};
use crate::trace::{ReadOptions, Trace, read_from};

/// The controller's clock may be ahead of this machine's.
pub const FAR_END: &str = "--endtime=now+3650days";

/// The `Key=value` words of one of `scontrol -o show`'s lines. Free text follows the keys that matter, so the first of
/// a name counts.
pub fn fields(line: &str) -> impl Iterator<Item = (&str, &str)> {
    line.split_whitespace().filter_map(|word| word.split_once('='))
}

fn affects_waits(keys: &Keys, key: &str) -> bool {
    let name = key.to_lowercase();
    keys.is_followed(&name) || keys.topic(&name).is_some()
}

/// What `scontrol show config` prints.
pub struct ControllerConfig(String);

impl ControllerConfig {
    pub fn read() -> Result<Self> {
        ask("scontrol", &["show", "config"]).map(Self)
    }

    /// Without their units.
    fn settings(&self) -> impl Iterator<Item = (&str, &str)> {
        let pairs = self.0.lines().filter_map(|line| line.split_once(" = "));
        pairs.map(|(key, value)| (key.trim(), value.split_whitespace().next().unwrap_or("")))
    }

    /// Empty if it has none.
    pub fn value(&self, key: &str) -> &str {
        self.settings().find(|setting| setting.0 == key).map_or("", |setting| setting.1)
    }
}

/// By the controller's clock, on which all of its times are.
pub fn now() -> Result<Nanos> {
    let report = ask("sdiag", &[])?;
    let line = report.lines().find(|line| line.starts_with("sdiag output at"));
    let seconds = line.and_then(|line| line.trim_end().strip_suffix(')')?.rsplit_once('(')?.1.parse::<u64>().ok());
    seconds
        .and_then(|seconds| seconds.checked_mul(SECOND))
        .ok_or_else(|| Error::Failed("sdiag does not tell the time".to_owned()))
}

/// As a host list.
pub fn nodes_out_of_service() -> Result<String> {
    ask("sinfo", &["--all", "--noheader", "--states=down,drain,fail,maint", "--format=%N"])
}

/// The jobs since a time, or only those that have ended since. `None` if none has ended.
pub fn history(since: Nanos, only_ended: bool) -> Result<Option<Trace>> {
    let since = jiff::Timestamp::from_second((since / SECOND) as i64)
        .at("the controller's time")?
        .strftime("--starttime=%Y-%m-%dT%H:%M:%S");
    let filters = [&since.to_string(), FAR_END, "--state=BF,CA,CD,DL,F,NF,OOM,PR,TO"];
    let records = Records::of_sacct(&filters[..2 + usize::from(only_ended)])?;
    if !records.has_an_ended_job() {
        return Ok(None);
    }
    let options = ReadOptions { keeps_slurm_details: !only_ended, ..ReadOptions::default() };
    read_from("sacct", records.text().as_bytes(), &options).map(Some)
}

/// The listings of the accounts and of the QOS, each with its file's name.
pub fn listings(cluster: &str) -> [(&'static str, Result<Records>); 2] {
    let associations = ["assoc", &format!("Clusters={cluster}"), &format!("Format={ASSOCIATION_FIELDS}")];
    [(ACCOUNTS_FILE, Records::of_sacctmgr(&associations)), (QOS_FILE, Records::of_sacctmgr(&["qos"]))]
}

/// A listing that cannot be had is left out.
pub fn config() -> Result<Config> {
    let controller = ControllerConfig::read()?;
    let [accounts, qos] = listings(controller.value("ClusterName"))
        .map(|(name, records)| records.ok().map(|records| Text { path: name.into(), text: records.text() }));
    Ok(Config { conf: Conf::parse(CONF_FILE.as_ref(), &conf(&controller)?)?, accounts, qos, ..Config::default() })
}

/// The settings that affect waits, with every node in service. The controller knows more than `slurm.conf` does: the
/// included files, the defaults of its version, and nodes and partitions that were added since.
pub fn conf(config: &ControllerConfig) -> Result<String> {
    let [nodes, partitions] = ["nodes", "partitions"].map(|kind| ask("scontrol", &["-a", "-o", "show", kind]));
    Ok(conf_from(config, &nodes?, &partitions?))
}

fn conf_from(config: &ControllerConfig, nodes: &str, partitions: &str) -> String {
    let mut conf = String::new();
    for (key, value) in config.settings() {
        if !is_unset(value) && (affects_waits(&GLOBAL, key) || key == "ClusterName") {
            _ = writeln!(conf, "{key}={value}");
        }
    }
    for line in nodes.lines().filter(|line| line.starts_with("NodeName=")) {
        let mut seen = Vec::new();
        for (key, value) in fields(line) {
            let key = match key {
                "CPUTot" => "CPUs",
                "AvailableFeatures" => "Features",
                "State" if !value.contains("FUTURE") => continue,
                key => key,
            };
            if (key == "NodeName" || affects_waits(&NODE, key)) && !seen.contains(&key) && !is_unset(value) {
                let value = if key == "State" { "FUTURE" } else { value };
                _ = write!(conf, "{}{key}={value}", if seen.is_empty() { "" } else { " " });
            }
            seen.push(key);
        }
        conf.push('\n');
    }
    for line in partitions.lines().filter(|line| line.starts_with("PartitionName=")) {
        let is_kept = |key: &str| key == "PartitionName" || key != "State" && affects_waits(&PARTITION, key);
        let kept = fields(line).filter(|(key, value)| is_kept(key) && (!is_unset(value) || *key == "PartitionName"));
        _ = writeln!(conf, "{}", Vec::from_iter(kept.map(|(key, value)| format!("{key}={value}"))).join(" "));
    }
    conf
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_node_that_is_down_today_is_kept_and_its_reason_is_not() {
        let config = "KillWait     = 30 sec\nSlurmctldHost[0] = head\nAuthInfo = secret\nPriorityFlags   = \n";
        let nodes = "NodeName=a CPUTot=8 Gres=(null) OS=Linux 6.1 State=DOWN+DRAIN Weight=2 Reason=bob set Weight=9\n\
                     NodeName=b CPUTot=4 AvailableFeatures=ib State=FUTURE\n";
        let partitions = "PartitionName=p AllowGroups=staff Nodes=a,b QoS=N/A State=DRAIN TotalCPUs=12\n";
        let expected = "KillWait=30\nNodeName=a CPUs=8 Weight=2\nNodeName=b CPUs=4 Features=ib State=FUTURE\n\
                        PartitionName=p Nodes=a,b\n";
        assert_eq!(conf_from(&ControllerConfig(config.to_owned()), nodes, partitions), expected);
    }
}
