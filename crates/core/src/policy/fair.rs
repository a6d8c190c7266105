//! What Linux's two fair schedulers share: weights, virtual time, and the growth of slices with the CPUs.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::job::{Declared, Slot};
use crate::time::Nanos;

/// Of the nice levels from −20 to 19.
const WEIGHTS: [u32; 40] = [
    88761, 71755, 56483, 46273, 36291, 29154, 23254, 18705, 14949, 11916, 9548, 7620, 6100, 4904, 3906, 3121, 2501,
    1991, 1586, 1277, 1024, 820, 655, 526, 423, 335, 272, 215, 172, 137, 110, 87, 70, 56, 45, 36, 29, 23, 18, 15,
];
/// A nanosecond at nice 0 is 2 to this power.
const FRACTION_BITS: u32 = 20;

/// CPU time ÷ weight.
pub type Virtual = i128;

pub fn in_nanos(time: Virtual) -> Nanos {
    (time.max(0) >> FRACTION_BITS).try_into().unwrap_or(Nanos::MAX)
}

#[derive(Clone, Copy)]
pub struct Weight {
    pub value: u32,
    per_nanosecond: u32,
}

impl Weight {
    pub const NORMAL: Self = Self { value: 1024, per_nanosecond: 1 << FRACTION_BITS };

    pub fn of(job: &Declared) -> Self {
        let value = WEIGHTS[(job.nice.unwrap_or(0.0) + 20.0) as usize];
        Self { value, per_nanosecond: (1024 << FRACTION_BITS) / value }
    }

    pub fn to_virtual(self, time: Nanos) -> Virtual {
        i128::from(time) * i128::from(self.per_nanosecond)
    }
}

/// Linux lengthens its default slices with the logarithm of the CPUs, up to eight of them.
pub fn scaled(default: Nanos, cpus: usize) -> Nanos {
    default * u64::from(1 + cpus.clamp(1, 8).ilog2())
}

/// Jobs by a virtual time, and then by a ticket.
#[derive(Default)]
pub struct Timeline(BinaryHeap<Reverse<(Virtual, u64, Slot)>>);

impl Timeline {
    pub fn push(&mut self, time: Virtual, ticket: u64, slot: Slot) {
        self.0.push(Reverse((time, ticket, slot)));
    }

    pub fn first(&self) -> Option<Slot> {
        self.0.peek().map(|first| first.0.2)
    }

    pub fn pop(&mut self) -> Option<Slot> {
        self.0.pop().map(|first| first.0.2)
    }

    pub fn sorted(&self) -> impl Iterator<Item = Slot> {
        self.0.clone().into_sorted_vec().into_iter().rev().map(|entry| entry.0.2)
    }
}
