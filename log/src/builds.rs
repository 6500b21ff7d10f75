//! Finds the build that a stream comes from.

use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use gumbomon_protocol::record::seal;

use crate::{MANIFEST, Manifest};

/// The files of a build that may hold the monitor: for a board, and for the simulator.
const PROGRAMS: [&str; 2] = ["gumbomon_monitor.elf", "sim"];

/// The builds that a stream may be read against.
#[derive(Default)]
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

    /// Says where the only build's own folder is, so that its programs can be found.
    pub fn in_folder(self, build: &Path) -> Self {
        Builds {
            dir: build.parent().map(Path::to_path_buf),
            ..self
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

    pub(crate) fn add(&mut self, manifest: Rc<Manifest>) {
        self.known.retain(|(id, _)| *id != manifest.build);
        self.known.push((manifest.build, Some(manifest)));
    }

    fn file(&self, build: u64, name: &str) -> Option<PathBuf> {
        Some(self.dir.as_ref()?.join(format!("{build:016x}")).join(name))
    }

    /// A build's defmt table, if its monitor's program is at hand.
    pub fn defmt_table(&self, build: u64) -> Option<Vec<u8>> {
        PROGRAMS
            .iter()
            .find_map(|name| crate::defmt::table(&fs::read(self.file(build, name)?).ok()?))
    }

    /// The speed of the UART in the latest build that has one.
    pub fn baud(&mut self) -> Option<u32> {
        let mut ids = Vec::from_iter(self.known.iter().map(|(id, _)| *id));
        ids.sort_by_cached_key(|id| {
            self.file(*id, MANIFEST)
                .and_then(|file| file.metadata().ok()?.modified().ok())
        });
        ids.into_iter().rev().find_map(|id| self.manifest(id)?.baud)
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
        let file = self.file(build, MANIFEST);
        let (_, manifest) = self.known.iter_mut().find(|(id, _)| *id == build)?;
        if manifest.is_none() {
            let read = Manifest::from_json(&fs::read(file?).ok()?).ok()?;
            *manifest = (read.build == build).then(|| Rc::new(read));
        }
        manifest.clone()
    }
}
