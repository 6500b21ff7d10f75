//! Finding a card's FAT boot partition, and making one.

use std::io::{Read, Write};
use std::ops::Range;

use anyhow::{Context, Result, ensure};
use fatfs::{FatType, FileSystem, FormatVolumeOptions, FsOptions};
use gptman::GPT;
use mbrman::{BOOT_ACTIVE, CHS, MBRHeader, MBRPartitionEntry};

use super::overlay::{Overlay, SECTOR};

const MIB: u64 = 1 << 20;
/// Leaves room for the U-Boot and environment that some boards keep in raw sectors.
const FIRMWARE_GAP: u64 = 8 * MIB;
/// Firmware is taken to end by here, wherever the old first partition starts.
const MAX_FIRMWARE_GAP: u64 = 64 * MIB;
const PARTITION_SIZE: u64 = 120 * MIB;
/// FAT32 needs 65,525 clusters.
const MIN_PARTITION_SIZE: u64 = 40 * MIB;
/// A power of two, as QEMU's SD card model wants.
pub(super) const IMAGE_SIZE: u64 = FIRMWARE_GAP + PARTITION_SIZE;

const MBR_FAT32_LBA: u8 = 0x0c;
const MBR_PROTECTS_GPT: u8 = 0xee;
const GPT_LEGACY_BOOTABLE: u64 = 1 << 2;
const GPT_EFI_SYSTEM: [u8; 16] =
    *b"\x28\x73\x2a\xc1\x1f\xf8\xd2\x11\xba\x4b\x00\xa0\xc9\x3e\xc9\x3b";

#[derive(Clone)]
pub(super) struct Partition {
    pub number: u32,
    pub bytes: Range<u64>,
    /// Whether U-Boot looks for a script here: in the bootable partitions, else in the first.
    pub scanned: bool,
}

/// The primary or GPT partitions. A card with no readable table has none.
fn list(card: &mut Overlay, size: u64) -> Vec<Partition> {
    let partition = |number, first: u64, sectors: u64, scanned| Partition {
        number,
        bytes: first.saturating_mul(SECTOR)..first.saturating_add(sectors).saturating_mul(SECTOR),
        scanned,
    };
    let Ok(mbr) = MBRHeader::read_from(&mut card.window(0..size)) else {
        return Vec::new();
    };
    let mut partitions: Vec<Partition> =
        if mbr.iter().any(|(_, entry)| entry.sys == MBR_PROTECTS_GPT) {
            let gpt = GPT::read_from(&mut card.window(0..size), SECTOR);
            let used = gpt
                .iter()
                .flat_map(GPT::iter)
                .filter(|(_, entry)| entry.is_used());
            used.map(|(number, entry)| {
                let bootable = entry.partition_type_guid == GPT_EFI_SYSTEM
                    || entry.attribute_bits & GPT_LEGACY_BOOTABLE != 0;
                partition(
                    number,
                    entry.starting_lba,
                    entry.size().unwrap_or(0),
                    bootable,
                )
            })
            .collect()
        } else {
            let used = mbr.iter().filter(|(_, entry)| entry.is_used());
            used.map(|(number, entry)| {
                partition(
                    number as u32,
                    entry.starting_lba.into(),
                    entry.sectors.into(),
                    entry.is_active(),
                )
            })
            .collect()
        };
    if !partitions.iter().any(|partition| partition.scanned) {
        partitions
            .iter_mut()
            .for_each(|partition| partition.scanned = partition.number == 1);
    }
    partitions
}

/// The FAT partition that U-Boot looks in first, else any FAT partition.
pub(super) fn find_boot(card: &mut Overlay, size: u64) -> Result<Option<Partition>> {
    let mut partitions = list(card, size);
    partitions.sort_by_key(|partition| !partition.scanned);
    let Some(fat) = partitions.into_iter().find(|partition| {
        FileSystem::new(card.window(partition.bytes.clone()), FsOptions::new()).is_ok()
    }) else {
        return Ok(None);
    };
    ensure!(
        fat.bytes.end <= size,
        "it is too small for its own partition {}, so it is cut short or damaged",
        fat.number
    );
    Ok(Some(fat))
}

/// Replaces every partition with one empty FAT32 partition. Firmware in raw sectors survives.
pub(super) fn create_boot(card: &mut Overlay, size: u64) -> Result<Partition> {
    let first = list(card, size)
        .iter()
        .map(|partition| partition.bytes.start)
        .min();
    let start = first.unwrap_or(0).clamp(FIRMWARE_GAP, MAX_FIRMWARE_GAP);
    ensure!(
        size >= start + MIN_PARTITION_SIZE,
        "it is too small: it has {} MiB, and a boot partition needs {} MiB",
        size / MIB,
        (start + MIN_PARTITION_SIZE).div_ceil(MIB)
    );
    let bytes = start..size.min(start + PARTITION_SIZE);

    // Some systems prefer a leftover GPT, or its backup, to the MBR.
    for offset in [SECTOR, size - SECTOR] {
        if read_sector(card, offset)?.starts_with(b"EFI PART") {
            card.window(offset..size).write_all(&[0; SECTOR as usize])?;
        }
    }

    // Amlogic's firmware starts in the code area of the MBR, so that stays too. The boot sector
    // of a card that was formatted without a table must go, or it would still pass for one volume.
    let id = std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), ()) as u32;
    let mut mbr = MBRHeader::new(id.to_le_bytes());
    if FileSystem::new(card.window(0..size), FsOptions::new()).is_err() {
        card.window(0..size).read_exact(&mut mbr.bootstrap_code)?;
    }
    let beyond_chs = CHS::new(1023, 254, 63);
    mbr.partition_1 = MBRPartitionEntry {
        boot: BOOT_ACTIVE,
        first_chs: beyond_chs,
        sys: MBR_FAT32_LBA,
        last_chs: beyond_chs,
        starting_lba: u32::try_from(bytes.start / SECTOR)?,
        sectors: u32::try_from((bytes.end - bytes.start) / SECTOR)?,
    };
    mbr.write_into(&mut card.window(0..size))?;

    let options = FormatVolumeOptions::new()
        .fat_type(FatType::Fat32)
        .bytes_per_cluster(SECTOR as u32)
        .volume_id(id)
        .volume_label(*b"GUMBOMON   ");
    fatfs::format_volume(card.window(bytes.clone()), options)
        .context("cannot format the partition")?;
    // Counting the free clusters records their number, which formatting leaves out.
    FileSystem::new(card.window(bytes.clone()), FsOptions::new())?.stats()?;
    Ok(Partition {
        number: 1,
        bytes,
        scanned: true,
    })
}

/// Whether nothing was ever written where boards keep firmware in raw sectors.
pub(super) fn gap_is_blank(card: &mut Overlay) -> Result<bool> {
    // Amlogic's starts at sector 1, and NXP's at 32 or 33 KiB.
    let mut gap = vec![0; 64 * 1024];
    card.window(SECTOR..FIRMWARE_GAP).read_exact(&mut gap)?;
    Ok(gap.iter().all(|&byte| byte == 0 || byte == 0xff))
}

fn read_sector(card: &mut Overlay, offset: u64) -> Result<[u8; SECTOR as usize]> {
    let mut sector = [0; SECTOR as usize];
    card.window(offset..offset + SECTOR)
        .read_exact(&mut sector)?;
    Ok(sector)
}
