//! The log's protection domain: it owns the UART, so that the monitor never waits for it.
//!
//! It has the lowest priority, and polls the transmitter in time that nothing else wants.

use gumbomon_protocol::queue::Queue;
use gumbomon_protocol::settings::Settings;

use crate::{Deployment, address, seam, settings};

/// A start bit, eight data bits and a stop bit.
const BITS_PER_BYTE: u64 = 10;

/// # Safety
/// This is the log's protection domain.
pub unsafe fn run<D: Deployment>() -> ! {
    let settings: Settings = settings::<D, _>();
    // SAFETY: the caller's promise, and `Deployment`'s about the mappings.
    let (queue, mut console) = unsafe {
        (
            Queue::new(address(D::LOG), D::LOG_BYTES),
            seam::Console::new(&settings),
        )
    };
    let mut last_us = 0;
    loop {
        // The monitor notifies whenever it leaves bytes in the queue, and a notification that
        // arrives during `drain` is kept, so none is missed.
        seam::wait();
        let mut allowed = u64::MAX;
        if let Some(baud) = settings.baud {
            let now_us = seam::now_us();
            let elapsed_us = (now_us - core::mem::replace(&mut last_us, now_us)).min(D::FRAME_US);
            allowed = elapsed_us * u64::from(baud) / BITS_PER_BYTE / 1_000_000;
        }
        queue.drain(|byte| {
            let Some(left) = allowed.checked_sub(1) else {
                return false;
            };
            allowed = left;
            console.write(byte);
            true
        });
        console.flush();
    }
}
