//! A project's copy of a model that lives elsewhere.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use gumbomon_model::Source;
use gumbomon_project::build::hash;

use crate::changes::Changes;

/// The project's folder for the copy.
pub const MODEL: &str = "model";
/// Holds the model's fingerprint as it was copied, which tells later who has edited what.
const STAMP: &str = ".copied";

/// A model's file or folder, and what the compiler read there.
pub struct Origin {
    path: PathBuf,
    sources: Vec<Source>,
}

fn fingerprint(sources: &[Source]) -> String {
    let parts = sources.iter().flat_map(|file| [&file.path, &file.text]);
    format!("v1 {:016x}", hash(parts))
}

impl Origin {
    /// Leaves out the files of the project at `dir`, if that is inside `path`.
    pub fn new(path: &Path, mut sources: Vec<Source>, dir: &Path) -> Result<Origin> {
        let whole = fs::canonicalize(path)?;
        if let Some(dir) = fs::canonicalize(dir)
            .ok()
            .filter(|dir| !whole.starts_with(dir))
        {
            sources.retain(|source| !whole.join(&source.path).starts_with(&dir));
        }
        let path = path.into();
        Ok(Origin { path, sources })
    }

    pub fn sources(&self) -> &[Source] {
        &self.sources
    }

    /// Its path from `dir`, if it is in there and so needs no copy.
    pub(crate) fn below(&self, dir: &Path) -> Option<PathBuf> {
        let (path, dir) = (self.path.canonicalize().ok()?, dir.canonicalize().ok()?);
        let below = path.strip_prefix(&dir).ok()?;
        Some(if path == dir {
            ".".into()
        } else {
            below.into()
        })
    }

    pub(crate) fn copy(&self, folder: &Path, changes: &mut Changes) -> Result<()> {
        for source in &self.sources {
            let file = match self.path.is_dir() {
                true => &self.path.join(&source.path),
                false => &self.path,
            };
            let bytes =
                fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
            changes.create(&folder.join(&source.path), bytes)?;
        }
        changes.create(&folder.join(STAMP), fingerprint(&self.sources) + "\n")
    }

    /// Whether it has changes that the project's `own` model lacks. Fails if taking them would lose edits.
    pub(crate) fn is_newer(&self, own: &[Source], paths: &[PathBuf]) -> Result<bool> {
        let stamp = match paths {
            [folder] => fs::read_to_string(folder.join(STAMP)).unwrap_or_default(),
            _ => String::new(),
        };
        let (stamp, theirs, ours) = (stamp.trim(), fingerprint(&self.sources), fingerprint(own));
        if theirs == ours || theirs == stamp {
            return Ok(false);
        }
        if ours != stamp {
            bail!(
                "{} differs from the project's model, which has changes of its own and will not be replaced. \
                 Merge them into the project's, and run this again without --model",
                self.path.display()
            );
        }
        Ok(true)
    }

    pub(crate) fn replace(
        &self,
        own: &[Source],
        folder: &Path,
        changes: &mut Changes,
    ) -> Result<()> {
        for name in own.iter().map(|source| &*source.path).chain([STAMP]) {
            changes.remove(&folder.join(name))?;
        }
        self.copy(folder, changes)
    }
}
