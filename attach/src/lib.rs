//! Adds the monitor to an existing Microkit system.

mod c;
mod description;
mod matching;
mod output;
mod plan;
mod rust;
mod timing;
mod xml;

use std::path::PathBuf;

use gumbomon_deploy::Board;

pub use output::{Attached, attach};

/// Every name that is added to a description starts with this.
const PREFIX: &str = "gumbomon";
const MONITOR: &str = "gumbomon_monitor";
const LOG: &str = "gumbomon_log";

/// What to attach to, and how.
pub struct Request {
    /// The user's system description.
    pub system: PathBuf,
    pub out: PathBuf,
    pub board: Board,
    /// The SDK's kernel configuration, such as `release`.
    pub config: String,
    /// Threads, each with the protection domain that runs it.
    pub watch: Vec<(String, String)>,
    /// Threads that get no probe.
    pub skip: Vec<String>,
    /// Threads, each with its period in nanoseconds.
    pub periods: Vec<(String, u64)>,
    /// The protection domain that reads the log's queue, in place of a log PD.
    pub log_to: Option<String>,
    pub priority: Option<u8>,
    pub budget_us: Option<u64>,
    pub core: u8,
    /// The text of the Rust file with the spec functions' bodies.
    pub specs: Option<String>,
    pub fold: bool,
    pub trace: bool,
    /// Whether to compile the two protection domains and the C library.
    pub build: bool,
}

/// A name from the user's files, for a message.
fn quoted(name: &str) -> String {
    format!("`{}`", gumbomon_log::printable(name))
}

fn listed<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    Vec::from_iter(names.into_iter().map(|name| quoted(name))).join(", ")
}
