//! Waiting jobs in order. They are kept in blocks, so that a search skips those in which no job can be wanted.

use super::availability::Need;
use crate::time::Nanos;

const MOST_IN_BLOCK: usize = 128;

#[derive(Debug, Clone, Copy)]
pub struct Waiting {
    /// With `id`, its place in the queue.
    pub key: u64,
    pub id: usize,
    pub need: Need,
    /// What it may be backfilled on, for each [`Length`].
    pub lengths: [Nanos; 2],
}

#[derive(Clone, Copy)]
pub enum Length {
    Bold,
    Careful,
}

const LENGTHS: [Length; 2] = [Length::Bold, Length::Careful];

impl Waiting {
    pub fn place(&self) -> (u64, usize) {
        (self.key, self.id)
    }

    pub fn estimate(&self) -> Nanos {
        self.lengths[Length::Careful as usize]
    }

    fn size(&self, length: Length) -> (u64, Nanos) {
        (self.need.amount, self.lengths[length as usize])
    }
}

/// The amounts and lengths that no other job undercuts in both. If any job is wanted, one of these is.
#[derive(Clone, Default)]
struct Smallest(Vec<(u64, Nanos)>);

impl Smallest {
    fn add(&mut self, new: (u64, Nanos)) {
        if !self.0.iter().any(|old| old.0 <= new.0 && old.1 <= new.1) {
            self.0.retain(|old| old.0 < new.0 || old.1 < new.1);
            self.0.push(new);
        }
    }

    fn of(jobs: &[Waiting], length: Length) -> Self {
        let mut smallest = Self::default();
        jobs.iter().for_each(|job| smallest.add(job.size(length)));
        smallest
    }
}

/// Never empty.
#[derive(Clone)]
struct Block {
    jobs: Vec<Waiting>,
    /// For each [`Length`].
    smallest: [Smallest; 2],
}

impl Block {
    fn new(jobs: Vec<Waiting>) -> Self {
        Self { smallest: LENGTHS.map(|length| Smallest::of(&jobs, length)), jobs }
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
        LENGTHS.into_iter().for_each(|length| block.smallest[length as usize].add(job.size(length)));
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
        let Block { jobs, smallest } = &mut self.0[index];
        let gone = jobs.remove(jobs.partition_point(|other| other.place() < place));
        if jobs.is_empty() {
            return drop(self.0.remove(index));
        }
        for (smallest, length) in smallest.iter_mut().zip(LENGTHS) {
            if smallest.0.contains(&gone.size(length)) && jobs.iter().all(|job| job.size(length) != gone.size(length)) {
                *smallest = Smallest::of(jobs, length);
            }
        }
    }

    /// In order, the jobs after `place` whose amount and length are `wanted`. Less of either must be wanted too.
    pub fn after(
        &self,
        place: Option<(u64, usize)>,
        length: Length,
        wanted: impl Fn(u64, Nanos) -> bool + Copy,
    ) -> impl Iterator<Item = Waiting> {
        let is_wanted = move |(amount, length): (u64, Nanos)| wanted(amount, length);
        let blocks = &self.0[self.0.partition_point(|block| Some(block.last()) <= place)..];
        let blocks =
            blocks.iter().filter(move |block| block.smallest[length as usize].0.iter().copied().any(is_wanted));
        blocks
            .flat_map(|block| &block.jobs)
            .filter(move |job| is_wanted(job.size(length)) && Some(job.place()) > place)
            .copied()
    }
}
