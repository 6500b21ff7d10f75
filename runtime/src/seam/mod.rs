//! All that the protection domains ask of their platform: Microkit, or Linux processes.
//!
//! Both sides give the same items: `wait`, `notify`, `counter`, `now_us`, `spin_for`, `fault`,
//! `Console` and `Parent`.

#[cfg(target_os = "none")]
mod microkit;
#[cfg(target_os = "linux")]
mod sim;

#[cfg(target_os = "none")]
pub use microkit::*;
#[cfg(target_os = "linux")]
pub use sim::*;

/// How a thread's turn ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Finished,
    /// It is waiting for something, and has not finished.
    Blocked,
    /// It has spent its budget, and is suspended until its next turn.
    Running,
    Faulted {
        pc: u64,
        address: u64,
    },
}

/// Waits for another core, for at most this long.
pub(crate) fn spin_until(limit_us: u64, done: impl Fn() -> bool) {
    let end = now_us() + limit_us;
    while !done() && now_us() < end {
        core::hint::spin_loop();
    }
}
