//! Ready jobs in the order of a key.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::job::Slot;

/// The key, then a ticket that settles ties, then the slot, packed so that one comparison orders two jobs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry(u128);

impl Entry {
    const ABSENT: Self = Self(u128::MAX);
    /// Room for more jobs than a trace may hold, which leaves 36 bits for the ticket.
    const SLOT_BITS: u32 = 28;

    #[inline(always)]
    pub fn new(key: u64, ticket: u64, slot: Slot) -> Self {
        Self(u128::from(key) << 64 | u128::from(ticket << Self::SLOT_BITS | slot as u64))
    }

    /// Reads the low half alone. Comparing both compiles to a wide load, which stalls after the two narrow stores.
    #[inline(always)]
    fn is_present(self) -> bool {
        self.0 as u64 != u64::MAX
    }

    #[inline(always)]
    pub fn key(self) -> u64 {
        (self.0 >> 64) as u64
    }

    #[inline(always)]
    pub fn slot(self) -> Slot {
        self.0 as Slot & ((1 << Self::SLOT_BITS) - 1)
    }
}

/// The least entry is held outside the heap when it is known: a job that is handed back is usually picked again.
pub struct Heap {
    least: Entry,
    rest: BinaryHeap<Reverse<Entry>>,
}

impl Default for Heap {
    fn default() -> Self {
        Self { least: Entry::ABSENT, rest: BinaryHeap::new() }
    }
}

impl Heap {
    #[inline(always)]
    pub fn push(&mut self, entry: Entry) {
        if self.least.is_present() {
            self.rest.push(Reverse(self.least.max(entry)));
            self.least = self.least.min(entry);
        } else if self.rest.peek().is_none_or(|top| entry < top.0) {
            self.least = entry;
        } else {
            self.rest.push(Reverse(entry));
        }
    }

    pub fn sorted(&self) -> Vec<Entry> {
        let least = Some(self.least).filter(|least| least.is_present());
        let mut entries = Vec::from_iter(least.into_iter().chain(self.rest.iter().map(|entry| entry.0)));
        entries.sort_unstable();
        entries
    }

    #[inline(always)]
    pub fn peek(&self) -> Option<Entry> {
        if self.least.is_present() { Some(self.least) } else { self.rest.peek().map(|top| top.0) }
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<Entry> {
        match std::mem::replace(&mut self.least, Entry::ABSENT) {
            least if least.is_present() => Some(least),
            _ => self.rest.pop().map(|top| top.0),
        }
    }
}
