//! What the jobs of a trace ask Slurm for.

use rustc_hash::FxHashMap;
use turnaround_core::admission::slurm::Request;
use turnaround_core::admission::slurm::site::{Memory, Site};
use turnaround_core::job::Declared;
use turnaround_core::time::{MINUTE, NEVER};

use crate::trace::Trace;
use crate::trace::slurm_details::{Asked, SlurmDetails};

/// A group of jobs lets Slurm choose its nodes if this share of them was seen to.
const FLEXIBLE_SHARE: f64 = 0.05;
/// It takes this many to show that a group does not.
const LEAST_EVIDENCE: usize = 10;

/// By [`SlurmDetails::asked`], or for another log by what its jobs declare.
pub fn of_trace(trace: &Trace, site: &Site) -> Vec<Request> {
    let mut requests = match &trace.slurm {
        Some(details) => of_slurm(details),
        None => trace.declared.iter().map(of_declared).collect(),
    };
    // A log from elsewhere has queues of its own, which say nothing here.
    let is_known = |name: &str| site.partitions.iter().any(|partition| partition.name.eq_ignore_ascii_case(name));
    if trace.slurm.is_none() || !requests.iter().any(|request| request.partition.split(',').any(is_known)) {
        requests
            .iter_mut()
            .filter(|request| !is_known(&request.partition))
            .for_each(|request| request.partition.clear());
    }
    requests
}

fn of_declared(declared: &Declared) -> Request {
    let cpus = declared.width.unwrap_or(1).max(1);
    let in_minutes = declared.requested_time().map(|time| time.checked_next_multiple_of(MINUTE).unwrap_or(NEVER));
    Request {
        user: declared.user.clone(),
        partition: declared.input_type.clone(),
        cpus,
        gpus: declared.gpus,
        memory: declared
            .storage
            .map(|kib| Memory::PerCpu((kib / 1024.0 / f64::from(cpus)).ceil().clamp(1.0, 1e12) as u64)),
        limit: in_minutes.or(declared.unlimited.then_some(NEVER)),
        ..Request::default()
    }
}

/// A log has the number of nodes that a job got, and seldom whether it asked for that number. Where its row does not
/// show, it is taken to do as the user's jobs of that name do, or else the user's, or else all.
fn of_slurm(details: &SlurmDetails) -> Vec<Request> {
    fn groups(asked: &Asked) -> [[Option<&str>; 3]; 3] {
        let [user, partition, name] =
            [&asked.request.user, &asked.request.partition, &asked.name].map(|text| Some(&**text));
        [[user, partition, name], [user, partition, None], [None; 3]]
    }
    let mut jobs = vec![0; details.asked.len()];
    details.rows.iter().for_each(|row| jobs[row.asked as usize] += 1);
    let mut seen = FxHashMap::<_, [usize; 2]>::default();
    for (asked, jobs) in details.asked.iter().zip(jobs).filter(|(asked, _)| asked.request.cpus > 1) {
        for group in groups(asked) {
            let [all, flexible] = seen.entry(group).or_default();
            (*all, *flexible) = (*all + jobs, *flexible + if asked.is_flexible == Some(true) { jobs } else { 0 });
        }
    }
    let of_group = |group| {
        let &[all, flexible] = seen.get(&group)?;
        let is_flexible = flexible as f64 > FLEXIBLE_SHARE * all as f64;
        (is_flexible || all >= LEAST_EVIDENCE).then_some(is_flexible)
    };
    let requests = details.asked.iter().map(|asked| {
        let is_flexible = asked.is_flexible.or_else(|| groups(asked).into_iter().find_map(of_group)) == Some(true);
        let nodes = asked.request.nodes.filter(|_| !is_flexible || asked.request.exclusive);
        Request { nodes, ..asked.request.clone() }
    });
    requests.collect()
}
