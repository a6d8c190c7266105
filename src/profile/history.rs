//! A Pro-log that grows a row at a time, and that several runs may share.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use turnaround_core::error::{Context, Result};

use super::pro_log::{self, COLUMNS, Row, locked};
use crate::trace::{self, ReadOptions, Trace};

pub struct History {
    path: PathBuf,
    /// Starts each row's name, since numbers could clash with another run's.
    run: String,
    rows: u64,
}

impl History {
    /// With the runs that it holds, if any.
    pub fn open(path: &Path) -> Result<(Self, Option<Trace>)> {
        pro_log::check_place(path, true)?;
        let _lock = locked(path).at(path.display())?;
        let earlier =
            (pro_log::check(path, true)? > 0).then(|| trace::read(path, &ReadOptions::default())).transpose()?;
        let run = format!("{}-{}", jiff::Timestamp::now().as_second(), std::process::id());
        Ok((Self { path: path.to_owned(), run, rows: 0 }, earlier))
    }

    /// One write, so that not even SIGKILL leaves half a row.
    pub fn append(&mut self, row: &Row) -> Result<()> {
        self.rows += 1;
        let write = || {
            let (mut file, mut header, mut last) = (locked(&self.path)?, Vec::new(), [b'\n']);
            BufReader::new(&file).read_until(b'\n', &mut header)?;
            let length = file.metadata()?.len();
            if length > 0 {
                file.seek(SeekFrom::End(-1))?;
                file.read_exact(&mut last)?;
            }
            let has_priorities = header.iter().filter(|&&byte| byte == b',').count() + 1 == COLUMNS.len();
            let columns = COLUMNS.len() - usize::from(!has_priorities);
            let mut text = csv::Writer::from_writer(if last == *b"\n" { Vec::new() } else { vec![b'\n'] });
            if header.trim_ascii().is_empty() {
                text.write_record(&COLUMNS[..columns])?;
            }
            text.write_record(&row.cells(format!("{}-{}", self.run, self.rows))[..columns])?;
            // A full disk may take a part of it.
            file.write_all(&text.into_inner().map_err(io::Error::other)?).inspect_err(|_| _ = file.set_len(length))
        };
        write().at(format_args!("cannot write {}", self.path.display()))
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn no_row_is_lost_while_a_profile_is_appended() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("history.csv");
        let row = || Row { declared: Default::default(), cpu: 1_000_000, wall: 1_000_000, peak_kib: None, io: None };
        let (mut history, _) = History::open(&path).unwrap();
        let mut rows = 30;
        std::thread::scope(|scope| {
            let profiles = scope.spawn(|| (0..30).for_each(|_| pro_log::save(&path, true, &[row()]).unwrap()));
            while !profiles.is_finished() && rows < 2000 {
                history.append(&row()).unwrap();
                rows += 1;
            }
        });
        assert_eq!(std::fs::read_to_string(&path).unwrap().lines().count(), 1 + rows);
    }
}
