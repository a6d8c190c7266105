//! What `batch --save` writes and `--resume` reads.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use turnaround_core::admission::LearnedState;
use turnaround_core::error::{Context, Result, fail};

use crate::files;

/// What the adaptive policies have learned, by their names.
#[derive(Default, Serialize, Deserialize)]
pub struct SavedStates {
    format: u32,
    #[serde(flatten)]
    pub policies: BTreeMap<String, LearnedState>,
}

impl SavedStates {
    const FORMAT: u32 = 1;

    pub fn load(path: &Path) -> Result<Self> {
        let saved: Self = files::read_toml(path)?;
        if saved.format != Self::FORMAT {
            fail!("{}: it has format {}, and this version reads {}", path.display(), saved.format, Self::FORMAT);
        }
        let sums_to_one =
            |row: &[f64]| (row.iter().sum::<f64>() - 1.0).abs() < 1e-6 && row.iter().all(|&share| share >= 0.0);
        for (name, LearnedState { weights, probabilities }) in &saved.policies {
            if !sums_to_one(weights) || !probabilities.iter().flatten().all(|row| sums_to_one(row)) {
                fail!("{}: under `{name}`, the weights and each row of probabilities must sum to 1", path.display());
            }
        }
        Ok(saved)
    }

    pub fn save(policies: BTreeMap<String, LearnedState>, path: &Path) -> Result<()> {
        let text = toml::to_string(&Self { format: Self::FORMAT, policies }).at(path.display())?;
        files::write_text(path, &text)
    }
}
