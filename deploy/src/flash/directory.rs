//! Updating a boot partition that is mounted.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::boot_files::{BootFiles, Summary, Volume};
use crate::files;

/// Puts `files` in `directory`, keeping the previous ones and touching nothing else.
pub fn update_directory(directory: &Path, files: &BootFiles) -> Result<Summary> {
    let shown = directory.display();
    ensure!(
        directory.is_dir(),
        "{shown} is not a folder: mount the card's boot partition, and name that"
    );
    let volume = Directory(directory);
    let update = || -> Result<Summary> {
        let summary = files.stage(&volume)?;
        summary.commit(&volume)?;
        File::open(directory)?.sync_all()?;
        Ok(summary)
    };
    update()
        .inspect_err(|_| files.discard(&volume))
        .with_context(|| format!("cannot update {shown}"))
}

struct Directory<'a>(&'a Path);

impl Volume for Directory<'_> {
    fn exists(&self, name: &str) -> bool {
        self.0.join(name).exists()
    }

    fn read(&self, name: &str) -> io::Result<Vec<u8>> {
        fs::read(self.0.join(name))
    }

    fn write(&self, name: &str, contents: &[u8]) -> io::Result<()> {
        let path = self.0.join(name);
        fs::write(&path, contents)?;
        files::forget_cached(&File::open(&path)?)?;
        if self.read(name)? != contents {
            return Err(io::Error::other(
                "it reads back differently, so the card is failing",
            ));
        }
        Ok(())
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        fs::rename(self.0.join(from), self.0.join(to))
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        fs::remove_file(self.0.join(name))
    }
}
