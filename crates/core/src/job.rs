//! What a job declares when it arrives: all that an honest policy may know about it.

use crate::time::Nanos;

/// Sizes in bytes from a program's ELF file. A missing section is 0.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Sections {
    pub text: u64,
    pub data: u64,
    pub rodata: u64,
    pub bss: u64,
    /// The whole file.
    pub size: u64,
}

impl Sections {
    pub const NAMES: [&str; 5] = ["text", "data", "rodata", "bss", "size"];

    pub fn sizes(&self) -> [u64; 5] {
        [self.text, self.data, self.rodata, self.bss, self.size]
    }
}

pub const MOST_FEATURES: usize = 8;

/// Many jobs declare the same, so a trace keeps each distinct value once. Unknown text is empty.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Declared {
    pub program: String,
    pub user: String,
    pub input_type: String,
    /// Finite and not negative.
    pub input_size: Option<f64>,
    pub sections: Sections,
    pub priority: Option<f64>,
    /// These three are as the trace has them, and NaN for text. The policies that use them check them.
    pub nice: Option<f64>,
    pub tickets: Option<f64>,
    pub queue: Option<f64>,
    /// Memory in KiB. A Pro-log's is measured, so no forecast may use it.
    pub storage: Option<f64>,
    pub requested: Option<Nanos>,
    /// It is known to have no time limit of its own, as opposed to one that was not recorded.
    pub unlimited: bool,
    /// Processors.
    pub width: Option<u32>,
    pub gpus: u32,
    /// The values of the columns that the user chose as features.
    pub features: Box<[String]>,
    /// Known only where jobs can be told to be identical, as `run`'s commands can.
    pub own_past: Option<OwnPast>,
}

/// How long the very same job took in earlier runs.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct OwnPast {
    pub log_run: f32,
    /// The mean distance of the runs from that, in log time.
    pub scatter: f32,
}

impl Declared {
    pub fn ticket_count(&self) -> u32 {
        self.tickets.map_or(100, |tickets| tickets as u32)
    }

    /// A request of zero is none.
    pub fn requested_time(&self) -> Option<Nanos> {
        self.requested.filter(|&time| time > 0)
    }
}

/// A job as a policy sees it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Arrival {
    /// When the trace says that it was submitted, before any stretching to a load.
    pub submitted: Nanos,
    /// Its row in the trace, from 0, among the jobs that were kept.
    pub row: u32,
    /// Its place in the trace's list of [`Declared`] values.
    pub declared: u32,
}

/// Names an unfinished job. Slots are handed out from 0 upwards, and used again once their job has finished.
pub type Slot = usize;

/// Keeps `value` for a job that has just been given `slot`.
#[inline(always)]
pub fn put<T>(by_slot: &mut Vec<T>, slot: Slot, value: T) {
    match by_slot.get_mut(slot) {
        Some(place) => *place = value,
        None => by_slot.push(value),
    }
}

/// As [`put`], where the indices need not start at 0. Those that are passed over are never read.
pub fn put_beyond<T: Copy>(by_index: &mut Vec<T>, index: usize, value: T) {
    by_index.resize(by_index.len().max(index + 1), value);
    by_index[index] = value;
}
