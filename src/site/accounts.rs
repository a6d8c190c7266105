//! The associations and the QOS, as `sacctmgr` lists them.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use turnaround_core::admission::slurm::accounts::{Accounts, Caps, Member, Qos, ROOT};
use turnaround_core::admission::slurm::resources::{CPUS, MEMORY, NODES};
use turnaround_core::error::{Result, fail};
use turnaround_core::options::not_negative;

use super::keys::{NotModelled, is_among};
use super::listing::{self, Row};
use super::syntax::Setting;
use super::values::{TresList, count, is_unlimited, memory, time};

pub const ASSOCIATION_FIELDS: &str = "Cluster,Account,User,Partition,ParentName,Share,Priority,DefaultQOS,GrpJobs,GrpTRES,\
    MaxJobs,MaxTRES,MaxWall,GrpWall,GrpTRESMins,GrpTRESRunMins,GrpJobsAccrue,MaxJobsAccrue,MaxTRESPerNode,MaxTRESMins";

/// What is listed of a database, and what of it the emulator does not follow.
#[derive(Debug, Clone, Default)]
pub struct Database {
    pub accounts: Accounts,
    pub not_modelled: NotModelled,
    pub doubts: Vec<String>,
}

impl Database {
    /// A database may serve several clusters, of which `cluster` is taken.
    pub fn add_associations(&mut self, path: &Path, text: &str, cluster: Option<&str>) -> Result<()> {
        let command = format!("sacctmgr -P show assoc format={ASSOCIATION_FIELDS}");
        let mut listing = listing::read(path, text, &[&["account"], &["user"]], &command)?;
        let clusters = BTreeSet::from_iter(listing.rows.iter().map(|row| row.text(&["cluster"]).to_lowercase()));
        if clusters.len() > 1 {
            let Some(own) = cluster.map(str::to_lowercase).filter(|own| clusters.contains(own)) else {
                let all = Vec::from_iter(clusters).join(", ");
                fail!(
                    "{}: it lists several clusters ({all}), and ClusterName in slurm.conf is none of them",
                    path.display()
                )
            };
            listing.rows.retain(|row| row.text(&["cluster"]).to_lowercase() == own);
        }
        const PARENT: [&str; 3] = ["parentname", "parname", "parent"];
        let of_accounts = listing.rows.iter().filter(|row| row.cell(&["user"]).is_none());
        let parents =
            HashMap::from_iter(of_accounts.map(|row| (row.text(&["account"]).to_lowercase(), row.text(&PARENT))));
        if parents.len() > 2 && !listing.columns.iter().any(|column| PARENT.contains(&column.as_str())) {
            let path = path.display();
            self.doubts.push(format!("{path} has no ParentName, so every account is taken to be directly under root"));
        }
        for row in &listing.rows {
            let member = Member::new(row.text(&["account"]), row.text(&["user"]), row.text(&["partition"]));
            let account = self.add_account(row, &member.account, &parents)?;
            let index = if member.user.is_empty() { account } else { self.accounts.add(member, account) };
            let association = &mut self.accounts.associations[index];
            for (name, cell) in &row.cells {
                match name.as_str() {
                    "share" | "shares" | "fairshare" if cell.value.eq_ignore_ascii_case("parent") => {
                        association.shares = None
                    }
                    // Slurm stores `parent` as this number.
                    "share" | "shares" | "fairshare" => {
                        association.shares = Some(cell.parse(count)?).filter(|&shares| shares != i32::MAX as u32)
                    }
                    "priority" => association.priority = Some(cell.parse(count)?),
                    "defqos" | "defaultqos" => association.default_qos = Some(cell.value.clone()),
                    _ => limit(name, cell, &mut association.caps, &mut self.not_modelled)?,
                }
            }
        }
        Ok(())
    }

    /// With the accounts above it, wherever their rows stand.
    fn add_account(&mut self, row: &Row, name: &str, parents: &HashMap<String, &str>) -> Result<usize> {
        if name.is_empty() {
            return Err(row.error("the row has no account"));
        }
        let mut chain = vec![name.to_owned()];
        while let Some(parent) = parents.get(&chain[chain.len() - 1]).filter(|parent| !parent.is_empty()) {
            if chain[chain.len() - 1] == ROOT {
                break;
            }
            if chain.contains(&parent.to_lowercase()) {
                return Err(row.error(format_args!("the account {parent} is above itself")));
            }
            chain.push(parent.to_lowercase());
        }
        Ok(chain.iter().rev().fold(0, |parent, account| self.accounts.add(Member::new(account, "", ""), parent)))
    }

    pub fn add_qos(&mut self, path: &Path, text: &str) -> Result<()> {
        for row in listing::read(path, text, &[&["name", "qos"]], "sacctmgr -P show qos")?.rows {
            let name = row.cell(&["name", "qos"]).ok_or_else(|| row.error("the row has no name"))?;
            let mut qos = Qos::new(&name.value);
            for (name, cell) in &row.cells {
                match name.as_str() {
                    "priority" => qos.priority = cell.parse(count)?,
                    "usagefactor" => qos.usage_factor = cell.parse(not_negative)?.min(1e9),
                    "flags" => cell.items().for_each(|flag| qos_flag(&flag, &mut qos, &mut self.not_modelled)),
                    "preempt" => self.not_modelled.add("preemption", "a QOS's Preempt"),
                    _ => limit(name, cell, &mut qos.caps, &mut self.not_modelled)?,
                }
            }
            let index = self.accounts.qos_named(&qos.name);
            self.accounts.qos[index] = qos;
        }
        Ok(())
    }
}

fn qos_flag(flag: &Setting, qos: &mut Qos, not_modelled: &mut NotModelled) {
    match flag.name().as_str() {
        "overpartqos" => qos.overrides_partition_qos = true,
        "partitiontimelimit" => qos.overrides_time = true,
        "partitionmaxnodes" => qos.overrides_max_nodes = true,
        "partitionminnodes" => qos.overrides_min_nodes = true,
        "noreserve" => qos.never_reserves = true,
        "denyonlimit" | "nodecay" | "usagefactorsafe" => {}
        _ => not_modelled.add("a flag of a QOS", flag),
    }
}

/// Takes the cell if it is a limit. Limits on submitting have had their effect on the log already.
fn limit(name: &str, cell: &Setting, caps: &mut Caps, not_modelled: &mut NotModelled) -> Result<()> {
    const NOT_MODELLED: &str = "grpwall grptresmins grptresrunmins grpcpumins grpcpurunmins grpjobsaccrue maxjobsaccrue* \
        maxtresrunmins* usagethres* limitfactor minpriothres*";
    if is_unlimited(&cell.value) {
        return Ok(());
    }
    if is_among(NOT_MODELLED, name) {
        not_modelled.add("a limit on time, usage or ageing", &cell.key);
        return Ok(());
    }
    if is_among("maxwall maxwalldurationperjob", name) {
        return cell.parse(time).map(|wall| caps.wall = wall);
    }
    let Some(rest) = name.strip_prefix("grp").or(name.strip_prefix("max")) else { return Ok(()) };
    let kinds = [("tres", None), ("jobs", None), ("cpus", Some(CPUS)), ("nodes", Some(NODES)), ("mem", Some(MEMORY))];
    let Some((word, kind)) = kinds.into_iter().find(|(word, _)| rest.starts_with(word)) else { return Ok(()) };
    let cap = match &rest[word.len()..] {
        "" if name.starts_with("grp") => &mut caps.group,
        "" if word == "jobs" => &mut caps.user,
        "" | "perjob" => &mut caps.job,
        "pu" | "peruser" => &mut caps.user,
        "pa" | "peraccount" => &mut caps.account,
        _ => return Ok(()),
    };
    match kind {
        Some(MEMORY) => cap.tres[MEMORY] = cell.parse(memory)?,
        Some(kind) => cap.tres[kind] = cell.parse(count)?.into(),
        None if word == "jobs" => cap.jobs = cell.parse(count)?.into(),
        None => {
            let list = cell.parse(TresList::parse)?;
            list.others.iter().for_each(|other| not_modelled.add(&format!("a limit on {other}"), &cell.key));
            cap.tres = list.limits();
        }
    }
    Ok(())
}
