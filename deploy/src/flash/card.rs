//! A card or an image of one: plan, write, verify.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use fatfs::{Dir, FileSystem, FsOptions, ReadWriteSeek};
use tempfile::TempPath;

use super::Device;
use super::boot_files::{BootFiles, Note, Summary, Volume};
use super::overlay::{Extent, Overlay, SECTOR};
use super::partitions::{self, IMAGE_SIZE, Partition};
use crate::board::Firmware;
use crate::{Progress, Step, files};

/// An open card. Nothing is written to it before [`Card::write`].
pub struct Card {
    file: File,
    path: PathBuf,
    size: u64,
    /// Where a new image lives until [`Card::finish`].
    draft: Option<TempPath>,
}

/// Every sector that flashing will change.
pub struct Plan {
    /// Whether the card gets a new partition table and an empty partition.
    pub repartitions: bool,
    /// The number of the boot partition.
    pub partition: u32,
    pub summary: Summary,
    /// The new files are on the card before the renames that make them count.
    stages: [Vec<Extent>; 2],
}

impl Card {
    /// Opens the image file at `path`, or starts a new one if there is none or it is empty.
    pub fn image(path: &Path) -> Result<Card> {
        let shown = path.display();
        if let Ok(metadata) = path.metadata() {
            ensure!(
                metadata.is_file(),
                "{shown} is not a file: a card takes --device, and a folder --dir"
            );
            if metadata.len() > 0 {
                let file = File::options().read(true).write(true).open(path);
                return Self::new(
                    file.with_context(|| format!("cannot open {shown}"))?,
                    path,
                    None,
                );
            }
        }
        let draft = files::draft(path).with_context(|| format!("cannot create {shown}"))?;
        let (file, draft) = draft.into_parts();
        file.set_len(IMAGE_SIZE)?;
        Self::new(file, path, Some(draft))
    }

    /// Opens a device, and keeps the system from mounting it for as long as it is open.
    pub fn device(device: &Device) -> Result<Card> {
        let shown = device.path().display();
        let exclusive = rustix::fs::OFlags::EXCL.bits().cast_signed();
        match File::options()
            .read(true)
            .write(true)
            .custom_flags(exclusive)
            .open(device.path())
        {
            Ok(file) => Self::new(file, device.path(), None),
            Err(error) if error.kind() == ErrorKind::PermissionDenied => bail!(
                "you may not write to {shown}: run `sudo setfacl -m u:$USER:rw {shown}`, or mount the card and use --dir"
            ),
            Err(error) if error.kind() == ErrorKind::ResourceBusy => {
                bail!(
                    "{shown} is in use: it is mounted, is swap space, or another program has it open"
                )
            }
            Err(error) => Err(error).with_context(|| format!("cannot open {shown}")),
        }
    }

    fn new(mut file: File, path: &Path, draft: Option<TempPath>) -> Result<Card> {
        let size = file.seek(SeekFrom::End(0))? / SECTOR * SECTOR;
        Ok(Card {
            file,
            path: path.into(),
            size,
            draft,
        })
    }

    /// Works out how to put `files` on the card, and writes nothing.
    ///
    /// Only a new image, or `repartition`, gets a new partition table.
    pub fn plan(&self, files: &BootFiles, repartition: bool) -> Result<Plan> {
        self.try_plan(files, repartition || self.draft.is_some())
            .with_context(|| format!("{} was left as it was", self.path.display()))
    }

    fn try_plan(&self, files: &BootFiles, repartitions: bool) -> Result<Plan> {
        let mut card = Overlay::new(&self.file);
        let partition = if repartitions {
            partitions::create_boot(&mut card, self.size)?
        } else {
            partitions::find_boot(&mut card, self.size)?
                .context("it has no FAT boot partition. --repartition makes one, and erases every file there")?
        };
        let mut summary = with_volume(&mut card, &partition, |volume| files.stage(volume))?;
        let staged = card.take_writes();
        with_volume(&mut card, &partition, |volume| summary.commit(volume))?;

        let no_firmware = match files.firmware {
            Firmware::OnBoard => false,
            Firmware::BootPartition => repartitions,
            Firmware::BeforePartition => partitions::gap_is_blank(&mut card)?,
        };
        if no_firmware {
            summary.notes.push(Note::NoFirmware(files.firmware));
        }
        if !partition.scanned {
            summary.notes.push(Note::NotScanned {
                partition: partition.number,
            });
        }
        Ok(Plan {
            repartitions,
            partition: partition.number,
            summary,
            stages: [staged, card.take_writes()],
        })
    }

    pub fn write(&self, plan: &Plan, progress: &mut dyn FnMut(Progress)) -> Result<()> {
        let mut at = plan.start(Step::Write);
        // Back to front: a file's data is on the card before the tables that point to it.
        for extent in plan.stages.iter().flat_map(|stage| stage.iter().rev()) {
            let written = self
                .file
                .write_all_at(&extent.bytes, extent.offset)
                .and_then(|()| self.file.sync_data());
            written.with_context(|| format!("cannot write to {}", self.path.display()))?;
            at.done += extent.bytes.len() as u64;
            progress(at);
        }
        Ok(())
    }

    /// Reads back, from the medium and not from a cache, all that [`Self::write`] wrote.
    pub fn verify(&self, plan: &Plan, progress: &mut dyn FnMut(Progress)) -> Result<()> {
        let shown = self.path.display();
        files::forget_cached(&self.file)?;
        let mut at = plan.start(Step::Verify);
        let mut checked = std::collections::BTreeSet::new();
        // A sector that both stages wrote holds what the later one put there.
        for extent in plan.stages.iter().rev().flatten() {
            let mut found = vec![0; extent.bytes.len()];
            self.file
                .read_exact_at(&mut found, extent.offset)
                .with_context(|| format!("cannot read {shown} back"))?;
            let sectors = found
                .chunks(SECTOR as usize)
                .zip(extent.bytes.chunks(SECTOR as usize));
            for (number, (found, wanted)) in (extent.offset / SECTOR..).zip(sectors) {
                ensure!(
                    !checked.insert(number) || found == wanted,
                    "sector {number} of {shown} does not hold what was written: the card is failing, so try another"
                );
            }
            at.done += found.len() as u64;
            progress(at);
        }
        Ok(())
    }

    /// Closes the card. Only now does a new image get its name.
    pub fn finish(self) -> Result<()> {
        if let Some(draft) = self.draft {
            draft
                .persist(&self.path)
                .with_context(|| format!("cannot create {}", self.path.display()))?;
        }
        Ok(())
    }
}

impl Plan {
    fn start(&self, step: Step) -> Progress {
        let total = self
            .stages
            .iter()
            .flatten()
            .map(|extent| extent.bytes.len() as u64)
            .sum();
        Progress {
            step,
            done: 0,
            total: Some(total),
        }
    }
}

fn with_volume<T>(
    card: &mut Overlay,
    partition: &Partition,
    job: impl FnOnce(&dyn Volume) -> Result<T>,
) -> Result<T> {
    let volume = FileSystem::new(card.window(partition.bytes.clone()), FsOptions::new())?;
    let result =
        job(&volume.root_dir()).with_context(|| format!("in partition {}", partition.number))?;
    volume.unmount()?;
    Ok(result)
}

impl<T: ReadWriteSeek> Volume for Dir<'_, T> {
    fn exists(&self, name: &str) -> bool {
        self.open_file(name).is_ok() || self.open_dir(name).is_ok()
    }

    fn read(&self, name: &str) -> io::Result<Vec<u8>> {
        let mut contents = Vec::new();
        self.open_file(name)?.read_to_end(&mut contents)?;
        Ok(contents)
    }

    fn write(&self, name: &str, contents: &[u8]) -> io::Result<()> {
        let mut file = self.create_file(name)?;
        file.truncate()?;
        file.write_all(contents)?;
        file.flush()
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        Dir::rename(self, from, self, to)
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        Dir::remove(self, name)
    }
}
