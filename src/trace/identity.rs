//! Hashes that identify jobs. Splits and stored models depend on them, so they must never change.

use turnaround_core::engine::Job;
use turnaround_core::job::Declared;
use turnaround_core::time::Nanos;
use xxhash_rust::xxh3::Xxh3Default;

use super::jobs::Trace;

fn hash(texts: &[&str], numbers: &[u64]) -> u64 {
    let mut hash = Xxh3Default::new();
    for text in texts {
        hash.update(text.as_bytes());
        hash.update(&[0]);
    }
    numbers.iter().for_each(|number| hash.update(&number.to_le_bytes()));
    hash.digest()
}

impl Trace {
    /// Equal for repeats of one program and input. A job with no input size is a repeat of nothing.
    pub fn repeat_key(&self, job: &Job) -> u64 {
        let declared = self.declared_by(job);
        match declared.input_size {
            Some(size) => hash(&[&declared.program, &declared.input_type], &[size.to_bits()]),
            None => hash(&[], &[job.known.row.into()]),
        }
    }

    pub fn fingerprint(&self, job: &Job) -> u64 {
        fingerprint(self.declared_by(job), job.known.submitted, job.run)
    }
}

/// Recognises a job in another file, wherever it stands there.
pub fn fingerprint(declared: &Declared, submitted: Nanos, run: Nanos) -> u64 {
    let numbers = [submitted, run, declared.input_size.map_or(0, f64::to_bits)];
    hash(&[&declared.program, &declared.user, &declared.input_type], &numbers)
}
