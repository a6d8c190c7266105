//! The output of jobs that have ended, until it is printed.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use super::runner::Output;

const ENDINGS: [&str; 2] = ["out", "err"];

/// A job's standard output and standard error.
pub enum Unprinted {
    Open(Box<Output>),
    /// It holds neither memory nor a descriptor, and outlasts the runner.
    Saved([PathBuf; 2]),
}

impl Unprinted {
    /// `None` if the stream is empty.
    pub fn stream(&mut self, stream: usize) -> io::Result<Option<Box<dyn Read + '_>>> {
        Ok(match self {
            Self::Open(output) => match output[stream].stream_position()? {
                0 => None,
                _ => Some(Box::new(output[stream].rewind().map(|()| &mut output[stream])?)),
            },
            Self::Saved(files) if !files[stream].exists() => None,
            Self::Saved(files) => Some(Box::new(File::open(&files[stream])?)),
        })
    }

    pub fn discard(self) {
        if let Self::Saved(files) = self {
            files.iter().for_each(|file| _ = fs::remove_file(file));
        }
    }
}

pub fn lengths(output: &mut Output) -> [u64; 2] {
    output.each_mut().map(|stream| stream.stream_position().unwrap_or(0))
}

/// Holds outputs under numbers. It is made when the first one is saved, and removed once it is empty.
pub struct OutputFolder {
    path: PathBuf,
    _temporary: Option<tempfile::TempDir>,
}

impl OutputFolder {
    pub fn beside(joblog: &Path) -> Self {
        Self { path: joblog.with_added_extension("turnaround-output"), _temporary: None }
    }

    pub fn temporary() -> io::Result<Self> {
        let folder = tempfile::tempdir()?;
        Ok(Self { path: folder.path().join("output"), _temporary: Some(folder) })
    }

    fn files(&self, number: usize) -> [PathBuf; 2] {
        ENDINGS.map(|ending| self.path.join(format!("{number}.{ending}")))
    }

    /// An output that cannot be saved stays as it is.
    pub fn save(&self, number: usize, mut output: Output) -> Unprinted {
        let (files, lengths) = (self.files(number), lengths(&mut output));
        let mut save = |stream: usize| {
            fs::create_dir_all(&self.path)?;
            output[stream].rewind()?;
            io::copy(&mut output[stream], &mut File::create(&files[stream])?).map(drop)
        };
        if (0..2).filter(|&stream| lengths[stream] > 0).try_for_each(&mut save).is_ok() {
            return Unprinted::Saved(files);
        }
        Unprinted::Saved(files).discard();
        output.iter_mut().for_each(|stream| _ = stream.seek(io::SeekFrom::End(0)));
        Unprinted::Open(Box::new(output))
    }

    /// What an earlier run left, by number.
    pub fn left_over(&self) -> std::collections::BTreeMap<usize, Unprinted> {
        let number = |entry: fs::DirEntry| {
            let name = entry.file_name();
            name.to_str()?.split_once('.').filter(|(_, ending)| ENDINGS.contains(ending))?.0.parse().ok()
        };
        let numbers = fs::read_dir(&self.path).into_iter().flatten().flatten().filter_map(number);
        numbers.map(|number| (number, Unprinted::Saved(self.files(number)))).collect()
    }
}

impl Drop for OutputFolder {
    fn drop(&mut self) {
        _ = fs::remove_dir(&self.path);
    }
}
