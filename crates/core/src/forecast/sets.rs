//! The paper's two networks, and how a set of jobs is shown to them. Stored models depend on the inputs here.

use serde::{Deserialize, Serialize};

use super::elman::Elman;
use crate::job::{Declared, Sections};
use crate::time::Nanos;

/// The jobs in one of the paper's sets.
pub const SET: usize = 9;
pub const SET_INPUTS: usize = 4 * SET;
pub const PROPOSER_INPUTS: usize = SET_INPUTS + 6;

/// A job of a set. Sets are sorted by burst.
#[derive(Debug, Clone, Copy)]
pub struct Member {
    /// True or forecast; above zero.
    pub burst: Nanos,
    pub sections: Sections,
    pub priority: Option<f64>,
}

impl Member {
    pub fn new(burst: Nanos, declared: &Declared) -> Self {
        Self { burst: burst.max(1), sections: declared.sections, priority: declared.priority }
    }
}

pub fn mean_burst(set: &[Member]) -> f64 {
    set.iter().map(|job| job.burst as f64).sum::<f64>() / set.len() as f64
}

/// Burst, `.data`, `.rodata` and `.text` of nine jobs, evenly spaced through the set. Bursts are shares of their
/// mean, so that a network serves jobs of any length.
pub fn set_inputs(set: &[Member]) -> Vec<f64> {
    let (mean, size) = (mean_burst(set), |bytes: u64| (bytes as f64).ln_1p() / 64.0);
    let job = |place: usize| {
        let Member { burst, sections, .. } = set[(2 * place + 1) * set.len() / (2 * SET)];
        [burst as f64 / mean / 2.0, size(sections.data), size(sections.rodata), size(sections.text)]
    };
    (0..SET).flat_map(job).collect()
}

/// Where the search for quanta stands when it comes to one queue.
pub struct QuantumQuery<'a> {
    pub set: &'a [Member],
    pub quanta: &'a [Nanos],
    pub queue: usize,
    /// The longest burst in the queue.
    pub longest: Nanos,
    /// Under `quanta`, in nanoseconds.
    pub mean_turnaround: f64,
}

impl QuantumQuery<'_> {
    /// The set; the quanta above, of and below the queue; the last turnaround; which queue it is; the set's size.
    pub fn inputs(&self) -> Vec<f64> {
        let quantum = |queue: usize| self.as_output(self.quanta[queue.min(self.quanta.len() - 1)]) / 4.0;
        let mut inputs = set_inputs(self.set);
        inputs.extend([self.queue.saturating_sub(1), self.queue, self.queue + 1].map(quantum));
        inputs.push((self.mean_turnaround / mean_burst(self.set)).ln());
        inputs.push((self.queue + 1) as f64 / self.quanta.len() as f64);
        inputs.push((self.set.len() as f64).ln() / 2.0);
        inputs
    }

    pub fn as_output(&self, quantum: Nanos) -> f64 {
        (quantum as f64 / self.longest as f64).ln()
    }

    pub fn as_quantum(&self, output: f64) -> Nanos {
        ((self.longest as f64 * output.clamp(-5.0, 5.0).exp()) as Nanos).max(1)
    }
}

/// A set is shown twice, so that the context layer has a use and one set's answer does not depend on the set before.
pub fn input_sequence(set: &[Member]) -> Vec<Vec<f64>> {
    vec![set_inputs(set); 2]
}

/// How one network's training went.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Training {
    pub optimiser: String,
    pub sets: usize,
    pub stopped_by: String,
    /// Mean squared errors, before training and after each epoch.
    pub training_errors: Vec<f64>,
    pub validation_errors: Vec<f64>,
    /// The epoch whose weights were kept.
    pub best_epoch: usize,
    /// Each hidden size that was tried, with its least validation error.
    pub hidden_sizes: Vec<(usize, f64)>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct SetNetworks {
    /// Gives the log of a set's mean turnaround under `dtq`, less its time in I/O, ÷ its mean burst.
    pub turnaround: Elman,
    /// Answers a [`QuantumQuery`].
    pub proposer: Elman,
    /// Of `turnaround`.
    pub training: Training,
    /// The training jobs' time in I/O ÷ their CPU time.
    pub io_share: f64,
}

impl SetNetworks {
    /// In nanoseconds. No input shows I/O, so its mean time is added: as known, or else at the usual share.
    pub fn mean_turnaround(&self, set: &[Member], mean_io: Option<f64>) -> f64 {
        let steps = self.turnaround.run(&input_sequence(set));
        mean_burst(set) * steps.last().map_or(0.0, |step| step.output).exp() + self.io_time(set, mean_io)
    }

    pub fn io_time(&self, set: &[Member], known: Option<f64>) -> f64 {
        known.unwrap_or(self.io_share * mean_burst(set))
    }
}
