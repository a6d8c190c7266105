//! What Slurm's rows say about their jobs' requests.

use rustc_hash::FxHashMap;
use turnaround_core::admission::slurm::Request;
use turnaround_core::admission::slurm::site::Memory;
use turnaround_core::error::Result;
use turnaround_core::time::NEVER;

use super::fields::Field::*;
use super::job::Job;
use super::submit_line::SubmitLine;
use crate::trace::slurm_details::{Asked, Detail, SlurmDetails};

pub struct Details {
    pub found: SlurmDetails,
    numbers: FxHashMap<Asked, u32>,
}

impl Details {
    pub fn new(names: &[impl AsRef<str>]) -> Self {
        let fields = names.iter().map(|name| name.as_ref().to_owned()).collect();
        Self { found: SlurmDetails { fields, ..SlurmDetails::default() }, numbers: FxHashMap::default() }
    }

    pub fn of(&mut self, job: &Job) -> Result<Detail> {
        let is_heterogeneous = job.id().split_once('+').is_some_and(|(_, offset)| !offset.is_empty());
        let uses = [
            (!job.first(&[Reservation]).is_empty(), "reservations"),
            (job.first(&[AllocTres, ReqTres]).contains("license/") || !job.first(&[Licenses]).is_empty(), "licences"),
            (job.is_in(&["PREEMPTED"]), "preemption"),
            (is_heterogeneous, "heterogeneous jobs"),
        ];
        self.found.unmodelled.extend(uses.into_iter().filter_map(|(is_used, what)| is_used.then_some(what)));
        let asked = *self.numbers.entry(asked(job)?).or_insert_with_key(|asked| {
            self.found.asked.push(asked.clone());
            self.found.asked.len() as u32 - 1
        });
        let submitted = job.instant(Submit)?.or(job.arrival()?).unwrap_or(0);
        let ended = job.instant(End)?.filter(|_| !job.is_in(&["RUNNING", "PENDING", "SUSPENDED"]));
        self.found.end = self.found.end.max(ended.unwrap_or(submitted));
        let number =
            job.id().split(|letter: char| !letter.is_ascii_digit()).next().and_then(|digits| digits.parse().ok());
        Ok(Detail { asked, submitted, number: number.unwrap_or(0), nodes: job.first(&[NodeList]).into() })
    }
}

fn asked(job: &Job) -> Result<Asked> {
    let (declared, line) = (job.declared()?, SubmitLine::parse(job.first(&[SubmitLine])));
    let (cpus, nodes) = (declared.width.unwrap_or(1), job.nodes());
    let least_nodes = job.cell(ReqNodes).or(job.resource_in(ReqTres, "node")).and_then(|cell| cell.parse::<u32>().ok());
    let is_flexible = match (nodes, least_nodes) {
        _ if declared.gpus > 0 => Some(nodes.is_none()),
        (None, _) => Some(true),
        (Some(had), Some(least)) if had > least => Some(true),
        (Some(had), _) if !cpus.is_multiple_of(had) && least_nodes.is_none() => Some(true),
        (Some(2..), Some(_)) => Some(false),
        _ => line.is_flexible(),
    };
    // Slurm gives the sum, unless a letter says of what.
    let memory = declared.storage.map(|kib| (kib / 1024.0).round() as u64).filter(|&all| all > 0).map(|all| {
        let is_per_node = job.first(&[ReqMem]).ends_with('n') || !all.is_multiple_of(cpus.into());
        match nodes.filter(|_| is_per_node && !job.first(&[ReqMem]).ends_with('c')) {
            Some(nodes) => Memory::PerNode(all / u64::from(nodes)),
            None => Memory::PerCpu(all / u64::from(cpus.max(1))),
        }
    });
    let typed_gpu = job.first(&[ReqTres]).split(',').find_map(|item| item.strip_prefix("gres/gpu:")?.split('=').next());
    let constraint = match (job.first(&[Constraints]), typed_gpu) {
        (features, None) => features.to_owned(),
        ("", Some(kind)) => format!("gpu:{kind}"),
        (features, Some(kind)) => format!("({features})&gpu:{kind}"),
    };
    let whole = |field| job.first(&[field]).parse::<i32>().ok().map(i64::from);
    let request = Request {
        user: declared.user,
        account: job.first(&[Account]).to_owned(),
        qos: job.first(&[Qos]).to_owned(),
        partition: declared.input_type,
        cpus,
        gpus: declared.gpus,
        nodes,
        memory,
        constraint,
        exclusive: line.exclusive,
        limit: declared
            .requested
            .or(job.first(&[Timelimit, TimelimitRaw]).eq_ignore_ascii_case("unlimited").then_some(NEVER)),
        bonus: whole(SiteFactor).unwrap_or(0).saturating_sub(whole(Nice).or(line.nice).unwrap_or(0)),
    };
    Ok(Asked { request, name: declared.program, is_flexible })
}
