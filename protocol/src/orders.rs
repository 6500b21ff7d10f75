//! The page that the monitor writes and the dispatcher reads: its only hold on the system.

use core::sync::atomic::{AtomicU32, AtomicU64};

use crate::MAX_THREADS;

/// What the monitor asks for one thread. Zeros ask for nothing.
#[repr(C)]
pub struct Order {
    /// The [`mark`](Order::mark) of the latest dispatch that was judged and passed.
    pub passed: AtomicU64,
    /// The [`mark`](Order::mark) of the latest dispatch that was judged and did not pass.
    pub refused: AtomicU64,
    pub stop: AtomicU32,
    /// The dispatcher restarts the thread whenever this changes.
    pub restarts: AtomicU32,
}

impl Order {
    /// Never zero, so that a fresh page passes no dispatch. Two dispatches share a mark only if
    /// they are 2^63 apart.
    pub const fn mark(dispatch: u64) -> u64 {
        dispatch << 1 | 1
    }
}

/// Every field stands alone, so relaxed accesses are enough.
pub type Orders = [Order; MAX_THREADS];
