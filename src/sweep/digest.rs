//! Hashes of the files that a sweep's results depend on.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::LazyLock;

use turnaround_core::error::{Context, Result};
use xxhash_rust::xxh3::Xxh3;

pub fn hash_file(hash: &mut Xxh3, path: &Path) -> io::Result<()> {
    let (mut file, mut chunk) = (File::open(path)?, vec![0; 1 << 16]);
    while let count @ 1.. = file.read(&mut chunk)? {
        hash.update(&chunk[..count]);
    }
    Ok(())
}

/// Of the running program. A version number would not do: two builds that share one can give different results.
pub fn program_digest() -> Result<String> {
    static DIGEST: LazyLock<Result<String>> = LazyLock::new(|| {
        let (mut hash, path) = (Xxh3::new(), std::env::current_exe().at("cannot find this program")?);
        hash_file(&mut hash, &path).at(path.display())?;
        Ok(format!("{:032x}", hash.digest128()))
    });
    DIGEST.clone()
}
