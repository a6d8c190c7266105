//! Writing to what cannot be replaced: standard output, a pipe or a device.

use std::io::{self, IsTerminal, Write};

use crate::printable::Escaping;

/// Notes a closed pipe here, since the CSV writer and others hide the kind of an error that they pass on.
struct Watched<W> {
    stream: W,
    is_closed: bool,
}

impl<W> Watched<W> {
    fn note<T>(&mut self, result: io::Result<T>) -> io::Result<T> {
        result.inspect_err(|cause| self.is_closed |= cause.kind() == io::ErrorKind::BrokenPipe)
    }
}

impl<W: Write> Write for Watched<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let result = self.stream.write(bytes);
        self.note(result)
    }

    fn flush(&mut self) -> io::Result<()> {
        let result = self.stream.flush();
        self.note(result)
    }
}

/// A reader such as `head` that has seen enough is no failure. `fill` must flush.
pub fn write(stream: impl Write + IsTerminal, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    if stream.is_terminal() {
        return fill(&mut Escaping::new(stream));
    }
    let mut watched = Watched { stream, is_closed: false };
    fill(&mut watched).or_else(|cause| if watched.is_closed { Ok(()) } else { Err(cause) })
}
