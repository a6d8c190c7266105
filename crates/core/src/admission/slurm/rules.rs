//! A site's rules, worked out once for each distinct request.

use std::hash::Hash;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::accounts::Caps;
use super::limits::{self, Limit, Scope};
use super::placement::Placement;
use super::request::{Rejection, Request};
use super::resources::{NODES, NodeSet, Resources, Share, Tres, total};
use super::shape::Shape;
use super::site::{Memory, Site};
use super::{constraint, priority};
use crate::time::{NEVER, Nanos};

/// The jobs of one association, QOS and partition. Their order among themselves does not depend on fair share.
pub struct Lane {
    pub association: usize,
    pub qos: usize,
    pub partition: usize,
    /// Numbered from 0, as is the user in that partition.
    pub user: usize,
    pub user_in_partition: usize,
    pub limits: Vec<Limit>,
    /// No job of it asks for less.
    pub least: Tres,
    /// Its part of the priority, without fair share.
    pub priority: f64,
    job_caps: Caps,
}

/// The jobs of one request.
#[derive(Debug, Clone, Copy)]
pub struct Class {
    pub lane: usize,
    pub shape: usize,
    pub limit: Nanos,
    pub bonus: i64,
    /// On an empty machine.
    pub holds: Tres,
    /// It is not in a partition that it asked for.
    pub is_moved: bool,
}

/// Which jobs may go to another partition than they ask for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Moving {
    /// Those that ask for none.
    Unplaced,
    /// Also those that theirs cannot run.
    Any,
}

pub struct Rules {
    /// With the associations and QOS that only the requests name.
    pub site: Site,
    /// By request.
    pub classes: Vec<Result<Class, Rejection>>,
    pub lanes: Vec<Lane>,
    pub shapes: Vec<Shape>,
    /// How many groups the limits count.
    pub groups: usize,
    cluster: Tres,
    by_partition: Vec<Tres>,
}

fn number<K: Hash + Eq>(numbers: &mut FxHashMap<K, usize>, key: K) -> usize {
    let next = numbers.len();
    *numbers.entry(key).or_insert(next)
}

#[derive(Default)]
struct Numbers {
    lanes: FxHashMap<[usize; 3], usize>,
    users: FxHashMap<String, usize>,
    users_in_partitions: FxHashMap<[usize; 2], usize>,
    groups: FxHashMap<Scope, usize>,
    node_sets: FxHashMap<(usize, String), Arc<NodeSet>>,
    /// With what the shape holds on an empty machine.
    shapes: FxHashMap<Shape, Option<(usize, Tres)>>,
}

impl Rules {
    pub fn new(site: &Site, requests: &[Request], moving: Moving) -> Self {
        let capacity = |nodes: &NodeSet| total(nodes.ones().map(|node| site.nodes[node].capacity));
        let mut rules = Self {
            site: site.clone(),
            classes: Vec::new(),
            lanes: Vec::new(),
            shapes: Vec::new(),
            groups: 0,
            cluster: total(site.nodes.iter().map(|node| node.capacity)),
            by_partition: site.partitions.iter().map(|partition| capacity(&partition.nodes)).collect(),
        };
        let mut numbers = Numbers::default();
        rules.classes = requests.iter().map(|request| rules.class(request, moving, &mut numbers)).collect();
        rules.groups = numbers.groups.len();
        for lane in &mut rules.lanes {
            lane.priority = priority::of_membership(&rules.site, lane.partition, lane.qos, lane.association);
        }
        rules
    }

    /// The part of a job's priority that is its own, without its age.
    pub fn own_priority(&self, class: &Class) -> f64 {
        let (requested, partition) = (self.shapes[class.shape].requested(), self.lanes[class.lane].partition);
        priority::of_size(&self.site, requested, class.limit, self.cluster, self.by_partition[partition])
            + class.bonus as f64
    }

    pub fn billing(&self, class: &Class, held: Tres) -> f64 {
        let lane = &self.lanes[class.lane];
        priority::billing(&self.site, lane.partition, lane.qos, held)
    }

    fn class(&mut self, request: &Request, moving: Moving, numbers: &mut Numbers) -> Result<Class, Rejection> {
        let partitions = &self.site.partitions;
        let named = |name: &str| partitions.iter().position(|one| one.name.eq_ignore_ascii_case(name.trim()));
        let mut choices = Vec::from_iter(request.partition.split(',').filter_map(named));
        let asked = choices.len();
        if moving == Moving::Any || request.partition.is_empty() {
            choices.extend(partitions.iter().position(|partition| partition.is_default));
            choices.extend(0..partitions.len());
        }
        let mut first_reason = None;
        for (place, partition) in choices.into_iter().enumerate() {
            match self.class_in(partition, request, numbers) {
                Ok(class) => return Ok(Class { is_moved: place >= asked && !request.partition.is_empty(), ..class }),
                Err(reason) => _ = first_reason.get_or_insert(reason),
            }
        }
        Err(first_reason.unwrap_or(Rejection::NoPartition))
    }

    fn class_in(&mut self, index: usize, request: &Request, numbers: &mut Numbers) -> Result<Class, Rejection> {
        if !self.site.partitions[index].is_up {
            return Err(Rejection::PartitionDown);
        }
        // On nodes of several sizes, a job may not have had the same on each.
        let spreads = [request.nodes, None].into_iter().take(if request.gpus > 0 { 1 } else { 2 });
        let mut shapes = spreads.filter(|nodes| nodes.is_some() || request.nodes != Some(1));
        let (shape, holds) =
            (shapes.find_map(|nodes| self.shape(index, request, nodes, numbers))).ok_or(Rejection::NoNodes)?;
        let lane_index = self.lane(index, request, numbers);
        let (lane, partition) = (&mut self.lanes[lane_index], &self.site.partitions[index]);
        let qos = &self.site.accounts.qos[lane.qos];
        let max_time = if qos.overrides_time { NEVER } else { partition.max_time };
        let limit = match request.limit {
            Some(limit) if limit != NEVER => limit,
            Some(_) => max_time.min(lane.job_caps.wall),
            None => partition.default_time.unwrap_or(NEVER).min(max_time).min(lane.job_caps.wall),
        };
        let is_too_wide = holds[NODES] > partition.max_nodes.into() && !qos.overrides_max_nodes;
        let is_too_narrow = request.nodes.is_some_and(|nodes| nodes < partition.min_nodes) && !qos.overrides_min_nodes;
        if limit > max_time || is_too_wide || is_too_narrow {
            return Err(Rejection::PartitionLimit);
        }
        let mut caps = lane.limits.iter().map(|(_, cap)| cap).chain([&lane.job_caps.job]);
        if limit > lane.job_caps.wall
            || caps.any(|cap| cap.jobs == 0 || holds.iter().zip(cap.tres).any(|(&a, b)| a > b))
        {
            return Err(Rejection::AccountLimit);
        }
        let requested = self.shapes[shape].requested();
        lane.least = std::array::from_fn(|kind| lane.least[kind].min(requested[kind]));
        Ok(Class { lane: lane_index, shape, limit, bonus: request.bonus, holds, is_moved: false })
    }

    /// `None` if it does not fit the empty machine.
    fn shape(
        &mut self,
        index: usize,
        job: &Request,
        nodes: Option<u32>,
        numbers: &mut Numbers,
    ) -> Option<(usize, Tres)> {
        let Site { nodes: all, partitions, selection, .. } = &self.site;
        let partition = &partitions[index];
        let allowed = numbers.node_sets.entry((index, job.constraint.clone())).or_insert_with(|| {
            let has_features = |&node: &usize| constraint::is_met(&job.constraint, &all[node].features);
            Arc::new(partition.nodes.ones().filter(has_features).collect())
        });
        // Slurm counts GPUs by node.
        let most_gpus = || allowed.ones().map(|node| all[node].capacity.gpus).max().unwrap_or(0).max(1);
        let nodes = nodes.or_else(|| (job.gpus > 0).then(|| job.gpus.div_ceil(most_gpus()))).map(|nodes| nodes.max(1));
        let (cpus, count) = (job.cpus.max(nodes.unwrap_or(1)), nodes.unwrap_or(u32::MAX));
        let memory = job.memory.or(partition.default_memory).or(selection.default_memory).unwrap_or(Memory::PerNode(0));
        let (per_node, per_cpu) = match memory {
            _ if !selection.counts_memory => (0, 0),
            Memory::PerNode(each) => (each, 0),
            Memory::PerCpu(each) => (each.saturating_mul(cpus.div_ceil(count).into()), each),
        };
        let shape = Shape {
            allowed: allowed.clone(),
            cpus,
            gpus: job.gpus,
            nodes,
            each: Resources { cpus: cpus.div_ceil(count), gpus: job.gpus.div_ceil(count), memory: per_node },
            memory_per_cpu: per_cpu,
            whole_nodes: job.exclusive || partition.whole_nodes || selection.whole_nodes,
            all_memory: selection.counts_memory && per_node == 0,
            least_loaded: partition.least_loaded || selection.least_loaded,
        };
        *numbers.shapes.entry(shape).or_insert_with_key(|shape| {
            let empty = shape.allowed.ones().map(|node| (node, all[node].capacity));
            let shares: Vec<Share> = Placement::default().place(shape, all, empty)?;
            self.shapes.push(shape.clone());
            Some((self.shapes.len() - 1, total(shares.iter().map(|share| share.held))))
        })
    }

    fn lane(&mut self, partition: usize, request: &Request, numbers: &mut Numbers) -> usize {
        let Site { accounts, partitions, enforces_limits, .. } = &mut self.site;
        let association = accounts.of_job(&request.account, &request.user, &partitions[partition].name);
        let usual_qos =
            || accounts.inherited(association, |one| one.default_qos.clone()).unwrap_or("normal".to_owned());
        let qos = accounts.qos_named(&if request.qos.is_empty() { usual_qos() } else { request.qos.clone() });
        let index = number(&mut numbers.lanes, [association, qos, partition]);
        if index == self.lanes.len() {
            let mut both = Vec::from_iter(partitions[partition].qos.iter().map(|name| accounts.qos_named(name)));
            both.insert(if accounts.qos[qos].overrides_partition_qos { 0 } else { both.len() }, qos);
            both.dedup();
            let (counted, job_caps) =
                if *enforces_limits { limits::of_job(accounts, association, &both) } else { (Vec::new(), Caps::NONE) };
            let user = number(&mut numbers.users, accounts.associations[association].member.user.clone());
            self.lanes.push(Lane {
                association,
                qos,
                partition,
                user,
                user_in_partition: number(&mut numbers.users_in_partitions, [user, partition]),
                limits: counted.into_iter().map(|(scope, cap)| (number(&mut numbers.groups, scope), cap)).collect(),
                least: [u64::MAX; 4],
                job_caps,
                priority: 0.0,
            });
        }
        index
    }
}
