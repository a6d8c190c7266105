//! All that `batch` needs of a cluster, in one folder.

use std::path::Path;

use turnaround_core::error::{Context, Result, fail};

use super::anonymous::Pseudonyms;
use super::cluster::{self, ControllerConfig, FAR_END};
use super::records::Records;
use crate::files::write_text;
use crate::site::EVENT_FIELDS;
use crate::site::config::{ACCOUNTS_FILE, CONF_FILE, JOBS_FILE, OUTAGES_FILE, QOS_FILE};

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
    let controller = ControllerConfig::read()?;
    let (mut conf, name, mut warnings) = (cluster::conf(&controller)?, controller.value("ClusterName"), Vec::new());
    let mut tables = vec![(JOBS_FILE, Records::of_sacct(&[&format!("--starttime={since}"), FAR_END])?)];
    let jobs = tables[0].1.len();
    if jobs == 0 {
        fail!("sacct has no job since {since}; give an earlier time with --since");
    }
    let filters = [format!("Clusters={name}"), format!("Start={since}"), format!("Format={EVENT_FIELDS}")];
    let events =
        Records::of_sacctmgr(&["event", "Event=Node", "End=now+3650days", &filters[0], &filters[1], &filters[2]]);
    for (name, listing) in cluster::listings(name).into_iter().chain([(OUTAGES_FILE, events)]) {
        match listing {
            Ok(records) => tables.extend((records.len() > 0).then_some((name, records))),
            Err(cause) => warnings.push(format!("there is no {name}, because {cause}")),
        }
    }
    if ["jobs", "users", "usage", "accounts"].iter().any(|hidden| controller.value("PrivateData").contains(hidden)) {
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
