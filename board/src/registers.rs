//! Volatile access to a device's 32-bit registers.

/// The first `SIZE` bytes of a device. Offsets are checked against `SIZE` at compile time.
pub(crate) struct Registers<const SIZE: usize>(*mut u8);

impl<const SIZE: usize> Registers<SIZE> {
    /// # Safety
    ///
    /// `base` is aligned to 4 bytes, and valid for volatile reads and writes of `SIZE` bytes
    /// for as long as the value lives.
    pub(crate) unsafe fn new(base: *mut u8) -> Self {
        Self(base)
    }

    fn at<const OFFSET: usize>(&self) -> *mut u32 {
        const { assert!(OFFSET.is_multiple_of(4) && OFFSET + 4 <= SIZE) };
        self.0.wrapping_add(OFFSET).cast()
    }

    pub(crate) fn read<const OFFSET: usize>(&self) -> u32 {
        // SAFETY: `at` stays aligned and within the bytes that `new`'s caller vouched for.
        unsafe { self.at::<OFFSET>().read_volatile() }
    }

    pub(crate) fn write<const OFFSET: usize>(&mut self, value: u32) {
        // SAFETY: as in `read`.
        unsafe { self.at::<OFFSET>().write_volatile(value) }
    }

    /// Sets and clears bits of a register, keeping the boot loader's other settings.
    pub(crate) fn modify<const OFFSET: usize>(&mut self, set: u32, clear: u32) {
        self.write::<OFFSET>(self.read::<OFFSET>() & !clear | set);
    }
}
