//! The folder in which the adviser keeps its state and its model.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use turnaround_core::admission::slurm::advice::{Policy, Trust};
use turnaround_core::error::{Context, Result, fail};
use turnaround_core::forecast::Model;
use turnaround_core::time::Nanos;

use super::model;
use crate::files::write_atomically;

const FORMAT: u64 = 1;
const STATE_FILE: &str = "state.json";
const MODEL_FILE: &str = "model.safetensors";

/// Every value that a job or its array has been given.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Given {
    pub site_factors: BTreeSet<u32>,
    pub soft_minutes: BTreeSet<u64>,
}

/// Its fields are the file's keys. Times are nanoseconds since 1970, by the controller's clock.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    pub policy: Option<Policy>,
    /// What the adviser was asked for when it last trained.
    pub trained_for: String,
    pub next_training: Nanos,
    /// The saved model has the jobs that ended before this.
    pub learned_until: Nanos,
    pub trust: Trust,
    /// By the number of the job.
    pub given: BTreeMap<u64, Given>,
}

/// No other adviser can have the folder while this exists.
pub struct StateFolder {
    path: PathBuf,
    _lock: File,
}

impl StateFolder {
    pub fn open(path: &Path) -> Result<Self> {
        let lock = fs::create_dir_all(path).and_then(|()| File::create(path.join("lock"))).at(path.display())?;
        match lock.try_lock() {
            Ok(()) => Ok(Self { path: path.to_owned(), _lock: lock }),
            Err(TryLockError::WouldBlock) => fail!("another adviser is running with {}; stop it first", path.display()),
            Err(TryLockError::Error(cause)) => Err(cause).at(path.display()),
        }
    }

    pub fn state(&self) -> Result<State> {
        let path = self.path.join(STATE_FILE);
        if !path.exists() {
            return Ok(State::default());
        }
        let state: serde_json::Value =
            serde_json::from_slice(&fs::read(&path).at(path.display())?).at(path.display())?;
        if let Some(newer) = state["format"].as_u64().filter(|&format| format > FORMAT) {
            fail!("{}: it has format {newer}, newer than {FORMAT}; upgrade turnaround", path.display());
        }
        serde_json::from_value(state).at(path.display())
    }

    pub fn save(&self, state: &State) -> Result<()> {
        #[derive(Serialize)]
        struct Versioned<'a> {
            format: u64,
            #[serde(flatten)]
            state: &'a State,
        }
        write_atomically(&self.path.join(STATE_FILE), |out| {
            Ok(serde_json::to_writer(out, &Versioned { format: FORMAT, state })?)
        })
    }

    pub fn model(&self) -> Result<Option<Model>> {
        Some(self.path.join(MODEL_FILE)).filter(|path| path.exists()).map(|path| model::load(&path)).transpose()
    }

    pub fn save_model(&self, model: &Model) -> Result<()> {
        model::save(model, &self.path.join(MODEL_FILE))
    }
}
