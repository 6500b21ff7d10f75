//! The monitor's log on the host: frames, findings and the verdict of a run.

mod builds;
mod compositions;
mod coverage;
mod finding;
pub mod frames;
pub mod json;
mod manifest;
mod snapshot;
mod stream;
mod summary;
pub mod text;

pub use builds::Builds;
pub use compositions::{assertions, is_claimed, properties};
pub use coverage::{Requirement, Status};
pub use finding::{Finding, Kind, Subject};
pub use manifest::{Expected, MANIFEST, MANIFEST_VERSION, Manifest};
pub use snapshot::Snapshot;
pub use stream::{Event, Stream};
pub use summary::{Summary, Verdict};

/// Text that cannot drive a terminal: control characters are written as escapes.
pub fn printable(text: &str) -> String {
    let reorders = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\t' => safe.push(' '),
            c if c.is_control() || reorders(c) => safe.extend(c.escape_default()),
            c => safe.push(c),
        }
    }
    safe
}
