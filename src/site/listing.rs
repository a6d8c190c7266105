//! A table that `sacctmgr -P` printed.

use std::path::Path;
use std::sync::Arc;

use turnaround_core::error::{Error, Result};

use super::syntax::Setting;
use crate::trace::text::heading::Heading;
use crate::trace::text::lines::Lines;
use crate::trace::text::table::Table;

/// The filled cells of a row, each with its heading as the key.
pub struct Row {
    pub place: Arc<str>,
    /// With the heading in lower case, and without spaces.
    pub cells: Vec<(String, Setting)>,
}

impl Row {
    /// The first of these columns that is filled.
    pub fn cell(&self, names: &[&str]) -> Option<&Setting> {
        names.iter().find_map(|name| self.cells.iter().find(|cell| cell.0 == *name)).map(|cell| &cell.1)
    }

    pub fn text(&self, names: &[&str]) -> &str {
        self.cell(names).map_or("", |cell| &cell.value)
    }

    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::Failed(format!("{}: {cause}", self.place))
    }
}

pub struct Listing {
    pub columns: Vec<String>,
    pub rows: Vec<Row>,
}

/// It must have a column of each group in `needed`. `command` is the one that prints such a table.
pub fn read(path: &Path, text: &str, needed: &[&[&str]], command: &str) -> Result<Listing> {
    let source = path.display().to_string();
    let name = |heading: &Heading| format!("{}{}", heading.name, heading.unit);
    let weight = |heading: &Heading| usize::from(needed.iter().any(|names| names.contains(&name(heading).as_str())));
    // A file that a person has saved may well lack its last newline.
    let text = format!("{text}\n");
    let mut table = Table::open(Lines::new(&source, text.as_bytes())?, weight)?;
    let (headings, mut rows) = (table.headings().to_vec(), Vec::new());
    let columns = Vec::from_iter(headings.iter().map(name));
    if let Some(names) = needed.iter().find(|names| !columns.iter().any(|column| names.contains(&column.as_str()))) {
        return Err(table.missing(&format!("there is no column `{}`, as `{command}` prints", names[0])));
    }
    while table.advance()? {
        let place: Arc<str> = table.place().to_string().into();
        let mut cells = Vec::new();
        for (column, heading) in headings.iter().enumerate() {
            let value = table.text(column)?.trim().to_owned();
            let cell = Setting { place: place.clone(), key: heading.label.clone(), value };
            if cell.value.ends_with('+') {
                return Err(cell.error(format_args!("sacctmgr has cut it short; use `{command}`")));
            }
            cells.extend((!cell.value.is_empty()).then(|| (columns[column].clone(), cell)));
        }
        rows.push(Row { place, cells });
    }
    table.finish()?;
    Ok(Listing { columns, rows })
}
