//! Changes to a folder that are all kept or all undone.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use tempfile::TempPath;

enum Change {
    Folder,
    File,
    /// With the old file, under a hidden name beside it.
    Displaced(TempPath),
}

/// Dropping it before [`Changes::keep`] puts everything back.
#[derive(Default)]
pub struct Changes(Vec<(PathBuf, Change)>);

fn cannot_write(path: &Path) -> impl Fn() -> String {
    || format!("cannot write {}", path.display())
}

impl Changes {
    pub fn folder(&mut self, path: &Path) -> Result<()> {
        let ancestors = Vec::from_iter(path.ancestors());
        for folder in ancestors.into_iter().rev() {
            if !folder.as_os_str().is_empty() && !folder.is_dir() {
                fs::create_dir(folder)
                    .with_context(|| format!("cannot make the folder {}", folder.display()))?;
                self.0.push((folder.into(), Change::Folder));
            }
        }
        Ok(())
    }

    /// Writes a file that must not exist yet.
    pub fn create(&mut self, path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
        self.folder(path.parent().unwrap_or(path))?;
        let mut file = match File::create_new(path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                bail!("{} exists, and will not be replaced", path.display())
            }
            file => file.with_context(cannot_write(path))?,
        };
        self.0.push((path.into(), Change::File));
        file.write_all(contents.as_ref())
            .with_context(cannot_write(path))
    }

    pub fn remove(&mut self, path: &Path) -> Result<()> {
        let displace = || -> io::Result<TempPath> {
            let old = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
            fs::rename(path, &old)?;
            Ok(old.into_temp_path())
        };
        let old = displace().with_context(cannot_write(path))?;
        self.0.push((path.into(), Change::Displaced(old)));
        Ok(())
    }

    /// Adds lines to the user's file `text`, after the line that holds the byte `at`.
    pub fn insert(&mut self, path: &Path, text: &str, at: usize, lines: &str) -> Result<()> {
        let end = text[at..].find('\n').map_or(text.len(), |end| at + end + 1);
        let (before, after) = text.split_at(end);
        let unended = !before.is_empty() && !before.ends_with('\n');
        let mut lines = format!("{}{lines}", if unended { "\n" } else { "" });
        if text.contains("\r\n") {
            lines = lines.replace('\n', "\r\n");
        }
        // A link stays a link.
        let path = &if path.is_symlink() {
            fs::canonicalize(path)?
        } else {
            path.into()
        };
        let permissions = fs::metadata(path)?.permissions();
        self.remove(path)?;
        self.create(path, [before, &lines, after].concat())?;
        fs::set_permissions(path, permissions).with_context(cannot_write(path))
    }

    /// Returns the files that were written.
    pub fn keep(mut self) -> Vec<PathBuf> {
        let written = |(path, change)| matches!(change, Change::File).then_some(path);
        let mut files = Vec::from_iter(self.0.drain(..).filter_map(written));
        files.sort();
        files.dedup();
        files
    }
}

impl Drop for Changes {
    fn drop(&mut self) {
        // The error that led here is the one to report.
        for (path, change) in self.0.drain(..).rev() {
            match change {
                Change::Folder => drop(fs::remove_dir(path)),
                Change::File => drop(fs::remove_file(path)),
                Change::Displaced(mut old) => {
                    old.disable_cleanup(true);
                    drop(fs::rename(&old, path));
                }
            }
        }
    }
}
