//! A sweep's folder: a file for each finished cell and each model, named by its key.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};
use turnaround_core::error::{Context, Result};

use super::plan::Cell;
use crate::files::write_text;

/// A cell's figures under the keys of `--json`, or why it failed.
pub type Finding = Result<Map<String, Value>, String>;

pub struct Store {
    pub folder: PathBuf,
}

impl Store {
    pub fn open(folder: &Path) -> Result<Self> {
        let cannot = format!("cannot write {}", folder.display());
        ["cells", "models"].into_iter().try_for_each(|part| fs::create_dir_all(folder.join(part))).at(&cannot)?;
        Ok(Self { folder: folder.canonicalize().at(cannot)? })
    }

    fn path(&self, cell: &Cell) -> PathBuf {
        self.folder.join("cells").join(format!("{}.json", cell.key))
    }

    pub fn model_path(&self, key: &str) -> PathBuf {
        self.folder.join("models").join(format!("{key}.safetensors"))
    }

    /// The orders, the script and the logs of job arrays.
    pub fn slurm_folder(&self) -> PathBuf {
        self.folder.join("slurm")
    }

    /// `None` also for a file that is damaged, so that the cell runs again.
    pub fn get(&self, cell: &Cell) -> Option<Finding> {
        serde_json::from_slice(&fs::read(self.path(cell)).ok()?).ok()
    }

    pub fn put(&self, cell: &Cell, finding: &Finding) -> Result<()> {
        write_text(&self.path(cell), &serde_json::json!(finding).to_string())
    }

    /// The cells still to run. Those that failed before get another try.
    pub fn reopen(&self, cells: &[Cell]) -> Vec<Cell> {
        let open = Vec::from_iter(cells.iter().filter(|cell| !matches!(self.get(cell), Some(Ok(_)))).cloned());
        open.iter().for_each(|cell| _ = fs::remove_file(self.path(cell)));
        open
    }
}
