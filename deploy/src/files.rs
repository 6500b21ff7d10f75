//! Files that appear whole or not at all.

use std::fs::{File, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

/// An empty file in the folder of `path`, to be renamed to it once it is complete.
pub(crate) fn draft(path: &Path) -> std::io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(Path::new("."));
    let permissions = Permissions::from_mode(0o666);
    tempfile::Builder::new()
        .prefix(".gumbomon")
        .permissions(permissions)
        .tempfile_in(folder)
}

pub(crate) fn write_atomically(path: &Path, contents: &[u8]) -> Result<()> {
    let write = || -> Result<()> {
        let mut file = draft(path)?;
        file.write_all(contents)?;
        file.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Flushes `file` and drops it from the kernel's cache, so that the next read asks the medium.
pub(crate) fn forget_cached(file: &File) -> std::io::Result<()> {
    file.sync_all()?;
    #[cfg(target_os = "linux")]
    rustix::fs::fadvise(file, 0, None, rustix::fs::Advice::DontNeed)?;
    Ok(())
}
