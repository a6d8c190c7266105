//! One of a job's output streams. It is a pipe, since a file would be emptied by `echo > /dev/stdout`.

use std::io::{self, PipeReader, PipeWriter, Read, Write};

use nix::fcntl::{FcntlArg, OFlag, fcntl};
use tempfile::SpooledTempFile;

/// More goes to a temporary file.
const MOST_IN_MEMORY: usize = 256 << 10;
/// Half of what a pipe holds.
const CHUNK: usize = 32 << 10;

pub struct Capture {
    pub pipe: PipeReader,
    pub kept: SpooledTempFile,
    /// Why some of it could not be kept.
    pub fault: Option<io::Error>,
    since_look: usize,
    /// It writes too fast to be left until the next look. A slower one is, so that each line does not wake the runner.
    pub is_high_volume: bool,
}

impl Capture {
    pub fn new() -> io::Result<(Self, PipeWriter)> {
        let (pipe, writer) = io::pipe()?;
        fcntl(&pipe, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        Ok((
            Self {
                pipe,
                kept: SpooledTempFile::new(MOST_IN_MEMORY),
                fault: None,
                since_look: 0,
                is_high_volume: false,
            },
            writer,
        ))
    }

    /// It takes as much as the largest pipe holds, so that an endless writer cannot keep the runner here.
    pub fn drain(&mut self) {
        let mut chunk = [0; CHUNK];
        for _ in 0..32 {
            let Ok(count) = self.pipe.read(&mut chunk) else { return };
            self.since_look += count;
            self.is_high_volume &= count > 0;
            self.fault = self.kept.write_all(&chunk[..count]).err().or(self.fault.take());
            if count < CHUNK {
                return;
            }
        }
    }

    pub fn look(&mut self) {
        self.drain();
        self.is_high_volume = std::mem::take(&mut self.since_look) >= CHUNK;
    }
}
