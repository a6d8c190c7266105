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
    #[inline]
    pub fn block(&mut self, slot: Slot, io: Nanos, now: Nanos) -> Nanos {
        let wake = self.devices.map_or(now.saturating_add(io), |devices| self.queue(devices, io, now));
        self.wakes.push(Reverse((wake, self.sleeps, slot)));
        self.sleeps += 1;
        self.next_wake = self.next_wake.min(wake);
        wake - now
    }

    /// I/Os are served in the order issued, so the end of each is known at once.
    fn queue(&mut self, devices: usize, io: Nanos, now: Nanos) -> Nanos {
        let first_free = if self.device_ends.len() == devices { self.device_ends.pop() } else { None };
        let end = first_free.map_or(now, |free| free.0.max(now)).saturating_add(io);
        self.device_ends.push(Reverse(end));
        end
    }

    #[inline]
    pub fn wake(&mut self, now: Nanos) -> Option<Slot> {
        let Reverse((_, _, slot)) = (self.next_wake == now).then(|| self.wakes.pop())??;
        self.next_wake = self.wakes.peek().map_or(NEVER, |next| next.0.0);
        Some(slot)
    }
}
