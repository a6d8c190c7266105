//! Reading settings, and writing files so that a crash loses nothing.

mod draft;
mod programs;
mod stream;

use std::fs;
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use turnaround_core::error::{Context, Result, fail};

use draft::Draft;
pub use programs::find_program;

const MOST_SETTINGS_BYTES: u64 = 16 << 20;

/// A small file that a person writes.
pub fn read_text(path: &Path) -> Result<String> {
    let file = fs::File::open(path).at(path.display())?;
    let text = encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(file);
    let text = io::read_to_string(text.take(MOST_SETTINGS_BYTES + 1)).at(path.display())?;
    if text.len() as u64 > MOST_SETTINGS_BYTES {
        fail!("{}: longer than the limit of 16 MiB for such a file", path.display());
    }
    Ok(text)
}

/// `file:line` for a byte of its text.
pub fn place(path: &Path, text: &str, offset: usize) -> String {
    format!("{}:{}", path.display(), 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count())
}

pub fn parse_toml<T: serde::de::DeserializeOwned>(path: &Path, text: &str) -> Result<T> {
    toml::from_str(text).or_else(|cause| {
        let place = place(path, text, cause.span().map_or(0, |span| span.start));
        fail!("{place}: {}", cause.message().trim().replace('\n', "; "))
    })
}

pub fn read_toml<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T> {
    parse_toml(path, &read_text(path)?)
}

/// Replaces `path` whole or not at all. `-` is standard output.
pub fn write_atomically(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    write_boxed(path, Box::new(fill))
}

type Fill<'a> = Box<dyn FnOnce(&mut dyn Write) -> io::Result<()> + 'a>;

/// Not generic, so that it is compiled once and not for each caller.
fn write_boxed(path: &Path, fill: Fill) -> Result<()> {
    let buffered = |target: &mut dyn Write| {
        let mut out = BufWriter::with_capacity(1 << 16, target);
        fill(&mut out)?;
        out.flush()
    };
    if path == Path::new("-") {
        return stream::write(io::stdout().lock(), buffered).at("standard output");
    }
    replace(path, buffered).at(format_args!("cannot write {}", path.display()))
}

pub fn write_text(path: &Path, text: &str) -> Result<()> {
    write_atomically(path, |out| out.write_all(text.as_bytes()))
}

/// Fails if the folder that `path` would be written to is missing.
pub fn check_folder(path: &Path) -> Result<()> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs::metadata(folder).map(drop).at(format_args!("cannot write {}", path.display()))
}

fn replace(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|found| !found.is_file()) {
        // Renaming over a device or a pipe would destroy it.
        return stream::write(fs::OpenOptions::new().write(true).open(path)?, fill);
    }
    let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = target.parent().unwrap_or(Path::new("."));
    fs::metadata(folder)?;
    let mut draft = Draft::new_in(folder)?;
    if let Some(found) = existing {
        draft.file.set_permissions(found.permissions())?;
    }
    fill(&mut draft.file)?;
    draft.replace(&target)
}
