//! All that `batch` needs of a cluster, in one folder.

use std::path::Path;

use turnaround_core::error::{Context, Result, fail};

use super::anonymous::Pseudonyms;
use super::cluster::{self, Records};
use crate::files::write_text;
use crate::site::config::{ACCOUNTS_FILE, CONF_FILE, JOBS_FILE, OUTAGES_FILE, QOS_FILE};
use crate::site::{ASSOCIATION_FIELDS, EVENT_FIELDS};

pub struct Exported {
    pub jobs: usize,
    pub warnings: Vec<String>,
}

/// `since` is a time as `sacct` takes it. Nothing is written until all has been fetched.
pub fn export(folder: &Path, since: &str, anonymise: bool) -> Result<Exported> {
    let names = [JOBS_FILE, CONF_FILE, ACCOUNTS_FILE, QOS_FILE, OUTAGES_FILE];
    if let Some(name) = names.iter().find(|name| folder.join(name).exists()) {
        fail!("{} would be overwritten; choose a new folder", folder.join(name).display());
    }
    let (mut conf, mut warnings) = (cluster::conf()?, Vec::new());
    // The controller's clock may be ahead of this machine's.
    let (start, end) = (format!("--starttime={since}"), "--endtime=now+3650days");
    let mut tables = vec![(JOBS_FILE, Records::of_sacct(&[&start, end])?)];
    let jobs = tables[0].1.len();
    if jobs == 0 {
        fail!("sacct has no job since {since}; give an earlier time with --since");
    }
    let value = |key: &str| conf.lines().find_map(|line| line.strip_prefix(key)).unwrap_or("").to_lowercase();
    let of_cluster = format!("Clusters={}", value("ClusterName="));
    let [associations, events] = [ASSOCIATION_FIELDS, EVENT_FIELDS].map(|fields| format!("Format={fields}"));
    for (name, arguments) in [
        (ACCOUNTS_FILE, &["assoc", &of_cluster, &associations][..]),
        (QOS_FILE, &["qos"]),
        (OUTAGES_FILE, &["event", &of_cluster, "Event=Node", &format!("Start={since}"), "End=now+3650days", &events]),
    ] {
        match Records::of_sacctmgr(arguments) {
            Ok(records) => tables.extend((records.len() > 0).then_some((name, records))),
            Err(cause) => warnings.push(format!("there is no {name}, because {cause}")),
        }
    }
    if ["jobs", "users", "usage", "accounts"].iter().any(|hidden| value("PrivateData=").contains(hidden)) {
        warnings.push("PrivateData hides the jobs or accounts of others from all but Slurm's operators".to_owned());
    }
    if anonymise {
        let mut pseudonyms = Pseudonyms::default();
        tables.iter_mut().for_each(|(_, records)| pseudonyms.replace_in(records));
        conf = pseudonyms.replace_in_conf(&conf);
    }
    std::fs::create_dir_all(folder).at(folder.display())?;
    write_text(&folder.join(CONF_FILE), &conf)?;
    // The jobs come last, since a folder counts as an export when it has them.
    tables.iter().rev().try_for_each(|(name, records)| write_text(&folder.join(name), &records.text()))?;
    Ok(Exported { jobs, warnings })
}
