//! The region that a thread shares with the dispatcher: one command, and the cells of its ports.

use core::fmt::Write;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicU32, AtomicU64};

use gumbomon_protocol::journal::NOTE_CELLS;
use gumbomon_protocol::layout::PORTS_HEADER;
use gumbomon_protocol::tables::Thread;

use crate::address;

#[repr(C)]
pub struct Header {
    pub number: AtomicU64,
    pub frame: AtomicU64,
    pub entry: AtomicU32,
    /// Set by the dispatcher once the command and inputs are ready, and cleared by the thread once
    /// the outputs are.
    pending: AtomicU32,
    /// A panic's message. Empty if the thread has not panicked.
    pub note: [AtomicU32; NOTE_CELLS],
}

impl Header {
    /// Either side's release answers the other's acquire in `is_pending`.
    #[inline]
    pub fn set_pending(&self, pending: bool) {
        self.pending.store(pending.into(), Release);
    }

    #[inline]
    pub fn is_pending(&self) -> bool {
        self.pending.load(Acquire) != 0
    }

    /// Leaves a panic's place and message for the dispatcher, cut to fit.
    pub fn leave_note(
        &self,
        place: Option<&core::panic::Location>,
        message: impl core::fmt::Display,
    ) {
        struct Note([u8; NOTE_CELLS * 4], usize);
        impl Write for Note {
            fn write_str(&mut self, text: &str) -> core::fmt::Result {
                for (to, byte) in self.0.iter_mut().skip(self.1).zip(text.bytes()) {
                    (*to, self.1) = (byte, self.1 + 1);
                }
                Ok(())
            }
        }
        let mut note = Note([0; NOTE_CELLS * 4], 0);
        let (file, line) = place.map_or(("", 0), |place| (place.file(), place.line()));
        // The folders above `src` are the build's, and would crowd out the message.
        let file = file
            .rfind("src/")
            .and_then(|start| file.get(start..))
            .unwrap_or(file);
        write!(note, "{file}:{line}: {message}").ok();
        for (cell, bytes) in self.note.iter().zip(note.0.as_chunks().0) {
            cell.store(u32::from_le_bytes(*bytes), Relaxed);
        }
    }
}

/// # Safety
/// This protection domain has the thread's ports region.
#[inline(always)]
pub unsafe fn header(thread: &Thread) -> &'static Header {
    const { assert!(size_of::<Header>() <= PORTS_HEADER) };
    // SAFETY: mapped, by the caller's promise, and any bits are valid atomics.
    unsafe { &*address(thread.ports) }
}

/// The address of the region's cells, of which there are as many as in the thread's snapshot.
#[inline(always)]
pub const fn cells(thread: &Thread) -> *mut u32 {
    address(thread.ports + PORTS_HEADER)
}
