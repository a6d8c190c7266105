//! The jobs that the controller has now.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use turnaround_core::admission::slurm::Request;
use turnaround_core::admission::slurm::resources::{GPUS, MEMORY, NODES};
use turnaround_core::admission::slurm::site::Memory;
use turnaround_core::error::{Context, Result, fail};
use turnaround_core::job::Declared;
use turnaround_core::time::{NEVER, Nanos};

use super::client::ask;
use crate::site::values::{TresList, count, is_unset, time};
use crate::trace::text::dates::Dates;

const FIELDS: [&str; 25] = [
    "JobArrayID",
    "JobID",
    "State",
    "Reason",
    "UserName",
    "Account",
    "QOS",
    "Partition",
    "Name",
    "NumCPUs",
    "NumNodes",
    "NumTasks",
    "tres-alloc",
    "TimeLimit",
    "MinTime",
    "SubmitTime",
    "EligibleTime",
    "StartTime",
    "NodeList",
    "Feature",
    "PriorityLong",
    "HetJobID",
    "Deadline",
    "OverSubscribe",
    "Reservation",
];

#[derive(Debug, Clone, Default)]
pub struct QueuedJob {
    /// As in `17`, `13_2` or, for the waiting tasks of an array, `13_[2-5]`. It holds no other kind of character.
    pub id: String,
    /// The number of its record, by which `sprio` names it.
    pub record: u64,
    pub name: String,
    pub reason: String,
    /// With the fewest nodes that will do.
    pub request: Request,
    /// Whether it has several tasks and may be spread; `None` if that does not show.
    pub is_flexible: Option<bool>,
    pub soft_limit: Option<Nanos>,
    pub submitted: Nanos,
    /// `None` while it is held, or waits for another job.
    pub eligible: Option<Nanos>,
    /// Of a job that runs.
    pub start: Option<Nanos>,
    pub nodes: String,
    pub priority: u32,
    /// It is heterogeneous, has a deadline or is in a reservation. Slurm may cut such a job to its `TimeMin`.
    pub has_special_timing: bool,
}

impl QueuedJob {
    /// What its ID starts with, which the tasks of an array share.
    pub fn number(&self) -> u64 {
        self.id.split(['_', '+']).next().and_then(|digits| digits.parse().ok()).unwrap_or(self.record)
    }

    /// As opposed to waiting for a limit, another job or an administrator.
    pub fn waits_for_nodes(&self) -> bool {
        ["Resources", "Priority", "None"].contains(&self.reason.as_str()) || self.reason.starts_with("Nodes required")
    }

    pub fn limit(&self) -> Nanos {
        self.request.limit.unwrap_or(NEVER)
    }

    /// As `sacct` will have it.
    pub fn declared(&self) -> Declared {
        crate::trace::slurm_details::declared(&self.request, &self.name)
    }
}

/// The waiting and running jobs. With `by_task`, each task of an array is one.
pub fn read(by_task: bool) -> Result<Vec<QueuedJob>> {
    // No job's name can hold a separator that nobody could know, and so none can pass for the row of another job.
    let separator = format!("|{:x}|", RandomState::new().hash_one(0));
    let format = format!("--Format={}", FIELDS.map(|field| format!("{field}:{separator}")).join(","));
    let arguments = ["--all", "--noheader", "--states=PENDING,RUNNING,CONFIGURING", &format, "--array"];
    parse(&ask("squeue", &arguments[..arguments.len() - usize::from(!by_task)])?, &separator)
}

fn parse(listing: &str, separator: &str) -> Result<Vec<QueuedJob>> {
    let (cells, dates) = (Vec::from_iter(listing.split(separator).map(str::trim)), Dates::new(b"", None));
    let (rows, [""]) = cells.as_chunks() else { fail!("squeue's answer is not in the form that was asked for") };
    let job = |row: &[&str; FIELDS.len()]| -> Result<QueuedJob, String> {
        let [
            id,
            record,
            state,
            reason,
            user,
            account,
            qos,
            partition,
            name,
            cpus,
            nodes,
            tasks,
            tres,
            limit,
            soft,
            rest @ ..,
        ] = *row;
        let [submitted, eligible, start, node_list, features, priority, leader, deadline, sharing, reservation] = rest;
        let instant = |cell: &str| dates.instant(cell.as_bytes()).ok();
        let text = |cell: &str| if is_unset(cell) { String::new() } else { cell.to_owned() };
        // An array's limit on running tasks is no part of its ID.
        let id = id.split_once('%').map_or(id.to_owned(), |(tasks, _)| format!("{tasks}]"));
        if id.is_empty() || !id.bytes().all(|byte| byte.is_ascii_digit() || b"_[],-:+".contains(&byte)) {
            return Err("that is no job's ID".to_owned());
        }
        let held = TresList::parse(tres)?.limits().map(|amount| Some(amount).filter(|&amount| amount != u64::MAX));
        let (cpus, nodes) = (count(cpus)?.max(1), count(nodes.split('-').next().unwrap_or(nodes))?.max(1));
        let gpus = held[GPUS].unwrap_or(0) as u32;
        let is_flexible = match (held[NODES], count(tasks).unwrap_or(1)) {
            (Some(least), _) if least < nodes.into() || !cpus.is_multiple_of(nodes) => Some(gpus == 0),
            (_, tasks) if tasks <= 1 || nodes > 1 || gpus > 0 => Some(false),
            _ => None,
        };
        let request = Request {
            user: user.to_owned(),
            account: text(account),
            qos: text(qos),
            partition: partition.to_owned(),
            cpus,
            gpus,
            nodes: Some(nodes),
            memory: held[MEMORY].filter(|&all| all >= cpus.into()).map(|all| Memory::PerCpu(all / u64::from(cpus))),
            constraint: text(features),
            exclusive: sharing == "NO",
            limit: time(limit).ok(),
            bonus: 0,
        };
        Ok(QueuedJob {
            id,
            record: count(record)?.into(),
            name: name.to_owned(),
            reason: reason.to_owned(),
            request,
            is_flexible,
            soft_limit: time(soft).ok().filter(|&soft| soft > 0),
            submitted: instant(submitted).unwrap_or(0),
            eligible: instant(eligible),
            start: instant(start).filter(|_| state != "PENDING"),
            nodes: text(node_list),
            priority: count(priority)?,
            has_special_timing: !is_unset(leader) && leader != "0"
                || instant(deadline).is_some()
                || !is_unset(reservation),
        })
    };
    rows.iter().map(|row| job(row).at(format_args!("squeue's row of job `{}`", row[0].escape_debug()))).collect()
}

/// By record. `sprio` leaves out the jobs that are held, or whose priority an administrator has set.
pub fn site_factors() -> Result<HashMap<u64, i64>> {
    let pair = |line: &str| {
        let (record, factor) = line.trim().split_once(' ')?;
        record.parse().ok().zip(factor.trim().parse().ok())
    };
    Ok(ask("sprio", &["--noheader", "--format=%i %S"])?.lines().filter_map(pair).collect())
}
