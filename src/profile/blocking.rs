//! What a run used, and the I/O that stands for its waiting in the emulator.

use turnaround_core::time::{MICROSECOND, MILLISECOND, Nanos};

#[derive(Debug, Clone, Copy, Default)]
pub struct Usage {
    /// User and system time, with that of its threads and of the children it waited for. Above zero.
    pub cpu: Nanos,
    pub wall: Nanos,
    pub peak_kib: u64,
    /// The part of `cpu` that its main thread used.
    pub main_cpu: Nanos,
    /// The part of `wall` in which its main thread was ready, but had no CPU.
    pub queued: Nanos,
    /// How often its main thread gave up the CPU by itself.
    pub voluntary_switches: u64,
}

/// A job blocks for `length` after each `every` of CPU time, except at its very end.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Io {
    pub every: Nanos,
    pub length: Nanos,
}

impl Usage {
    /// `None` for a run that did not really block, or whose blocking cannot be told from a busy machine.
    pub fn io(&self) -> Option<Io> {
        // The kernel forgets how long other threads and children queued for a CPU.
        if self.cpu.saturating_sub(self.main_cpu) > 5 * MILLISECOND + self.cpu / 10 {
            return None;
        }
        let ready = self.cpu + self.queued;
        let blocked = self.wall.saturating_sub(ready);
        // Every process switches once to exit, and may do so again to change CPUs as it starts.
        // Starting up, interrupts and a hypervisor also take wall time, so a second switch needs a long wait.
        let noise = match self.voluntary_switches {
            0 | 1 => return None,
            2 => 3 * MILLISECOND + ready / 10,
            _ => 500 * MICROSECOND + ready / 100,
        };
        if blocked <= noise {
            return None;
        }
        Io::spread(self.cpu, blocked, self.voluntary_switches - 1)
    }
}

impl Io {
    /// `blocks` even spells within `cpu`, which is above zero.
    pub fn spread(cpu: Nanos, blocked: Nanos, blocks: u64) -> Option<Self> {
        let every = cpu.div_ceil(blocks + 1);
        // Whole nanoseconds cannot give every count; the total stays right.
        Some(Self { every, length: blocked.checked_div((cpu - 1) / every)?.max(1) })
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};
    use turnaround_core::time::SECOND;

    use super::*;

    fn usage(cpu: Nanos, queued: Nanos, asleep: Nanos, voluntary_switches: u64) -> Usage {
        Usage { cpu, main_cpu: cpu, wall: cpu + queued + asleep, queued, voluntary_switches, peak_kib: 0 }
    }

    #[test]
    fn the_emulator_blocks_as_often_and_as_long_as_the_run_did() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        for _ in 0..10_000 {
            let (cpu, queued) = (random.random_range(MILLISECOND..SECOND), random.random_range(0..SECOND));
            let (blocks, asleep) = (random.random_range(1..500), random.random_range(SECOND..9 * SECOND));
            let io = usage(cpu, queued, asleep, blocks + 1).io().unwrap();
            assert_eq!((cpu - 1) / io.every, blocks);
            assert!(asleep.abs_diff(blocks * io.length) < blocks);
        }
    }

    #[test]
    fn a_busy_machine_is_not_io() {
        assert_eq!(usage(SECOND, 3 * SECOND, MILLISECOND, 9).io(), None);
        assert_eq!(usage(SECOND, 0, SECOND, 1).io(), None);
        assert_eq!(usage(SECOND, 0, 50 * MILLISECOND, 2).io(), None);
        let joins_a_thread = Usage { main_cpu: MILLISECOND, ..usage(SECOND, 0, SECOND, 3) };
        assert_eq!(joins_a_thread.io(), None);
    }
}
