//! The sources that the tool carries, to build protection domains from.

use gumbomon_codegen::files::{Files, MARK};

const RUNTIME: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/runtime.rs"));

/// Pins a generated workspace's dependencies to the versions that gumbomon was tested with.
pub const LOCK_FILE: &str = include_str!("../../Cargo.lock");

/// The `no_std` crates, each in a folder of its name.
pub fn runtime() -> Files {
    let marked = |&(path, text): &(&str, &str)| {
        let (open, close) = if path.ends_with(".toml") {
            ("#", "")
        } else {
            ("/*", " */")
        };
        (path.into(), format!("{open} {MARK}{close}\n{text}"))
    };
    RUNTIME.iter().map(marked).collect()
}
