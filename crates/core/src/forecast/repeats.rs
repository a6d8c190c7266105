//! Run times that a job may repeat all but exactly: those of recent jobs like it, and its time limit.

use super::bins::ByEdge;
use super::simd::sum;

/// How many of a history's run times are kept.
pub const RECENT: usize = 8;
pub const REPEATS: usize = 2 * RECENT;
/// Each is spread evenly over this much log time.
const WIDTH: f32 = 0.02;

/// Log times, the latest first.
pub type RecentRuns = [f32; RECENT];

/// A part of a distribution.
#[derive(Debug, Clone, Copy, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Repeats {
    pub weights: [f32; REPEATS],
    pub log_times: [f32; REPEATS],
}

impl Repeats {
    /// The chance that a repeat of `repeated` outlasts `log_time`.
    #[inline(always)]
    pub fn chance(repeated: f32, log_time: f32) -> f32 {
        (0.5 + (repeated - log_time) * (1.0 / WIDTH)).clamp(0.0, 1.0)
    }

    #[inline(always)]
    pub fn outlasts(&self, log_time: f32) -> f32 {
        let mut parts = self.weights;
        parts.iter_mut().zip(self.log_times).for_each(|(part, repeated)| *part *= Self::chance(repeated, log_time));
        sum(&parts)
    }

    /// Each is taken for a point, which saves time.
    #[inline(always)]
    pub fn add_to(&self, outlasts: &mut ByEdge, log_edges: &ByEdge) {
        for (&weight, &repeated) in self.weights.iter().zip(&self.log_times) {
            for (chance, &edge) in outlasts.iter_mut().zip(log_edges) {
                *chance += if edge < repeated { weight } else { 0.0 };
            }
        }
    }
}
