//! An MLFQ as a table that can be printed, edited and loaded.

use super::queues::MOST_QUEUES;
use crate::time::{NEVER, Nanos};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Level {
    /// Above zero; [`NEVER`] for one that does not end.
    pub quantum: Nanos,
    /// Quanta that a job may use here before it drops a level; 0 for no limit.
    pub allotment: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Table {
    /// Top level first.
    pub levels: Vec<Level>,
    /// Every job returns to the top at each multiple of this.
    pub boost: Option<Nanos>,
    /// Starting an I/O renews a job's quantum and allotment.
    pub io_stay: bool,
    /// A job returns from I/O to the head of its queue.
    pub io_bump: bool,
}

impl Table {
    pub const MOST_LEVELS: usize = MOST_QUEUES;

    /// One quantum at each level, and no boost.
    pub fn of_quanta(quanta: impl IntoIterator<Item = Nanos>) -> Self {
        let levels = quanta.into_iter().map(|quantum| Level { quantum, allotment: 1 }).collect();
        Self { levels, boost: None, io_stay: false, io_bump: false }
    }

    pub fn quanta(&self) -> Vec<Nanos> {
        self.levels.iter().map(|level| level.quantum).collect()
    }

    pub fn checked(self) -> Result<Self, String> {
        match self.levels.len() {
            1..=Self::MOST_LEVELS => Ok(self),
            count => Err(format!("an MLFQ has 1 to {} levels, not {count}", Self::MOST_LEVELS)),
        }
    }

    /// The turns of a job that has the machine to itself.
    pub(super) fn turns(&self, run: Nanos) -> u64 {
        match self.boost.filter(|&boost| boost < NEVER) {
            Some(boost) => (run / boost).saturating_mul(self.turns_down(boost)) + self.turns_down(run % boost),
            None => self.turns_down(run),
        }
    }

    fn turns_down(&self, mut left: Nanos) -> u64 {
        let mut turns = 0;
        for (index, level) in self.levels.iter().enumerate() {
            let allowed = level.quantum.saturating_mul(level.allotment);
            if left <= allowed || level.allotment == 0 || index + 1 == self.levels.len() {
                return turns + left.div_ceil(level.quantum);
            }
            left -= allowed;
            turns += level.allotment;
        }
        turns
    }
}
