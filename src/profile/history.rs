//! A Pro-log that grows a row at a time, and that several runs may share.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use turnaround_core::error::{Context, Result};
use turnaround_core::time::{MILLISECOND, Nanos};

use super::pro_log::{self, Earlier, Layout, Row, locked};
use crate::trace::text::number;
use crate::trace::{self, ReadOptions, Trace, unmarked};

pub struct History {
    path: PathBuf,
    /// Starts each row's name, since numbers could clash with another run's.
    run: String,
    rows: u64,
}

/// The runs that a history holds, the oldest first.
#[derive(Default)]
pub struct Past {
    pub trace: Trace,
    /// One for each of its jobs.
    pub details: Vec<Details>,
}

/// What a row says beyond a trace. A row of `profile`, or of an earlier release, has no command.
#[derive(Default, Clone)]
pub struct Details {
    pub wall: Option<Nanos>,
    pub command: String,
    pub file_bytes: String,
}

impl Past {
    fn read(path: &Path, Earlier { rows, layout, .. }: &Earlier) -> Result<Self> {
        let trace = trace::read(path, &ReadOptions::default())?;
        let mut by_name = FxHashMap::default();
        for row in rows {
            let text = |heading| unmarked(&String::from_utf8_lossy(layout.cell(row, heading))).to_owned();
            let wall = number::scaled(layout.cell(row, "wall_ms"), MILLISECOND).ok().filter(|&wall| wall > 0);
            let details = Details { wall, command: text("command"), file_bytes: text("file_bytes") };
            // Rows that share a name cannot be told apart.
            by_name.entry(text("job")).and_modify(|twin| *twin = Details::default()).or_insert(details);
        }
        let details = trace.jobs.iter().map(|job| by_name.remove(&*trace.name_of(job)).unwrap_or_default()).collect();
        Ok(Self { trace, details })
    }
}

impl History {
    pub fn open(path: &Path) -> Result<(Self, Past)> {
        pro_log::check_place(path, true)?;
        let _lock = locked(path).at(path.display())?;
        let earlier = pro_log::earlier(path, true)?;
        let past = if earlier.rows.is_empty() { Past::default() } else { Past::read(path, &earlier)? };
        let run = format!("{}-{}", jiff::Timestamp::now().as_second(), std::process::id());
        Ok((Self { path: path.to_owned(), run, rows: 0 }, past))
    }

    /// One write, so that not even SIGKILL leaves half a row. A file that lacks some of its columns is replaced whole.
    pub fn append(&mut self, row: Row) -> Result<()> {
        self.rows += 1;
        let (path, name, rows) = (&self.path, format!("{}-{}", self.run, self.rows), [row]);
        let cannot_write = format_args!("cannot write {}", path.display());
        let mut file = locked(path).at(cannot_write)?;
        let layout = pro_log::reader(&file).byte_headers().ok().and_then(Layout::of);
        let Some(layout) = layout.filter(|layout| layout.widened_for(&rows) == *layout) else {
            return pro_log::write(path, &pro_log::earlier(path, true)?, &rows, [name].into_iter());
        };
        let write = || {
            let (length, mut last) = (file.seek(SeekFrom::End(-1))? + 1, [0]);
            file.read_exact(&mut last)?;
            let mut text = csv::Writer::from_writer(if last == *b"\n" { Vec::new() } else { vec![b'\n'] });
            text.write_record(rows[0].cells(name, &layout))?;
            // A full disk may take a part of it.
            file.write_all(&text.into_inner().map_err(io::Error::other)?).inspect_err(|_| _ = file.set_len(length))
        };
        write().at(cannot_write)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn no_row_is_lost_while_a_profile_is_appended() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("history.csv");
        let row = || Row { cpu: 1_000_000, wall: 1_000_000, ..Row::default() };
        let (mut history, _) = History::open(&path).unwrap();
        let mut rows = 30;
        std::thread::scope(|scope| {
            let profiles = scope.spawn(|| (0..30).for_each(|_| pro_log::save(&path, true, &[row()]).unwrap()));
            while !profiles.is_finished() && rows < 2000 {
                history.append(row()).unwrap();
                rows += 1;
            }
        });
        assert_eq!(std::fs::read_to_string(&path).unwrap().lines().count(), 1 + rows);
    }
}
