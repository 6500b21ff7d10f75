//! The byte queue from the monitor to whatever owns the UART.
//!
//! Two 32-bit counters, 64 bytes apart, come before the bytes: how many have been written, and how
//! many read. Each has one writer, and both wrap.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicU8, AtomicU32};

/// The offset of the queue's bytes in its memory region.
pub const HEADER_BYTES: usize = 128;

/// Either end of the queue.
#[derive(Clone, Copy)]
pub struct Queue {
    written: &'static AtomicU32,
    read: &'static AtomicU32,
    bytes: *const AtomicU8,
    mask: u32,
}

impl Queue {
    /// # Safety
    /// `capacity` is a power of two, and `base` is 4-byte aligned and has `HEADER_BYTES + capacity`
    /// readable and writable bytes for ever.
    #[inline(always)]
    pub unsafe fn new(base: *mut u8, capacity: usize) -> Self {
        // SAFETY: all three lie in the promised memory, and are only used as atomics.
        unsafe {
            Queue {
                written: &*base.cast(),
                read: &*base.add(HEADER_BYTES / 2).cast(),
                bytes: base.add(HEADER_BYTES).cast(),
                mask: capacity as u32 - 1,
            }
        }
    }

    #[inline(always)]
    fn byte(&self, position: u32) -> &AtomicU8 {
        // SAFETY: the mask keeps the offset below the promised capacity.
        unsafe { &*self.bytes.add((position & self.mask) as usize) }
    }

    /// For the writer, which has written `written` bytes: how many are unread. Whatever the reader
    /// claims, at most the capacity.
    #[inline(always)]
    pub fn backlog(&self, written: u32) -> u32 {
        // Answers the store in `drain`, after which the bytes may be reused.
        written
            .wrapping_sub(self.read.load(Acquire))
            .min(self.mask + 1)
    }

    /// For the writer: stores a byte, which the reader does not see before `commit`.
    #[inline(always)]
    pub fn put(&self, position: u32, byte: u8) {
        self.byte(position).store(byte, Relaxed);
    }

    #[inline(always)]
    pub fn commit(&self, written: u32) {
        // Answers the load in `drain`.
        self.written.store(written, Release);
    }

    /// For the reader: offers each waiting byte to `take`, until it declines one or none is left.
    pub fn drain(&self, mut take: impl FnMut(u8) -> bool) {
        let mut read = self.read.load(Relaxed);
        while read != self.written.load(Acquire) && take(self.byte(read).load(Relaxed)) {
            read = read.wrapping_add(1);
            self.read.store(read, Release);
        }
    }
}
