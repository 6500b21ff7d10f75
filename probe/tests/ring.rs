//! The ring under loom, and its answers for slots that do not hold the record asked for.
//!
//! Loom sees the writer's cells as relaxed atomics. In a protection domain they are plain stores,
//! which the fences order in the same way on AArch64 and x86-64; that step is not model-checked.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use gumbomon_probe::{Geometry, Memory, Miss, ReadOnly, ReadWrite, Reader, WritableMemory, Writer};
use loom::sync::atomic::{AtomicU64, fence};

#[derive(Clone)]
struct Modelled {
    cells: Arc<Vec<AtomicU64>>,
    fences: bool,
}

impl Memory for Modelled {
    unsafe fn word(&self, at: usize, order: Ordering) -> u64 {
        self.cells[at].load(order)
    }

    unsafe fn cell(&self, at: usize) -> u32 {
        self.cells[at].load(Ordering::Relaxed) as u32
    }

    fn fence(&self, order: Ordering) {
        if self.fences {
            fence(order);
        }
    }
}

impl WritableMemory for Modelled {
    unsafe fn set_word(&mut self, at: usize, value: u64, order: Ordering) {
        self.cells[at].store(value, order);
    }

    unsafe fn fill(&mut self, at: usize, len: usize, fill: impl FnOnce(&mut [u32])) {
        let mut record = vec![0; len];
        fill(&mut record);
        for (cell, value) in self.cells[at..].iter().zip(record) {
            cell.store(value.into(), Ordering::Relaxed);
        }
    }
}

/// A writer laps a ring of two slots while a reader takes the first record.
fn race(fences: bool) {
    loom::model(move || {
        let geometry = Geometry::new(2, 2);
        let cells = Arc::new(
            (0..geometry.bytes() / 4)
                .map(|_| AtomicU64::new(0))
                .collect(),
        );
        let memory = Modelled { cells, fences };
        // SAFETY: the modelled memory checks its own bounds.
        let (mut writer, reader) = unsafe {
            (
                Writer::new(memory.clone(), geometry),
                Reader::new(memory, geometry),
            )
        };
        let reading = loom::thread::spawn(move || {
            let head = reader.head();
            match reader.read(0, |slot| (slot.time(), slot.cell(0), slot.cell(1))) {
                Ok(record) => assert_eq!(record, (100, 10, 10), "torn record"),
                Err(Miss::Unwritten) => assert_eq!(head, 0),
                Err(miss) => assert_eq!(miss, Miss::Overwritten(2)),
            }
        });
        for number in 0..3 {
            writer.publish(number, 100 + number, |cells| cells.fill(10 + number as u32));
        }
        reading.join().unwrap();
    });
}

#[test]
fn a_record_is_whole_or_refused_in_every_interleaving() {
    race(true);
}

#[test]
#[should_panic = "torn record"]
fn loom_finds_the_tear_without_the_fences() {
    race(false);
}

#[test]
fn misses_are_told_apart_wherever_the_numbers_wrap() {
    for first in [
        0,
        u64::from(u32::MAX) - 2,
        i64::MAX as u64 - 2,
        u64::MAX - 2,
    ] {
        let geometry = Geometry::new(4, 1);
        let mut memory = vec![0u64; geometry.bytes() / 8];
        let base = memory.as_mut_ptr().cast::<u32>();
        // SAFETY: `memory` has the ring's size and outlives both halves.
        let (mut writer, reader) = unsafe {
            (
                Writer::new(ReadWrite(base), geometry),
                Reader::new(ReadOnly(base), geometry),
            )
        };
        let read = |offset| reader.read(first.wrapping_add(offset), |slot| slot.cell(0));

        assert_eq!(read(0), Err(Miss::Unwritten));
        for offset in 0..5 {
            writer.publish(first.wrapping_add(offset), 0, |cells| {
                cells[0] = offset as u32
            });
        }
        assert_eq!(reader.head(), first.wrapping_add(5));
        assert_eq!(read(0), Err(Miss::Overwritten(4)));
        assert_eq!(
            [read(1), read(2), read(3), read(4)],
            [Ok(1), Ok(2), Ok(3), Ok(4)]
        );
        assert_eq!(read(5), Err(Miss::Unwritten));

        let garbage = first.wrapping_add(4002);
        // SAFETY: the ring is `memory`, and nothing is reading it.
        unsafe { std::slice::from_raw_parts_mut(base.cast::<u64>(), geometry.bytes() / 8) }
            .fill(garbage);
        assert_eq!(read(0), Err(Miss::Impossible(garbage)));
    }
}
