//! FIFO queues in order of priority, where every operation takes constant time.

use crate::job::Slot;

pub const MOST_QUEUES: usize = 128;

/// Rings linked through one array: entry `q` anchors queue `q`, and the jobs' entries follow the anchors.
/// There are 64 queues for each of the `WORDS`.
pub struct Queues<const WORDS: usize = { MOST_QUEUES / 64 }> {
    links: Vec<Link>,
    /// A bit for each queue. It is changed by adding: `|` compiles to a narrow store, which stalls the next pick.
    occupied: [u64; WORDS],
}

#[derive(Clone, Copy)]
struct Link {
    next: u32,
    previous: u32,
}

impl<const WORDS: usize> Default for Queues<WORDS> {
    fn default() -> Self {
        Self {
            links: (0..Self::QUEUES as u32).map(|anchor| Link { next: anchor, previous: anchor }).collect(),
            occupied: [0; WORDS],
        }
    }
}

impl<const WORDS: usize> Queues<WORDS> {
    const QUEUES: usize = 64 * WORDS;

    /// Call once for each arrival.
    #[inline(always)]
    pub fn make_room(&mut self, slot: Slot) {
        if Self::QUEUES + slot == self.links.len() {
            self.links.push(Link { next: 0, previous: 0 });
        }
    }

    /// Few tables have queues beyond the first word, and a store to a fixed place delays no load.
    #[inline(always)]
    fn word(&mut self, queue: usize) -> &mut u64 {
        if WORDS == 2 {
            if queue < 64 {
                return &mut self.occupied[0];
            }
            std::hint::cold_path();
        }
        &mut self.occupied[queue / 64 % WORDS]
    }

    #[inline(always)]
    pub fn holds_any(&self, queue: usize) -> bool {
        self.occupied[queue / 64 % WORDS] >> (queue % 64) & 1 == 1
    }

    #[inline(always)]
    fn join(&mut self, first: u32, second: u32) {
        let links = self.links.as_mut_slice();
        links[first as usize].next = second;
        links[second as usize].previous = first;
    }

    #[inline(always)]
    fn insert(&mut self, queue: usize, slot: Slot, previous: u32, next: u32) {
        let entry = (Self::QUEUES + slot) as u32;
        let links = self.links.as_mut_slice();
        links[previous as usize].next = entry;
        links[next as usize].previous = entry;
        links[entry as usize] = Link { next, previous };
        *self.word(queue) += u64::from(previous == next) << (queue % 64);
    }

    #[inline(always)]
    pub fn push_back(&mut self, queue: usize, slot: Slot) {
        self.insert(queue, slot, self.links[queue].previous, queue as u32);
    }

    #[inline(always)]
    pub fn push_front(&mut self, queue: usize, slot: Slot) {
        self.insert(queue, slot, queue as u32, self.links[queue].next);
    }

    /// `slot` must be in `queue`.
    #[inline(always)]
    pub fn remove(&mut self, queue: usize, slot: Slot) {
        let Link { next, previous } = self.links[Self::QUEUES + slot];
        self.unlink(queue, previous, next);
    }

    #[inline(always)]
    fn unlink(&mut self, queue: usize, previous: u32, next: u32) {
        self.join(previous, next);
        *self.word(queue) -= u64::from(previous == next) << (queue % 64);
    }

    /// Each job with its queue, in the order of `pop`.
    pub fn iter(&self) -> impl Iterator<Item = (usize, Slot)> {
        (0..Self::QUEUES).flat_map(move |queue| {
            let entries = std::iter::successors(Some(queue), |&entry| Some(self.links[entry].next as usize));
            entries.skip(1).map_while(move |entry| Some((queue, entry.checked_sub(Self::QUEUES)?)))
        })
    }

    /// The highest queue that holds a job.
    #[inline(always)]
    pub fn top(&self) -> Option<usize> {
        let word = self.occupied.iter().position(|&word| word != 0)?;
        Some(64 * word + self.occupied[word].trailing_zeros() as usize)
    }

    /// Takes the head of the highest queue that has one, and names that queue.
    #[inline(always)]
    pub fn pop(&mut self) -> Option<(usize, Slot)> {
        let queue = self.top()?;
        let head = self.links[queue].next as usize;
        self.unlink(queue, queue as u32, self.links[head].next);
        Some((queue, head - Self::QUEUES))
    }
}

impl Queues {
    /// Moves every lower queue behind the top one, the lowest first.
    pub fn merge_into_top(&mut self) {
        let mut occupied = u128::from(self.occupied[1]) << 64 | u128::from(self.occupied[0]);
        self.occupied = [u64::from(occupied != 0), 0];
        while occupied > 1 {
            let queue = occupied.ilog2();
            let Link { next: first, previous: last } = self.links[queue as usize];
            self.join(self.links[0].previous, first);
            self.join(last, 0);
            self.join(queue, queue);
            occupied ^= 1 << queue;
        }
    }
}
