//! A hidden file that takes its target's place once it is whole, and otherwise vanishes.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::interrupt;

pub struct Draft {
    pub file: File,
    path: PathBuf,
}

impl Draft {
    pub fn new_in(folder: &Path) -> io::Result<Self> {
        let mut cleanup = interrupt::cleanup();
        // Unlike `tempfile_in`, this leaves the permissions to the umask.
        let (file, path) = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?.keep()?;
        cleanup.files.push(path.clone());
        Ok(Self { file, path })
    }

    pub fn replace(self, target: &Path) -> io::Result<()> {
        self.file.sync_all()?;
        // Ctrl-C also ends the program that feeds a pipe, so what was read since may be cut short.
        drop(interrupt::cleanup());
        fs::rename(&self.path, target)
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let mut cleanup = interrupt::cleanup();
        _ = fs::remove_file(&self.path);
        cleanup.files.retain(|path| *path != self.path);
    }
}
