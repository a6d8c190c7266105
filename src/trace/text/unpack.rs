//! From a file, gzipped or not, to UTF-8.

use std::fs::File;
use std::io::{self, Cursor, ErrorKind, Read, Take};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use turnaround_core::error::{Context, Result};

use crate::trace::limits::{GZIP_FREE_BYTES, GZIP_RATIO};

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// The input's name for messages, and its bytes. `-` is standard input.
pub fn open(path: &Path) -> Result<(String, Box<dyn Read>)> {
    if path == Path::new("-") {
        return Ok(("standard input".to_owned(), Box::new(io::stdin().lock())));
    }
    let file = File::open(path).at(format_args!("cannot read {}", path.display()))?;
    Ok((path.display().to_string(), Box::new(file)))
}

pub fn text<'a>(mut input: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let mut magic = Vec::new();
    input.by_ref().take(GZIP_MAGIC.len() as u64).read_to_end(&mut magic)?;
    let is_gzip = magic == GZIP_MAGIC;
    let whole = Cursor::new(magic).chain(input);
    let bytes: Box<dyn Read> = match is_gzip {
        true => Box::new(Gunzip { decoder: MultiGzDecoder::new(whole.take(u64::MAX)), unpacked: 0 }),
        false => Box::new(whole),
    };
    Ok(Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)))
}

struct Gunzip<R> {
    /// `Take` is here to count the packed bytes.
    decoder: MultiGzDecoder<Take<R>>,
    unpacked: u64,
}

impl<R: Read> Read for Gunzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.decoder.read(buffer).map_err(|cause| match cause.kind() {
            ErrorKind::UnexpectedEof => io::Error::other("the gzip data is cut off; copy or download it again"),
            ErrorKind::InvalidInput | ErrorKind::InvalidData => {
                io::Error::other(format!("the gzip data is damaged ({cause})"))
            }
            _ => cause,
        })?;
        self.unpacked += count as u64;
        let packed = u64::MAX - self.decoder.get_ref().limit();
        if self.unpacked > GZIP_FREE_BYTES && self.unpacked / GZIP_RATIO > packed {
            return Err(io::Error::other(format!(
                "the gzip data unpacks to more than the limit of {GZIP_RATIO} times its size; \
                 if it is a real trace, unpack it first"
            )));
        }
        Ok(count)
    }
}
