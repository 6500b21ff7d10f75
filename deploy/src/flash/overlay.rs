//! A card as it would be after our writes, which are kept in memory.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;

pub(super) const SECTOR: u64 = 512;
type Sector = [u8; SECTOR as usize];

/// Adjacent sectors to write.
pub(super) struct Extent {
    pub offset: u64,
    pub bytes: Vec<u8>,
}

pub(super) struct Overlay<'a> {
    card: &'a File,
    /// Every sector that was read or written, by its offset.
    sectors: BTreeMap<u64, Cached>,
}

struct Cached {
    bytes: Sector,
    dirty: bool,
}

impl<'a> Overlay<'a> {
    pub fn new(card: &'a File) -> Self {
        Self {
            card,
            sectors: BTreeMap::new(),
        }
    }

    /// A stream over `range`, outside which nothing can be read or written through it.
    pub fn window(&mut self, range: Range<u64>) -> Window<'_, 'a> {
        Window {
            overlay: self,
            range,
            position: 0,
        }
    }

    /// What was written since the last call, in pieces small enough to show progress.
    pub fn take_writes(&mut self) -> Vec<Extent> {
        const MAX_EXTENT: usize = 256 * 1024;
        let mut extents: Vec<Extent> = Vec::new();
        for (&offset, sector) in self.sectors.iter_mut().filter(|(_, sector)| sector.dirty) {
            sector.dirty = false;
            match extents.last_mut() {
                Some(last)
                    if last.offset + last.bytes.len() as u64 == offset
                        && last.bytes.len() < MAX_EXTENT =>
                {
                    last.bytes.extend(sector.bytes);
                }
                _ => extents.push(Extent {
                    offset,
                    bytes: sector.bytes.into(),
                }),
            }
        }
        extents
    }

    fn sector(&mut self, offset: u64) -> io::Result<&mut Cached> {
        use std::collections::btree_map::Entry;
        Ok(match self.sectors.entry(offset) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let mut bytes = [0; SECTOR as usize];
                self.card.read_exact_at(&mut bytes, offset)?;
                entry.insert(Cached {
                    bytes,
                    dirty: false,
                })
            }
        })
    }
}

pub(super) struct Window<'o, 'a> {
    overlay: &'o mut Overlay<'a>,
    /// Whole sectors.
    range: Range<u64>,
    position: u64,
}

impl Window<'_, '_> {
    /// Moves past up to `wanted` bytes, no further than the end of their sector, and returns them.
    fn advance(&mut self, wanted: usize, writing: bool) -> io::Result<&mut [u8]> {
        let at = self.range.start.saturating_add(self.position);
        if at >= self.range.end {
            return Err(io::Error::new(
                io::ErrorKind::UnexpectedEof,
                "it reaches past the end of its partition or card",
            ));
        }
        let sector = self.overlay.sector(at - at % SECTOR)?;
        sector.dirty |= writing;
        let rest = &mut sector.bytes[(at % SECTOR) as usize..];
        let length = wanted.min(rest.len());
        self.position += length as u64;
        Ok(&mut rest[..length])
    }
}

impl Read for Window<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&*self.advance(buffer.len(), false)?).read(buffer)
    }
}

impl Write for Window<'_, '_> {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        self.advance(buffer.len(), true)?.write(buffer)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for Window<'_, '_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
            SeekFrom::End(offset) => (self.range.end - self.range.start).checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
