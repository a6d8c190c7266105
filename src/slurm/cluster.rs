//! The files that describe a cluster, as its running daemons have them.

use std::fmt::Write;

use turnaround_core::error::Result;

use super::client::ask;
use crate::site::keys::{GLOBAL, Keys, NODE, PARTITION};
use crate::site::values::is_unset;

/// Fields are set apart by this, which no name holds.
const SEPARATOR: char = '\x1f';
/// Those that this version of Slurm lacks are left out. The last is never blank, and holds no newline. Those that
/// may hold `|` stand between figures, which show where they end.
const JOB_FIELDS: &str = "JobID,JobName,User,Account,QOS,Partition,Submit,Eligible,Start,End,Elapsed,Suspended,Constraints,\
    Timelimit,Licenses,ReqCPUS,AllocCPUS,ReqNodes,NNodes,ReqMem,ReqTRES,AllocTRES,Reservation,NodeList,SubmitLine,State";

/// The `Key=value` words of one of `scontrol -o show`'s lines. Free text follows the keys that matter, so the first of
/// a name counts.
pub fn fields(line: &str) -> impl Iterator<Item = (&str, &str)> {
    line.split_whitespace().filter_map(|word| word.split_once('='))
}

fn affects_waits(keys: &Keys, key: &str) -> bool {
    let name = key.to_lowercase();
    keys.is_followed(&name) || keys.topic(&name).is_some()
}

/// The settings that affect waits, with every node in service. The controller knows more than `slurm.conf` does: the
/// included files, the defaults of its version, and nodes and partitions that were added since.
pub fn conf() -> Result<String> {
    let listings = [&["show", "config"][..], &["-a", "-o", "show", "nodes"], &["-a", "-o", "show", "partitions"]];
    let [config, nodes, partitions] = listings.map(|arguments| ask("scontrol", arguments));
    Ok(conf_from(&config?, &nodes?, &partitions?))
}

fn conf_from(config: &str, nodes: &str, partitions: &str) -> String {
    let mut conf = String::new();
    let settings = config.lines().filter_map(|line| line.split_once(" = "));
    for (key, value) in settings.map(|(key, value)| (key.trim(), value.split_whitespace().next().unwrap_or(""))) {
        if !is_unset(value) && (affects_waits(&GLOBAL, key) || ["ClusterName", "PrivateData"].contains(&key)) {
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

/// Rows of cells under a header. None holds a newline.
pub struct Records(pub Vec<Vec<String>>);

impl Records {
    fn parse(text: &str, separator: char) -> Self {
        let (mut rows, mut record) = (Vec::<Vec<String>>::new(), String::new());
        for line in text.lines() {
            record.push_str(line);
            if record.split(separator).count() >= rows.first().map_or(0, Vec::len) {
                rows.push(record.split(separator).map(str::to_owned).collect());
                record.clear();
            } else {
                record.push(' ');
            }
        }
        Self(rows)
    }

    pub fn of_sacctmgr(arguments: &[&str]) -> Result<Self> {
        Ok(Self::parse(&ask("sacctmgr", &[&["-P", "show"], arguments].concat())?, '|'))
    }

    /// Every run of the jobs that `filters` choose. Of a job's command line, only the flags that shape it are kept.
    pub fn of_sacct(filters: &[&str]) -> Result<Self> {
        let known = ask("sacct", &["--helpformat"])?.to_lowercase();
        let fields =
            JOB_FIELDS.split(',').filter(|field| known.split_whitespace().any(|name| field.eq_ignore_ascii_case(name)));
        let [format, separator] =
            [format!("--format={}", Vec::from_iter(fields).join(",")), format!("--delimiter={SEPARATOR}")];
        let text = ask("sacct", &[&["-a", "-X", "-D", "-P", &format, &separator], filters].concat())?;
        let mut records = Self::parse(&text, SEPARATOR);
        // The names that follow it could be a part of it.
        records.edit("JobName", |name| name.replace('|', "/"));
        records.edit("SubmitLine", |line| crate::trace::SubmitLine::parse(line).to_string());
        Ok(records)
    }

    fn column(&self, name: &str) -> Option<usize> {
        self.0.first()?.iter().position(|heading| heading.replace(' ', "").eq_ignore_ascii_case(name))
    }

    /// Replaces each filled cell of a column, if there is one of that name.
    pub fn edit(&mut self, name: &str, mut edit: impl FnMut(&str) -> String) {
        let Some(column) = self.column(name) else { return };
        let cells = self.0.iter_mut().skip(1).filter_map(|row| row.get_mut(column));
        cells.filter(|cell| !cell.is_empty()).for_each(|cell| *cell = edit(cell));
    }

    pub fn len(&self) -> usize {
        self.0.len().saturating_sub(1)
    }

    pub fn text(&self) -> String {
        self.0.iter().map(|row| row.join("|") + "\n").collect()
    }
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
        assert_eq!(conf_from(config, nodes, partitions), expected);
    }
}
