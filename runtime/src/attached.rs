//! The monitor and the log in a system whose threads schedule themselves.

use gumbomon_board::Uart;
use gumbomon_monitor::{Monitor, Regions, System};
use gumbomon_protocol::queue::Queue;
use gumbomon_protocol::settings::Reporting;

use crate::{address, seam};

/// What `gumbomon attach` adds to the tables.
///
/// # Safety
/// The monitor's protection domain has the rings and the log's queue mapped at the offsets that
/// these tables give, and the log's protection domain has the queue there too.
pub unsafe trait Attachment: System {
    const LOG: usize;
    /// The monitor's channel to the reader of the log.
    const LOG_CHANNEL: usize;
    const REPORTING: Reporting;
}

/// The monitor with its clock, for any event loop. It never enters the kernel.
pub struct Watcher<A: Attachment> {
    monitor: Monitor<A>,
    start_us: u64,
}

impl<A: Attachment> Watcher<A> {
    /// # Safety
    /// This is the monitor's protection domain, and it has no other watcher.
    #[inline(always)]
    pub unsafe fn new() -> Self {
        let regions = Regions {
            rings: address(0),
            log: address(A::LOG),
            orders: None,
        };
        Watcher {
            // SAFETY: the caller's promise, and `Attachment`'s about the mappings.
            monitor: unsafe { Monitor::new(regions, A::REPORTING) },
            start_us: seam::now_us(),
        }
    }

    /// Judges what has been published. Gives the channel to notify, if the log has bytes to send.
    pub fn poll(&mut self) -> Option<usize> {
        self.monitor
            .poll(seam::now_us().wrapping_sub(self.start_us) / 1000);
        self.monitor.has_log().then_some(A::LOG_CHANNEL)
    }
}

/// Polls once in each period of the protection domain.
///
/// # Safety
/// As for [`Watcher::new`].
pub unsafe fn monitor<A: Attachment>() -> ! {
    // SAFETY: the caller's promise.
    let mut watcher = unsafe { Watcher::<A>::new() };
    loop {
        if let Some(channel) = watcher.poll() {
            seam::notify(channel);
        }
        seam::sleep();
    }
}

/// Feeds the UART. No priority is sure to get idle time in another's system, so the log has the
/// monitor's, and sleeps rather than spins while the transmitter is full.
///
/// # Safety
/// This is the log's protection domain.
pub unsafe fn log<A: Attachment>(mut uart: impl Uart) -> ! {
    // SAFETY: the caller's promise, and `Attachment`'s about the mapping.
    let queue = unsafe { Queue::new(address(A::LOG), A::LOG_BYTES) };
    loop {
        let mut has_room = true;
        queue.drain(|byte| {
            has_room = uart.try_write(byte);
            has_room
        });
        if has_room {
            seam::wait();
        } else {
            seam::sleep();
        }
    }
}
