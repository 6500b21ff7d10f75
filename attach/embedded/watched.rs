//! The probe of a thread that schedules itself: it numbers its own dispatches and takes their time.

use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use gumbomon_oracle::{Cells, Contract};
use gumbomon_probe::{Entry, Probe, ReadWrite, Snapshot, Writer};

/// Publishes one thread's dispatches. It never blocks, panics, allocates or enters the kernel.
pub struct Watched<C: Contract, const DEPTH: usize> {
    /// The count of activations begun. The ring follows it.
    region: *mut u64,
    under_way: bool,
    number: u64,
    time: u64,
    pre: C::State,
    inputs: C::Inputs,
}

#[inline(always)]
fn counter() -> u64 {
    #[allow(unused_mut)]
    let mut ticks = 0;
    // SAFETY: Microkit lets every protection domain read the physical counter.
    #[cfg(all(target_arch = "aarch64", target_os = "none"))]
    unsafe {
        core::arch::asm!("mrs {}, cntpct_el0", inout(reg) ticks, options(nomem, nostack, preserves_flags));
    }
    ticks
}

impl<C: Contract, const DEPTH: usize> Watched<C, DEPTH> {
    /// # Safety
    /// `region` is null, or is this thread's memory region, and no other thread of control
    /// writes it. A probe keeps no reference into it between calls.
    pub unsafe fn new(region: *mut u64) -> Self {
        Watched {
            region,
            under_way: false,
            number: 0,
            time: 0,
            pre: Default::default(),
            inputs: Default::default(),
        }
    }

    /// Gives its region to a probe that was made without one.
    ///
    /// # Safety
    /// As for [`Self::new`].
    #[doc(hidden)]
    pub unsafe fn set_region(&mut self, region: *mut u64) {
        self.region = region;
    }

    /// Takes the next number that is at least `least`. The monitor reports a number that is never
    /// published, so no call that is left out goes unnoticed. The count is kept in the region, where
    /// it outlives a restart.
    #[inline(always)]
    fn take_number(&mut self, least: u64) -> u64 {
        // SAFETY: null or mapped and aligned, by `new`'s promise.
        let Some(begun) = (unsafe { self.region.cast::<AtomicU64>().as_ref() }) else {
            return 0;
        };
        let number = begun.load(Relaxed).max(least);
        begun.store(number.wrapping_add(1), Relaxed);
        number
    }

    /// `None` in a system without the monitor.
    #[inline(always)]
    fn ring(&self) -> Option<*mut u32> {
        (!self.region.is_null()).then(|| self.region.wrapping_byte_add(crate::RING_OFFSET).cast())
    }

    /// Call this once the thread has initialized, and again after a restart.
    pub fn initialized(&mut self, state: &C::State, outputs: &C::Outputs) {
        self.under_way = false;
        let number = self.take_number(0);
        let Some(ring) = self.ring() else { return };
        // SAFETY: `new` was promised the region, which has the ring.
        let mut writer = unsafe { Writer::new(ReadWrite(ring), Probe::<C, DEPTH>::GEOMETRY) };
        // `Probe::initialized` builds default inputs on the stack, which may have no room for them.
        writer.publish(number, counter(), |cells| {
            Snapshot::<C>::write(
                cells,
                Entry::Initialize,
                &self.pre,
                &self.inputs,
                outputs,
                state,
            );
            let unused = cells.get_mut(1..1 + C::State::CELLS + C::Inputs::CELLS);
            unused.unwrap_or_default().fill(0);
        });
    }

    /// Call this once a dispatch has read its inputs, before it changes the state.
    pub fn begin(&mut self, state: &C::State, inputs: &C::Inputs) {
        // Number 0 is the initialization's.
        self.number = self.take_number(1);
        self.time = counter();
        self.pre = *state;
        self.inputs = *inputs;
        self.under_way = true;
    }

    /// Call this when the dispatch is over.
    pub fn end(&mut self, state: &C::State, outputs: &C::Outputs) {
        if !core::mem::take(&mut self.under_way) {
            self.take_number(1);
        } else if let Some(ring) = self.ring() {
            // SAFETY: `new` was promised the region, which has the ring.
            let mut probe = unsafe { Probe::<C, DEPTH>::new(ring) };
            probe.computed(
                self.number,
                self.time,
                &self.pre,
                &self.inputs,
                outputs,
                state,
            );
        }
    }

    /// Runs `compute` between [`Self::begin`] and [`Self::end`].
    pub fn dispatch(
        &mut self,
        state: &mut C::State,
        inputs: &C::Inputs,
        compute: impl FnOnce(&mut C::State, &C::Inputs) -> C::Outputs,
    ) -> C::Outputs {
        self.begin(state, inputs);
        let outputs = compute(state, inputs);
        self.end(state, &outputs);
        outputs
    }
}
