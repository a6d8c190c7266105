//! A Pro-log that grows a row at a time, and that several runs may share.

use std::fs::{File, OpenOptions};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::pro_log::{self, COLUMNS, Row};
use crate::error::{Context, Result};
use crate::trace::{self, ReadOptions, Trace};

pub struct History {
    path: PathBuf,
    /// Starts each row's name, since numbers could clash with another run's.
    run: String,
    rows: u64,
}

/// Opened afresh each time, since `profile --append` replaces the file.
fn locked(path: &Path) -> io::Result<File> {
    let file = OpenOptions::new().read(true).append(true).create(true).open(path)?;
    file.lock().map(|()| file)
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
