//! Finding a program as a shell would.

use std::path::{Path, PathBuf};

/// A name with a folder stands as it is, and any other is looked up on `PATH`.
pub fn find_program(name: &Path) -> Option<PathBuf> {
    if name.components().count() > 1 {
        return name.is_file().then(|| name.to_owned());
    }
    std::env::split_paths(&std::env::var_os("PATH")?).map(|folder| folder.join(name)).find(|path| is_executable(path))
}

fn is_executable(path: &Path) -> bool {
    #[cfg(unix)]
    if nix::unistd::access(path, nix::unistd::AccessFlags::X_OK).is_err() {
        return false;
    }
    path.is_file()
}
