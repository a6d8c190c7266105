//! What is remembered under one key: a user, a program, or a kind of job.

use crate::time::{NEVER, Nanos};

/// The GRU's units.
pub const STATE: usize = 16;

pub type State = [f32; STATE];

/// Run times are log times. The layout is also that of the model file.
#[derive(Debug, Clone, Copy, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct History {
    pub last_submitted: Nanos,
    /// When the job that finished last had been submitted.
    pub last_finisher_submitted: Nanos,
    pub finished: u32,
    pub pending: u32,
    /// The latest first.
    pub last: [f32; 3],
    pub mean: f32,
    pub variance: f32,
    /// The longest run, fading towards the later ones.
    pub peak: f32,
    pub state: State,
}

/// The mean and variance follow about this many runs.
const WINDOW: u32 = 16;

impl History {
    pub const EMPTY: Self = Self {
        last_submitted: NEVER,
        last_finisher_submitted: NEVER,
        finished: 0,
        pending: 0,
        last: [0.0; _],
        mean: 0.0,
        variance: 0.0,
        peak: 0.0,
        state: [0.0; _],
    };

    pub fn record(&mut self, submitted: Nanos, log_run: f32) {
        if self.finished == 0 {
            (self.last, self.peak) = ([log_run; _], log_run);
        }
        self.finished = self.finished.saturating_add(1);
        self.pending = self.pending.saturating_sub(1);
        self.last_finisher_submitted = submitted;
        self.last = [log_run, self.last[0], self.last[1]];
        let (share, surprise) = (1.0 / self.finished.min(WINDOW) as f32, log_run - self.mean);
        self.mean += share * surprise;
        self.variance = (1.0 - share) * (self.variance + share * surprise * surprise);
        self.peak = log_run.max(self.peak + (log_run - self.peak) / (2 * WINDOW) as f32);
    }
}
