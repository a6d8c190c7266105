//! The lines of `slurm.conf` that describe nodes, and sets of them.

use std::collections::HashMap;

use turnaround_core::admission::slurm::resources::{NodeSet, Resources};
use turnaround_core::admission::slurm::site::Node;
use turnaround_core::error::Result;

use super::hostlist::{self, MOST_NODES};
use super::keys::{NODE, NotModelled, is_among};
use super::scheduling::Unit;
use super::syntax::Setting;
use super::values::{count, is_unset, memory, positive};

/// Slurm's own limit.
const MOST_CPUS: u64 = 65_533;

#[derive(Debug, Clone, Default)]
pub struct Nodes {
    pub all: Vec<Node>,
    /// By name in lower case.
    places: HashMap<String, usize>,
    sets: HashMap<String, NodeSet>,
    down: NodeSet,
}

/// Calls `each` with the first setting and the rest of each line that starts with `key`. The rest begins with what the
/// `DEFAULT` lines before it have set.
pub fn with_defaults(
    lines: &[Vec<Setting>],
    key: &str,
    mut each: impl FnMut(&Setting, &[&Setting]) -> Result<()>,
) -> Result<()> {
    let mut defaults: Vec<&Setting> = Vec::new();
    for (first, rest) in lines.iter().filter_map(|line| line.split_first()).filter(|(first, _)| first.name() == key) {
        let is_kept = |old: &&Setting| !rest.iter().any(|new| new.key.eq_ignore_ascii_case(&old.key));
        let settings = Vec::from_iter(defaults.iter().copied().filter(is_kept).chain(rest));
        each(first, &settings)?;
        if first.value.eq_ignore_ascii_case("default") {
            defaults = settings;
        }
    }
    Ok(())
}

impl Nodes {
    pub fn read(lines: &[Vec<Setting>], unit: Unit, not_modelled: &mut NotModelled) -> Result<Self> {
        let mut nodes = Self::default();
        with_defaults(lines, "nodename", |first, settings| {
            let (node, is_down) = node(first, settings, unit, not_modelled)?;
            let names =
                if first.value.eq_ignore_ascii_case("default") { Vec::new() } else { first.parse(hostlist::expand)? };
            for name in names {
                if nodes.places.insert(name.to_lowercase(), nodes.all.len()).is_some() {
                    return Err(first.error(format_args!("the node {name} is defined twice")));
                }
                nodes.down.extend(is_down.then_some(nodes.all.len()));
                nodes.all.push(Node { name, ..node.clone() });
            }
            if nodes.all.len() > MOST_NODES {
                return Err(first.error(format_args!("there are more than the limit of {MOST_NODES} nodes")));
            }
            Ok(())
        })?;
        for (first, rest) in lines.iter().filter_map(|line| line.split_first()) {
            match first.name().as_str() {
                "nodeset" => _ = nodes.sets.insert(first.value.to_lowercase(), nodes.set(rest)?),
                "downnodes" => nodes.down.union_with(&first.parse(|list| nodes.named(list))?),
                _ => {}
            }
        }
        Ok(nodes)
    }

    fn set(&self, settings: &[Setting]) -> Result<NodeSet> {
        let mut set = NodeSet::with_capacity(self.all.len());
        for setting in settings {
            match setting.name().as_str() {
                "nodes" => set.union_with(&setting.parse(|list| self.named(list))?),
                "feature" => {
                    let feature = setting.value.to_lowercase();
                    set.extend((0..self.all.len()).filter(|&node| self.all[node].features.contains(&feature)));
                }
                _ => return Err(setting.error("a NodeSet has only Nodes and Feature")),
            }
        }
        Ok(set)
    }

    /// A host list, which may also name sets of nodes, or `ALL`.
    pub fn named(&self, list: &str) -> Result<NodeSet, String> {
        let mut set = NodeSet::with_capacity(self.all.len());
        for name in hostlist::expand(&list.to_lowercase())?.iter().filter(|name| !is_unset(name)) {
            match (self.places.get(name), self.sets.get(name)) {
                (Some(&place), _) => set.insert(place),
                (None, Some(nodes)) => set.union_with(nodes),
                _ if name == "all" => set.insert_range(..),
                _ => return Err(format!("no NodeName line defines `{name}`")),
            }
        }
        Ok(set)
    }

    pub fn without_those_down(&self, mut nodes: NodeSet) -> NodeSet {
        nodes.difference_with(&self.down);
        nodes
    }
}

/// Without its name, and with whether it is out of service.
fn node(first: &Setting, settings: &[&Setting], unit: Unit, not_modelled: &mut NotModelled) -> Result<(Node, bool)> {
    let (mut node, mut is_down) = (Node { weight: 1, ..Node::default() }, false);
    let (mut cpus, mut sockets, mut sockets_per_board) = (None, None, None);
    let [mut boards, mut cores, mut threads, mut real_memory] = [1; 4];
    let [mut kept_cores, mut kept_cpus, mut kept_memory] = [0; 3];
    for &setting in settings {
        let number = || setting.parse(positive).map(|number| u64::from(number).min(MOST_CPUS + 1));
        match setting.name().as_str() {
            "cpus" | "procs" => cpus = Some(number()?),
            "sockets" => sockets = Some(number()?),
            "socketsperboard" => sockets_per_board = Some(number()?),
            "boards" => boards = number()?,
            "corespersocket" => cores = number()?,
            "threadspercore" => threads = number()?,
            "corespeccount" => kept_cores = setting.parse(count)?.into(),
            "cpuspeclist" => kept_cpus = setting.parse(|list| hostlist::expand(&format!("[{list}]")))?.len() as u64,
            "realmemory" => real_memory = setting.parse(memory)?,
            "memspeclimit" => kept_memory = setting.parse(memory)?,
            "weight" => node.weight = setting.parse(count)?,
            "feature" | "features" => node.features.extend(setting.items().map(|feature| feature.name())),
            "gres" => gres(setting, &mut node, not_modelled)?,
            "state" => match setting.value.to_lowercase().as_str() {
                state if is_among("down drain* fail* future", state) => is_down = true,
                state if is_among("unknown idle cloud up external busy", state) => is_down = false,
                _ => return Err(setting.error("a node has no such state")),
            },
            _ => NODE.pass_over(setting, not_modelled)?,
        }
    }
    let sockets = sockets_per_board.map(|each| each * boards).or(sockets);
    let cpus = cpus.unwrap_or((sockets.unwrap_or(boards) * cores).saturating_mul(threads));
    if cpus > MOST_CPUS {
        return Err(first.error(format_args!("a node has at most {MOST_CPUS} CPUs")));
    }
    // A site may count only its cores as CPUs.
    let per_core = (cpus / sockets.map_or(1, |sockets| sockets * cores)).clamp(1, threads);
    let granule = match unit {
        Unit::Cpu => 1,
        Unit::Core => per_core,
        Unit::Socket => (per_core * cores).min(cpus),
    };
    let cpus = cpus.saturating_sub(kept_cpus.max(kept_cores * per_core)) as u32;
    node.capacity = Resources { cpus, memory: real_memory.saturating_sub(kept_memory), ..node.capacity };
    Ok((Node { granule: granule as u32, ..node }, is_down))
}

/// As in `gpu:a100:4(S:0-1),mps:200`.
fn gres(setting: &Setting, node: &mut Node, not_modelled: &mut NotModelled) -> Result<()> {
    let (value, mut kinds) = (setting.value.to_lowercase(), 0);
    for item in hostlist::items(&value).filter(|item| !is_unset(item)) {
        let mut parts = Vec::from_iter(item.split('(').next().unwrap_or(item).split(':'));
        if parts[0] != "gpu" {
            not_modelled.add("a generic resource other than GPUs", format_args!("Gres={}", parts[0]));
            continue;
        }
        let has_count = parts.len() > 2 && !parts.ends_with(&["no_consume"]);
        let number =
            parts.pop_if(|last| has_count || last.bytes().all(|byte| byte.is_ascii_digit())).map_or(Ok(1), count);
        node.capacity.gpus += number.map_err(|cause| setting.error(cause))?.min(MOST_CPUS as u32);
        node.capacity.gpus = node.capacity.gpus.min(MOST_CPUS as u32);
        node.features.extend(parts.get(1).map(|kind| format!("gpu:{kind}")));
        kinds += 1;
    }
    if kinds > 1 {
        not_modelled.add("several types of GPU in one node", setting);
    }
    Ok(())
}
