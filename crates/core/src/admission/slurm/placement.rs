//! Which of the nodes that have room a job gets. As Slurm does, this takes the lowest weights first, and among those
//! the run of neighbouring nodes that fits the job most tightly.

use std::cmp::Reverse;
use std::ops::Range;

use super::resources::{Resources, Share};
use super::shape::Shape;
use super::site::Node;

struct Offer {
    node: usize,
    free: Resources,
    room: u32,
}

/// Neighbouring nodes of one weight.
struct Run {
    weight: u32,
    offers: Range<usize>,
    room: u64,
    free_cpus: u64,
}

/// It only keeps its memory from one job to the next.
#[derive(Default)]
pub struct Placement {
    offers: Vec<Offer>,
    runs: Vec<Run>,
}

impl Placement {
    /// `usable` are nodes in their order, with what each has free.
    pub fn place(
        &mut self,
        shape: &Shape,
        nodes: &[Node],
        usable: impl Iterator<Item = (usize, Resources)>,
    ) -> Option<Vec<Share>> {
        let Self { offers, runs } = self;
        offers.clear();
        let offer = |(node, free): (usize, Resources)| Offer { node, free, room: shape.room(&nodes[node], free) };
        offers.extend(usable.map(offer).filter(|offer| offer.room > 0));
        let needed = shape.units();
        if offers.iter().map(|offer| u64::from(offer.room)).sum::<u64>() < needed {
            return None;
        }
        if shape.least_loaded {
            offers.sort_by_key(|offer| (nodes[offer.node].weight, Reverse(offer.free.cpus)));
        }
        runs.clear();
        let are_neighbours = |one: &Offer, next: &Offer| {
            shape.least_loaded || one.node + 1 == next.node && nodes[one.node].weight == nodes[next.node].weight
        };
        for run in offers.chunk_by(are_neighbours) {
            let first = runs.last().map_or(0, |run| run.offers.end);
            runs.push(Run {
                weight: nodes[run[0].node].weight,
                offers: first..first + run.len(),
                room: run.iter().map(|offer| u64::from(offer.room)).sum(),
                free_cpus: run.iter().map(|offer| u64::from(offer.free.cpus)).sum(),
            });
        }
        let (mut shares, mut given) = (Vec::new(), 0);
        let mut take = |run: &Run, given: &mut u64| {
            let mut run = &offers[run.offers.clone()];
            let holds_the_rest = run.iter().filter(|offer| u64::from(offer.room) >= needed - *given);
            if let Some(tightest) = holds_the_rest.min_by_key(|offer| offer.free.cpus).filter(|_| !shape.least_loaded) {
                run = std::slice::from_ref(tightest);
            }
            for offer in run {
                let units = u64::from(offer.room).min(needed - *given);
                if units == 0 {
                    break;
                }
                shares.push(shape.share(offer.node, &nodes[offer.node], offer.free, *given, units as u32));
                *given += units;
            }
        };
        let tightest = |runs: &[Run], weight: u32, rest: u64| {
            let sufficient = runs.iter().enumerate().filter(|(_, run)| run.weight == weight && run.room >= rest);
            sufficient.min_by_key(|(_, run)| (run.free_cpus, run.offers.start)).map(|(index, _)| index)
        };
        let lowest = runs.iter().map(|run| run.weight).min()?;
        if let Some(index) = tightest(runs, lowest, needed) {
            take(&runs[index], &mut given);
            return Some(shares);
        }
        runs.sort_unstable_by_key(|run| (run.weight, Reverse(run.room), run.offers.start));
        for (index, largest) in runs.iter().enumerate() {
            if largest.room >= needed - given {
                take(&runs[index + tightest(&runs[index..], largest.weight, needed - given)?], &mut given);
                break;
            }
            take(largest, &mut given);
        }
        Some(shares)
    }
}
