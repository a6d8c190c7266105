//! Numbers in place of the names of people, projects and jobs. Partitions and QOS are often named after their owners.

use std::collections::HashMap;

use turnaround_core::admission::slurm::accounts::ROOT;

use super::records::Records;

/// The columns that hold names, each with the kind of name.
const NAMED: [(&str, &str); 13] = [
    ("Partition", "partition"),
    ("QOS", "qos"),
    ("DefQOS", "qos"),
    ("DefaultQOS", "qos"),
    ("Name", "qos"),
    ("Preempt", "qos"),
    ("User", "user"),
    ("Account", "account"),
    ("ParentName", "account"),
    ("ParName", "account"),
    ("JobName", "job"),
    ("Reservation", "reservation"),
    ("Cluster", "cluster"),
];

/// One name has one number in all files. Numbers follow the order of first use, and so say nothing of the names.
#[derive(Default)]
pub struct Pseudonyms(HashMap<&'static str, HashMap<String, usize>>);

impl Pseudonyms {
    fn of(&mut self, kind: &'static str, name: &str) -> String {
        let numbers = self.0.entry(kind).or_default();
        // Slurm's database has its names in lower case.
        let (name, next) = (if kind == "job" { name.to_owned() } else { name.to_lowercase() }, numbers.len() + 1);
        if kind != "job" && [ROOT, "normal"].contains(&name.as_str()) {
            name
        } else {
            format!("{kind}{}", numbers.entry(name).or_insert(next))
        }
    }

    pub fn replace_in(&mut self, records: &mut Records) {
        for (column, kind) in NAMED {
            let is_separator = |letter: char| letter == ',' && kind != "job";
            records.edit(column, |names| {
                Vec::from_iter(names.split(is_separator).map(|name| self.of(kind, name))).join(",")
            });
        }
    }

    pub fn replace_in_conf(&mut self, conf: &str) -> String {
        let mut word = |word: &str| match word.split_once('=') {
            Some((key @ "ClusterName", name)) => format!("{key}={}", self.of("cluster", name)),
            Some((key @ "PartitionName", name)) => format!("{key}={}", self.of("partition", name)),
            Some((key @ "QoS", name)) => format!("{key}={}", self.of("qos", name)),
            _ => word.to_owned(),
        };
        conf.lines().map(|line| Vec::from_iter(line.split(' ').map(&mut word)).join(" ") + "\n").collect()
    }
}
