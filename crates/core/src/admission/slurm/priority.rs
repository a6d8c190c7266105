//! The factors of a job's priority that stay as they are while it waits, and its billing.

use super::resources::{CPUS, GPUS, MEMORY, NODES, Tres};
use super::site::{Partition, Site};
use crate::time::{MINUTE, Nanos};

/// From the partition, the QOS and the association.
pub fn of_membership(site: &Site, partition: usize, qos: usize, association: usize) -> f64 {
    let (weights, accounts) = (&site.priority, &site.accounts);
    let part = |own: u32, greatest: Option<u32>, normalises: bool| {
        f64::from(own) / if normalises { f64::from(greatest.unwrap_or(1).max(1)) } else { 1.0 }
    };
    let of_partition = |partition: &Partition| u32::from(partition.job_factor);
    let greatest = site.partitions.iter().map(of_partition).max();
    let mut sum =
        weights.partition * part(of_partition(&site.partitions[partition]), greatest, weights.normalises.partition);
    let greatest = accounts.qos.iter().map(|qos| qos.priority).max();
    sum += weights.qos * part(accounts.qos[qos].priority, greatest, weights.normalises.qos);
    if let Some(own) = accounts.inherited(association, |one| one.priority).filter(|_| weights.association > 0.0) {
        let greatest = accounts.associations.iter().filter_map(|one| one.priority).max();
        sum += weights.association * part(own, greatest, weights.normalises.association);
    }
    sum
}

/// From its size, which is measured against all the `cluster`, and its resources, against those of its `partition`.
pub fn of_size(site: &Site, requested: Tres, limit: Nanos, cluster: Tres, partition: Tres) -> f64 {
    let weights = &site.priority;
    let share = |kind: usize, of: Tres| requested[kind] as f64 / of[kind].max(1) as f64;
    let large = match weights.size_is_per_minute {
        true => share(CPUS, cluster).max(share(NODES, cluster)) / (limit / MINUTE).max(1) as f64,
        false => share(CPUS, cluster).midpoint(share(NODES, cluster)),
    };
    let size = if weights.favours_small { 1.0 - large } else { large }.clamp(0.0, 1.0);
    let whole = if weights.normalises.tres { partition } else { [1; 4] };
    weights.size * size + (0..requested.len()).map(|kind| weights.tres[kind] * share(kind, whole)).sum::<f64>()
}

/// What a second of holding these resources adds to usage.
pub fn billing(site: &Site, partition: usize, qos: usize, held: Tres) -> f64 {
    let billed = site.partitions[partition].billing.map_or(held[CPUS] as f64, |weights| {
        let costs = [CPUS, MEMORY, NODES, GPUS].map(|kind| weights[kind] * held[kind] as f64);
        if site.priority.bills_largest { costs.into_iter().fold(0.0, f64::max) } else { costs.iter().sum() }
    });
    billed * site.accounts.qos[qos].usage_factor
}
