//! Finds the build that a stream comes from.

use std::fs;
use std::path::PathBuf;
use std::rc::Rc;

use gumbomon_protocol::record::seal;

use crate::{MANIFEST, MANIFEST_VERSION, Manifest};

/// The builds that a stream may be read against.
pub struct Builds {
    /// A folder with a subfolder for each build, named by its ID.
    dir: Option<PathBuf>,
    /// Each with its manifest, once that has been read.
    known: Vec<(u64, Option<Rc<Manifest>>)>,
}

impl Builds {
    pub fn only(manifest: Manifest) -> Self {
        Builds {
            dir: None,
            known: vec![(manifest.build, Some(Rc::new(manifest)))],
        }
    }

    pub fn below(dir: PathBuf) -> Self {
        let mut builds = Builds {
            dir: Some(dir),
            known: Vec::new(),
        };
        builds.rescan();
        builds
    }

    /// Looks for builds that have been made since.
    pub(crate) fn rescan(&mut self) {
        for entry in self.dir.iter().flat_map(fs::read_dir).flatten().flatten() {
            let id = entry
                .file_name()
                .to_str()
                .and_then(|name| u64::from_str_radix(name, 16).ok());
            self.known.extend(
                id.filter(|id| self.known.iter().all(|(known, _)| known != id))
                    .map(|id| (id, None)),
            );
        }
    }

    pub(crate) fn sealed(&self, found: u32) -> Option<u64> {
        self.known
            .iter()
            .map(|(id, _)| *id)
            .find(|id| seal(*id) == found)
    }

    pub(crate) fn manifest(&mut self, build: u64) -> Option<Rc<Manifest>> {
        let (_, manifest) = self.known.iter_mut().find(|(id, _)| *id == build)?;
        if manifest.is_none() {
            let bytes = fs::read(
                self.dir
                    .as_ref()?
                    .join(format!("{build:016x}"))
                    .join(MANIFEST),
            )
            .ok()?;
            let read: Manifest = serde_json::from_slice(&bytes).ok()?;
            *manifest =
                (read.version == MANIFEST_VERSION && read.build == build).then(|| Rc::new(read));
        }
        manifest.clone()
    }
}
