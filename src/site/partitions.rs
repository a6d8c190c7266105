//! The lines of `slurm.conf` that describe partitions.

use turnaround_core::admission::slurm::resources::NodeSet;
use turnaround_core::admission::slurm::site::Partition;
use turnaround_core::error::Result;
use turnaround_core::options::{one_of, yes_or_no};

use super::keys::{NotModelled, PARTITION};
use super::nodes::{Nodes, with_defaults};
use super::scheduling::{default_memory, weights};
use super::syntax::Setting;
use super::values::{count, is_unset, time};

const MOST_PARTITIONS: usize = 10_000;

pub fn read(lines: &[Vec<Setting>], nodes: &Nodes, not_modelled: &mut NotModelled) -> Result<Vec<Partition>> {
    let mut partitions: Vec<Partition> = Vec::new();
    with_defaults(lines, "partitionname", |first, settings| {
        let mut partition = Partition::new(&first.value, NodeSet::with_capacity(nodes.all.len()));
        settings.iter().try_for_each(|setting| apply(setting, &mut partition, nodes, not_modelled))?;
        if partitions.iter().any(|earlier| earlier.name == partition.name) {
            return Err(first.error("the partition is defined twice"));
        }
        if partitions.len() >= MOST_PARTITIONS {
            return Err(first.error(format_args!("there are more than the limit of {MOST_PARTITIONS} partitions")));
        }
        if !first.value.eq_ignore_ascii_case("default") {
            partitions.iter_mut().for_each(|earlier| earlier.is_default &= !partition.is_default);
            partitions.push(partition);
        }
        Ok(())
    })?;
    Ok(partitions)
}

fn apply(setting: &Setting, partition: &mut Partition, nodes: &Nodes, not_modelled: &mut NotModelled) -> Result<()> {
    let level =
        || setting.parse(|text| text.parse::<u16>().map_err(|_| "it is not a whole number from 0 to 65535".to_owned()));
    let is_set = !is_unset(&setting.value);
    match setting.name().as_str() {
        "nodes" => partition.nodes = nodes.without_those_down(setting.parse(|list| nodes.named(list))?),
        "default" => partition.is_default = setting.parse(yes_or_no)?,
        "state" => {
            let states = [("up", true), ("down", false), ("drain", false), ("inactive", false)];
            partition.is_up = setting.parse(|text| one_of(&states, text))?;
        }
        "prioritytier" => partition.tier = level()?,
        "priorityjobfactor" => partition.job_factor = level()?,
        "priority" => (partition.tier, partition.job_factor) = (level()?, level()?),
        "maxtime" => partition.max_time = setting.parse(time)?,
        "defaulttime" => partition.default_time = is_set.then(|| setting.parse(time)).transpose()?,
        "minnodes" => partition.min_nodes = setting.parse(count)?,
        "maxnodes" => partition.max_nodes = setting.parse(count)?,
        "defmempercpu" | "defmempernode" => {
            partition.default_memory = default_memory(setting)?.or(partition.default_memory)
        }
        "lln" => partition.least_loaded = setting.parse(yes_or_no)?,
        "qos" => partition.qos = is_set.then(|| setting.value.clone()),
        "tresbillingweights" => partition.billing = is_set.then(|| weights(setting, not_modelled)).transpose()?,
        "oversubscribe" | "shared" => {
            let (mode, jobs) = setting.value.split_once(':').unwrap_or((&setting.value, "4"));
            let modes = [("exclusive", None), ("no", Some(false)), ("yes", Some(true)), ("force", Some(true))];
            let oversubscribes = setting.parse(|_| one_of(&modes, mode))?;
            partition.whole_nodes = oversubscribes.is_none();
            if oversubscribes == Some(true) && jobs != "1" {
                not_modelled.add("several jobs on one CPU", setting);
            }
        }
        _ => PARTITION.pass_over(setting, not_modelled)?,
    }
    Ok(())
}
