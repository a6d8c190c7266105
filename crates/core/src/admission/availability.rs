//! What is free, and when the running jobs are expected to end.

use crate::time::Nanos;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Need {
    /// Processors, or storage.
    pub amount: u64,
    pub devices: u32,
}

impl Need {
    pub fn fits(self, room: Self) -> bool {
        self.amount <= room.amount && self.devices <= room.devices
    }
}

#[derive(Clone)]
pub struct Availability {
    pub now: Nanos,
    pub capacity: u64,
    free: Need,
    /// Expected end, job and need; the latest end first.
    plan: Vec<(Nanos, usize, Need)>,
    /// By job: its expected end while it is in the plan.
    ends: Vec<Option<Nanos>>,
    started: Vec<usize>,
}

impl Availability {
    pub fn new(capacity: Need, jobs: usize) -> Self {
        Self {
            now: 0,
            capacity: capacity.amount,
            free: capacity,
            plan: Vec::new(),
            ends: vec![None; jobs],
            started: Vec::new(),
        }
    }

    pub fn free(&self) -> Need {
        self.free
    }

    pub fn start(&mut self, job: usize, need: Need, estimate: Nanos) {
        self.hold(job, need, self.now.saturating_add(estimate.max(1)));
        self.started.push(job);
    }

    /// The earliest expected end at which `amount` is free, and how much more is free then.
    pub fn reservation(&self, amount: u64) -> (Nanos, u64) {
        let (mut free, mut shadow) = (self.free.amount, self.now);
        for &(end, _, need) in self.plan.iter().rev() {
            if free >= amount && end > shadow {
                break;
            }
            (free, shadow) = (free + need.amount, end);
        }
        (shadow, free.saturating_sub(amount))
    }

    /// The rest is for the emulator.
    pub fn hold(&mut self, job: usize, need: Need, end: Nanos) {
        assert!(need.fits(self.free), "a policy started a job that does not fit");
        self.free = Need { amount: self.free.amount - need.amount, devices: self.free.devices - need.devices };
        self.plan.insert(self.place(end, job), (end, job, need));
        self.ends[job] = Some(end);
    }

    pub fn release(&mut self, job: usize) {
        if let Some(end) = self.ends[job].take() {
            let (.., need) = self.plan.remove(self.place(end, job));
            self.free = Need { amount: self.free.amount + need.amount, devices: self.free.devices + need.devices };
        }
    }

    /// A job whose expected end has come, and that end.
    pub fn due(&self) -> Option<(usize, Nanos)> {
        self.plan.last().filter(|held| held.0 <= self.now).map(|&(end, job, _)| (job, end))
    }

    pub fn take_started(&mut self) -> impl Iterator<Item = usize> {
        self.started.drain(..)
    }

    fn place(&self, end: Nanos, job: usize) -> usize {
        self.plan.partition_point(|held| (held.0, held.1) > (end, job))
    }
}
