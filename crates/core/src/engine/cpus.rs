//! The CPUs of a replay. No operation takes longer than the logarithm of their number.

use super::machine::MOST_CPUS;
use super::tournament::Tournament;
use crate::job::Slot;
use crate::time::{NEVER, Nanos};

pub const NOBODY: usize = usize::MAX;

#[derive(Clone, Copy)]
pub struct Cpu {
    /// The running job, or `NOBODY`.
    pub slot: Slot,
    /// The number of the job that it holds or last held.
    pub job: usize,
    /// When work begins, after any switch.
    pub from: Nanos,
    pub until: Nanos,
    pub pick_number: u64,
}

impl Cpu {
    pub const FRESH: Self = Self { slot: NOBODY, job: NOBODY, from: 0, until: NEVER, pick_number: 0 };
}

/// CPUs by number, with a bit for each and one for each word of those.
struct CpuSet {
    words: [u64; MOST_CPUS / 64],
    used_words: u64,
}

impl CpuSet {
    const EMPTY: Self = Self { words: [0; _], used_words: 0 };

    #[inline(always)]
    fn insert(&mut self, cpu: usize) {
        self.words[cpu / 64 % 64] |= 1 << (cpu % 64);
        self.used_words |= 1 << (cpu / 64 % 64);
    }

    #[inline(always)]
    fn remove(&mut self, cpu: usize) {
        let word = &mut self.words[cpu / 64 % 64];
        *word &= !(1 << (cpu % 64));
        self.used_words &= !(u64::from(*word == 0) << (cpu / 64 % 64));
    }

    #[inline(always)]
    fn lowest(&self) -> Option<usize> {
        let word = self.used_words.trailing_zeros() as usize;
        Some(64 * word + self.words.get(word)?.trailing_zeros() as usize)
    }

    fn iter(&self) -> impl Iterator<Item = usize> {
        let bits = |word: u64| {
            let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
            rests.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as usize)
        };
        bits(self.used_words).flat_map(move |word| bits(self.words[word]).map(move |bit| 64 * word + bit))
    }
}

/// A single CPU needs none of the indexes, so they are not kept up for it.
pub struct Cpus {
    all: Vec<Cpu>,
    free: CpuSet,
    free_count: usize,
    /// When each slice ends.
    ends: Tournament<Nanos>,
    /// The greatest standing is the least key. It is brought up to date only when it is asked.
    standings: Tournament<u128>,
    stale_standings: CpuSet,
}

impl Cpus {
    pub fn new(count: usize) -> Self {
        let mut free = CpuSet::EMPTY;
        (0..count).for_each(|cpu| free.insert(cpu));
        let (ends, standings) = (Tournament::new(count, NEVER), Tournament::new(count, u128::MAX));
        Self { all: vec![Cpu::FRESH; count], free, free_count: count, ends, standings, stale_standings: CpuSet::EMPTY }
    }

    #[inline(always)]
    pub fn get(&self, cpu: usize) -> &Cpu {
        &self.all[cpu]
    }

    #[inline(always)]
    pub fn free_count(&self) -> usize {
        self.free_count
    }

    #[inline(always)]
    pub fn busy_count(&self) -> usize {
        self.all.len() - self.free_count
    }

    #[inline(always)]
    pub fn lowest_free(&self) -> usize {
        self.free.lowest().expect("no more jobs are picked than CPUs are free")
    }

    /// The next end of a slice, and the lowest CPU that has it.
    #[inline(always)]
    pub fn next_end(&self) -> (Nanos, usize) {
        if let [only] = &self.all[..] { (only.until, 0) } else { self.ends.least() }
    }

    #[inline(always)]
    pub fn occupy(&mut self, cpu: usize, state: Cpu) {
        self.all[cpu] = state;
        self.free_count -= 1;
        if self.all.len() > 1 {
            self.free.remove(cpu);
            self.stale_standings.insert(cpu);
            self.ends.set(cpu, state.until);
        }
    }

    #[inline(always)]
    pub fn vacate(&mut self, cpu: usize) {
        (self.all[cpu].slot, self.all[cpu].until) = (NOBODY, NEVER);
        self.free_count += 1;
        if self.all.len() > 1 {
            self.free.insert(cpu);
            self.stale_standings.insert(cpu);
            self.ends.set(cpu, NEVER);
        }
    }

    /// It stops at the last one, and CPUs fill from the lowest, so it is quick while few are busy.
    pub fn busy(&self) -> impl Iterator<Item = usize> {
        (0..self.all.len()).filter(|&cpu| self.all[cpu].slot != NOBODY).take(self.busy_count())
    }

    /// The busy CPU with the greatest `standing`.
    pub fn last(&mut self, now: Nanos, standing: impl Fn(&Cpu) -> (u64, u64)) -> Option<usize> {
        let stale = std::mem::replace(&mut self.stale_standings, CpuSet::EMPTY);
        for cpu in stale.iter() {
            let state = &self.all[cpu];
            if state.slot == NOBODY {
                self.standings.set(cpu, u128::MAX);
                continue;
            }
            let (first, second) = standing(&Cpu { from: state.from.min(now), ..*state });
            self.standings.set(cpu, u128::from(!first) << 64 | u128::from(!(second + 1)));
            if state.from > now {
                // Time passes in a switch, and no work is done.
                self.stale_standings.insert(cpu);
            }
        }
        (self.busy_count() > 0).then(|| self.standings.least().1)
    }
}
