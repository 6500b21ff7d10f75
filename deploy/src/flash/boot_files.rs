//! Which files change on a boot partition, and in what order.

use std::{fmt, io};

use anyhow::{Context, Result};

use crate::Board;
use crate::board::Firmware;
use crate::uboot::{self, SCRIPT_FILE, SYSTEM_FILE};

/// Files that U-Boot's standard boot tries before `boot.scr`.
const TRIED_FIRST: [&str; 2] = ["extlinux/extlinux.conf", "boot.scr.uimg"];

/// The top folder of a boot partition, mounted or not.
pub(super) trait Volume {
    fn exists(&self, name: &str) -> bool;
    fn read(&self, name: &str) -> io::Result<Vec<u8>>;
    fn write(&self, name: &str, contents: &[u8]) -> io::Result<()>;
    fn rename(&self, from: &str, to: &str) -> io::Result<()>;
    fn remove(&self, name: &str) -> io::Result<()>;
}

/// What a board needs on its boot partition to start one system.
pub struct BootFiles {
    /// The script comes last, so that it never names a system that is not there yet.
    files: [(&'static str, Vec<u8>); 2],
    pub(super) firmware: Firmware,
}

/// What flashing does to a boot partition.
#[derive(Debug, Default)]
pub struct Summary {
    /// Empty if the partition already has this system.
    pub changes: Vec<Change>,
    pub notes: Vec<Note>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Change {
    pub file: &'static str,
    /// The new name of the file that was there.
    pub kept_as: Option<String>,
}

/// Something that stands between the card and a boot, and is not ours to change.
#[derive(Debug, PartialEq, Eq)]
pub enum Note {
    NoFirmware(Firmware),
    Shadowed(&'static str),
    NotScanned { partition: u32 },
}

impl BootFiles {
    /// The files that start Microkit's `image` on `board`.
    pub fn new(board: &Board, image: &[u8]) -> Result<Self> {
        Ok(Self {
            files: [
                (SYSTEM_FILE, uboot::system(board, image)?),
                (SCRIPT_FILE, uboot::script(board)?),
            ],
            firmware: board.uboot.location,
        })
    }

    /// Writes the files that differ under temporary names. The volume still boots as it did.
    pub(super) fn stage(&self, volume: &dyn Volume) -> Result<Summary> {
        let mut summary = Summary::default();
        for (file, contents) in &self.files {
            let old = volume.exists(file).then(|| volume.read(file)).transpose();
            let old = old.with_context(|| format!("cannot read {file}"))?;
            if old.as_ref() == Some(contents) {
                continue;
            }
            let draft = draft_name(file);
            let size = contents.len().div_ceil(1024);
            volume
                .write(&draft, contents)
                .with_context(|| format!("cannot add {file} ({size} KiB)"))?;
            let kept_as = old.map(|old| backup_name(volume, file, &old));
            summary.changes.push(Change { file, kept_as });
        }
        let shadows = TRIED_FIRST.into_iter().filter(|file| volume.exists(file));
        summary.notes.extend(shadows.map(Note::Shadowed));
        Ok(summary)
    }

    /// Removes what a failed [`Self::stage`] left.
    pub(super) fn discard(&self, volume: &dyn Volume) {
        for (file, _) in &self.files {
            // Most of these do not exist, and the failure that led here is the one to report.
            let _ = volume.remove(&draft_name(file));
        }
    }
}

impl Summary {
    /// Puts the staged files in their places.
    pub(super) fn commit(&self, volume: &dyn Volume) -> Result<()> {
        for Change { file, kept_as } in &self.changes {
            let replace = || {
                if let Some(backup) = kept_as {
                    if volume.exists(backup) {
                        volume.remove(backup)?;
                    }
                    volume.rename(file, backup)?;
                }
                volume.rename(&draft_name(file), file)
            };
            replace().with_context(|| format!("cannot replace {file}"))?;
        }
        Ok(())
    }
}

fn draft_name(file: &str) -> String {
    format!("{file}.gumbomon-new")
}

/// Our own previous file replaces the one before it. Anybody else's is kept for good.
fn backup_name(volume: &dyn Volume, file: &str, contents: &[u8]) -> String {
    let ours = |name: &String| volume.read(name).is_ok_and(|bytes| uboot::is_ours(&bytes));
    let suffix = if uboot::is_ours(contents) {
        "old"
    } else {
        "orig"
    };
    let mut name = format!("{file}.{suffix}");
    let mut number = 1;
    while volume.exists(&name) && !ours(&name) {
        number += 1;
        name = format!("{file}.{suffix}{number}");
    }
    name
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.kept_as {
            Some(backup) => write!(f, "replace {}, keeping it as {backup}", self.file),
            None => write!(f, "add {}", self.file),
        }
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NoFirmware(Firmware::BeforePartition) => {
                write!(
                    f,
                    "the card has no U-Boot yet: write it before the first partition (see docs/boards.md)"
                )
            }
            Self::NoFirmware(_) => {
                write!(
                    f,
                    "the card has no U-Boot yet: copy the board's firmware to its partition (see docs/boards.md)"
                )
            }
            Self::Shadowed(file) => {
                write!(
                    f,
                    "U-Boot boots {file} before it looks for {SCRIPT_FILE}: rename that file to boot this system"
                )
            }
            Self::NotScanned { partition } => {
                write!(
                    f,
                    "U-Boot will not look in partition {partition} until you mark it as bootable"
                )
            }
        }
    }
}
