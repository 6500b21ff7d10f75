//! Boards, the Microkit SDK, and the ways to get an image onto a board.

pub mod board;
mod files;
pub mod flash;
mod qemu;
pub mod sdk;
pub mod toolchain;
pub mod uboot;

pub use board::Board;
pub use sdk::{Sdk, cache_dir};

/// Text from a file or a device, with control characters escaped for the terminal.
fn printable(text: &str) -> String {
    let show = |c: char| {
        if c.is_control() {
            c.escape_default().to_string()
        } else {
            c.to_string()
        }
    };
    text.chars().map(show).collect()
}

/// How far a long job has come. Showing it is up to the caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    pub step: Step,
    pub done: u64,
    /// The bytes of the whole step, if they are known.
    pub total: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Fetch,
    Unpack,
    Write,
    Verify,
}
