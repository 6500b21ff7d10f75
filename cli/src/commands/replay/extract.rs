//! Takes a recording apart, for other tools and for editing its contracts.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Component, Path, PathBuf};

use anyhow::Context;
use gumbomon_log::recording::{Ending, Entry};

use super::Recording;
use crate::exit::Exit;

/// Writes the layout that `watch --project` reads.
pub fn run(recording: &Recording, dir: &Path) -> anyhow::Result<Exit> {
    let entries = recording.entries()?;
    fs::create_dir(dir).with_context(|| format!("cannot create {}", dir.display()))?;
    let (mut log, mut build) = (File::create_new(dir.join("log.bin"))?, dir.to_path_buf());
    let write = |path: PathBuf, bytes: &[u8]| {
        let written = path
            .parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::write(&path, bytes));
        written.with_context(|| format!("cannot write {}", path.display()))
    };
    for entry in entries {
        match entry? {
            Entry::Bytes(bytes) => log.write_all(&bytes)?,
            Entry::Build(manifest) => {
                build = dir.join(format!("builds/{:016x}", manifest.build));
                write(
                    build.join(gumbomon_log::MANIFEST),
                    &serde_json::to_vec(&*manifest)?,
                )?;
                for source in &manifest.model.sources {
                    // The recording may come from anyone, and its paths stay inside the folder.
                    let inside = Path::new(&source.path)
                        .components()
                        .filter(|part| matches!(part, Component::Normal(_)));
                    write(
                        build.join("model").join(PathBuf::from_iter(inside)),
                        source.text.as_bytes(),
                    )?;
                }
                writeln!(anstream::stdout(), "{}", build.display())?;
            }
            Entry::Defmt(table) => write(build.join("gumbomon_monitor.elf"), &table)?,
            Entry::End(Ending::Cut | Ending::Damaged(_)) => {
                writeln!(
                    anstream::stderr(),
                    "The recording is cut off or damaged, and has been read as far as it goes."
                )?;
                return Ok(Exit::Inconclusive);
            }
            _ => {}
        }
    }
    Ok(Exit::Clean)
}
