//! The ways to get a system onto a board: a card, a mounted partition, or the network.
//!
//! A [`Card`] is flashed in three steps. [`Card::plan`] works out every changed sector in memory,
//! so a card that cannot take the system is refused untouched; [`Card::write`] and
//! [`Card::verify`] then only move bytes.

mod boot_files;
mod card;
pub mod console;
mod device;
mod directory;
mod overlay;
mod partitions;
pub mod tftp;

pub use boot_files::{BootFiles, Change, Note, Summary};
pub use card::{Card, Plan};
pub use device::Device;
pub use directory::update_directory;

/// Whether a read failed only because nothing came in time.
fn is_silence(error: &std::io::Error) -> bool {
    use std::io::ErrorKind::{Interrupted, TimedOut, WouldBlock};
    matches!(error.kind(), TimedOut | WouldBlock | Interrupted)
}
