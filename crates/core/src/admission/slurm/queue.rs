//! The waiting jobs in order of priority, without sorting them again when priorities change.
//!
//! Fair share moves all jobs of a lane alike, and age moves alike all that are still ageing. So each lane keeps a
//! sorted list for each [`Stage`], and a pass merges the lists only as far as it looks.

use std::collections::{BinaryHeap, VecDeque};

use super::rules::Rules;
use crate::time::Nanos;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Stage {
    /// It came after priorities were last worked out.
    Fresh,
    Ageing,
    FullyAged,
}

const STAGES: usize = 3;

#[derive(Clone, Copy)]
struct Entry {
    /// Its priority, less what all of its list share.
    key: f64,
    serial: u32,
    job: u32,
}

impl Entry {
    fn precedes(&self, other: &Self) -> bool {
        other.key.total_cmp(&self.key).then((self.serial, self.job).cmp(&(other.serial, other.job))).is_lt()
    }
}

#[derive(Clone, Copy)]
pub struct Waiting {
    pub lane: usize,
    /// Counts submissions. The tasks of an array share one.
    pub serial: u32,
    pub eligible: Nanos,
    /// See [`Rules::own_priority`].
    pub own_priority: f64,
}

pub struct Queue<'a> {
    rules: &'a Rules,
    /// By lane and stage.
    lists: Vec<VecDeque<Entry>>,
    /// The lists that are not empty, and each list's place among them.
    occupied: Vec<usize>,
    places: Vec<usize>,
    /// By job.
    jobs: Vec<Option<(Waiting, Stage)>>,
    /// The jobs that entered these two stages, the earliest first. Some have left.
    fresh: VecDeque<usize>,
    ageing: VecDeque<usize>,
    /// When priorities were last worked out.
    updated: Nanos,
    /// Priority for each nanosecond of age.
    slope: f64,
    len: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Cursor {
    /// The partition's tier, the priority, and then the earlier job.
    rank: u128,
    list: u32,
    index: u32,
}

/// A place in the queue's order. The queue must not change during it.
#[derive(Default)]
pub struct Walk {
    heads: BinaryHeap<Cursor>,
    last: Option<Cursor>,
}

impl Walk {
    /// Passes over the jobs that follow the last one in its list, all of which are of its lane.
    pub fn skip_lane(&mut self) {
        self.last = None;
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Queued {
    pub job: usize,
    pub lane: usize,
    pub serial: u32,
    pub priority: u32,
}

impl<'a> Queue<'a> {
    pub fn new(rules: &'a Rules) -> Self {
        let (lists, priority) = (rules.lanes.len() * STAGES, &rules.site.priority);
        Self {
            rules,
            lists: vec![VecDeque::new(); lists],
            occupied: Vec::new(),
            places: vec![0; lists],
            jobs: Vec::new(),
            fresh: VecDeque::new(),
            ageing: VecDeque::new(),
            updated: 0,
            slope: if priority.is_multifactor { priority.age / priority.max_age.max(1) as f64 } else { 0.0 },
            len: 0,
        }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// Jobs are added in the order in which they became eligible.
    pub fn add(&mut self, job: usize, waiting: Waiting) {
        self.jobs.resize(self.jobs.len().max(job + 1), None);
        self.fresh.extend((self.slope > 0.0).then_some(job));
        self.insert(job, waiting, Stage::Fresh);
    }

    pub fn remove(&mut self, job: usize) -> Option<Waiting> {
        let (waiting, stage) = self.jobs.get_mut(job)?.take()?;
        let (list, index, _) = self.locate(job, &waiting, stage);
        self.lists[list].remove(index);
        if self.lists[list].is_empty() {
            self.occupied.swap_remove(self.places[list]);
            if let Some(&moved) = self.occupied.get(self.places[list]) {
                self.places[moved] = self.places[list];
            }
        }
        self.len -= 1;
        Some(waiting)
    }

    pub fn has(&self, job: usize) -> bool {
        self.jobs.get(job).is_some_and(Option::is_some)
    }

    pub fn set_own_priority(&mut self, job: usize, own_priority: f64) {
        if let Some((waiting, stage)) = self.jobs[job] {
            self.remove(job);
            self.insert(job, Waiting { own_priority, ..waiting }, stage);
        }
    }

    fn locate(&self, job: usize, waiting: &Waiting, stage: Stage) -> (usize, usize, Entry) {
        let key = match stage {
            _ if !self.rules.site.priority.is_multifactor => 0.0,
            Stage::Ageing => waiting.own_priority - self.slope * waiting.eligible as f64,
            Stage::Fresh | Stage::FullyAged => waiting.own_priority,
        };
        let (list, entry) =
            (waiting.lane * STAGES + stage as usize, Entry { key, serial: waiting.serial, job: job as u32 });
        (list, self.lists[list].partition_point(|other| other.precedes(&entry)), entry)
    }

    fn insert(&mut self, job: usize, waiting: Waiting, stage: Stage) {
        let (list, index, entry) = self.locate(job, &waiting, stage);
        if self.lists[list].is_empty() {
            self.places[list] = self.occupied.len();
            self.occupied.push(list);
        }
        self.lists[list].insert(index, entry);
        self.jobs[job] = Some((waiting, stage));
        self.len += 1;
    }

    /// Gives each job the age that it has at `now`.
    pub fn age(&mut self, now: Nanos) {
        self.updated = now;
        let has_aged = |jobs: &[Option<(Waiting, Stage)>], job: usize, age: Nanos| {
            jobs[job].is_none_or(|(waiting, _)| waiting.eligible.saturating_add(age) <= now)
        };
        while let Some(job) = self.fresh.pop_front_if(|&mut job| has_aged(&self.jobs, job, 0)) {
            if let Some(waiting) = self.remove(job) {
                self.insert(job, waiting, Stage::Ageing);
                self.ageing.push_back(job);
            }
        }
        let max_age = self.rules.site.priority.max_age;
        while let Some(job) = self.ageing.pop_front_if(|&mut job| has_aged(&self.jobs, job, max_age)) {
            if let Some(waiting) = self.remove(job) {
                self.insert(job, waiting, Stage::FullyAged);
            }
        }
    }

    /// `fair_shares` are the factors by association.
    fn cursor(&self, list: usize, index: usize, fair_shares: &[f64]) -> Option<Cursor> {
        let (entry, lane, site) = (self.lists[list].get(index)?, &self.rules.lanes[list / STAGES], &self.rules.site);
        let age = [0.0, self.slope * self.updated as f64, site.priority.age][list % STAGES];
        let sum = entry.key + age + lane.priority + site.priority.fair_share * fair_shares[lane.association];
        // The small addition keeps a sum that should be whole from being rounded down.
        let priority = if site.priority.is_multifactor { ((sum + 1e-4) as u32).max(1) } else { u32::MAX };
        let parts = [site.partitions[lane.partition].tier.into(), priority, !entry.serial, !entry.job];
        let rank = parts.into_iter().fold(0, |rank, part| rank << 32 | u128::from(part));
        Some(Cursor { rank, list: list as u32, index: index as u32 })
    }

    pub fn begin(&self, walk: &mut Walk, fair_shares: &[f64]) {
        let mut heads = std::mem::take(&mut walk.heads).into_vec();
        heads.clear();
        heads.extend(self.occupied.iter().filter_map(|&list| self.cursor(list, 0, fair_shares)));
        *walk = Walk { heads: heads.into(), last: None };
    }

    pub fn next(&self, walk: &mut Walk, fair_shares: &[f64]) -> Option<Queued> {
        let following =
            walk.last.and_then(|last| self.cursor(last.list as usize, last.index as usize + 1, fair_shares));
        walk.last = match following {
            None => walk.heads.pop(),
            Some(following) => match walk.heads.peek_mut().filter(|head| **head > following) {
                Some(mut head) => Some(std::mem::replace(&mut *head, following)),
                None => Some(following),
            },
        };
        let Cursor { rank, list, .. } = walk.last?;
        let (job, serial, priority) = (!(rank as u32) as usize, !((rank >> 32) as u32), (rank >> 64) as u32);
        Some(Queued { job, lane: list as usize / STAGES, serial, priority })
    }

    /// Passes over the tasks of the last job's array that follow it.
    pub fn skip_array(&self, walk: &mut Walk) {
        if let Some(last) = &mut walk.last {
            let list = &self.lists[last.list as usize];
            let end = Entry { job: u32::MAX, ..list[last.index as usize] };
            last.index = list.partition_point(|other| other.precedes(&end)) as u32 - 1;
        }
    }
}
