//! Waiting jobs in order. They are kept in blocks, so that a search skips those in which no job can be wanted.

use super::availability::Need;
use crate::time::{NEVER, Nanos};

const MOST_IN_BLOCK: usize = 128;

#[derive(Debug, Clone, Copy)]
pub struct Waiting {
    /// With `id`, its place in the queue.
    pub key: u64,
    pub id: usize,
    pub need: Need,
    /// What it may be backfilled on.
    pub estimate: Nanos,
}

impl Waiting {
    pub fn place(&self) -> (u64, usize) {
        (self.key, self.id)
    }
}

/// Never empty.
#[derive(Clone)]
struct Block {
    jobs: Vec<Waiting>,
    least_amount: u64,
    least_estimate: Nanos,
}

impl Block {
    fn new(jobs: Vec<Waiting>) -> Self {
        let least =
            jobs.iter().fold((u64::MAX, NEVER), |least, job| (least.0.min(job.need.amount), least.1.min(job.estimate)));
        Self { jobs, least_amount: least.0, least_estimate: least.1 }
    }

    fn last(&self) -> (u64, usize) {
        self.jobs[self.jobs.len() - 1].place()
    }
}

#[derive(Clone, Default)]
pub struct WaitQueue(Vec<Block>);

impl WaitQueue {
    pub fn first(&self) -> Option<Waiting> {
        self.0.first().map(|block| block.jobs[0])
    }

    pub fn insert(&mut self, job: Waiting) {
        let Some(last) = self.0.len().checked_sub(1) else { return self.0.push(Block::new(vec![job])) };
        let index = self.0.partition_point(|block| block.last() < job.place()).min(last);
        let block = &mut self.0[index];
        block.jobs.insert(block.jobs.partition_point(|other| other.place() < job.place()), job);
        (block.least_amount, block.least_estimate) =
            (block.least_amount.min(job.need.amount), block.least_estimate.min(job.estimate));
        if block.jobs.len() > MOST_IN_BLOCK {
            let halves = [
                Block::new(block.jobs[..MOST_IN_BLOCK / 2].to_vec()),
                Block::new(block.jobs[MOST_IN_BLOCK / 2..].to_vec()),
            ];
            self.0.splice(index..=index, halves);
        }
    }

    /// The job must be in the queue.
    pub fn remove(&mut self, place: (u64, usize)) {
        let index = self.0.partition_point(|block| block.last() < place);
        let mut jobs = std::mem::take(&mut self.0[index].jobs);
        jobs.remove(jobs.partition_point(|other| other.place() < place));
        match jobs.is_empty() {
            true => drop(self.0.remove(index)),
            false => self.0[index] = Block::new(jobs),
        }
    }

    /// In order, the jobs after `place` whose amount and estimate are `wanted`. Less of either must be wanted too.
    pub fn after(
        &self,
        place: Option<(u64, usize)>,
        wanted: impl Fn(u64, Nanos) -> bool + Copy,
    ) -> impl Iterator<Item = Waiting> {
        let blocks = &self.0[self.0.partition_point(|block| Some(block.last()) <= place)..];
        let blocks = blocks.iter().filter(move |block| wanted(block.least_amount, block.least_estimate));
        blocks
            .flat_map(|block| &block.jobs)
            .filter(move |job| wanted(job.need.amount, job.estimate) && Some(job.place()) > place)
            .copied()
    }
}
