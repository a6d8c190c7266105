//! Jobs that are blocked, and the devices that they queue for.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::job::Slot;
use crate::time::{NEVER, Nanos};

pub struct Sleepers {
    /// When each wakes, then the order in which they blocked.
    wakes: BinaryHeap<Reverse<(Nanos, u64, Slot)>>,
    pub next_wake: Nanos,
    sleeps: u64,
    devices: Option<usize>,
    /// When each device that has been used is free again.
    device_ends: BinaryHeap<Reverse<Nanos>>,
}

impl Sleepers {
    pub fn new(devices: Option<usize>) -> Self {
        Self { wakes: BinaryHeap::new(), next_wake: NEVER, sleeps: 0, devices, device_ends: BinaryHeap::new() }
    }

    /// Returns the time for which it is blocked, any queueing included.
    pub fn block(&mut self, slot: Slot, io: Nanos, now: Nanos) -> Nanos {
        let all_used = self.devices == Some(self.device_ends.len());
        let start = all_used.then(|| self.device_ends.pop()).flatten().map_or(now, |end| end.0.max(now));
        let wake = start.saturating_add(io);
        self.device_ends.extend(self.devices.map(|_| Reverse(wake)));
        self.wakes.push(Reverse((wake, self.sleeps, slot)));
        self.sleeps += 1;
        self.next_wake = self.next_wake.min(wake);
        wake - now
    }

    pub fn wake(&mut self, now: Nanos) -> Option<Slot> {
        let Reverse((_, _, slot)) = (self.next_wake == now).then(|| self.wakes.pop())??;
        self.next_wake = self.wakes.peek().map_or(NEVER, |next| next.0.0);
        Some(slot)
    }
}
