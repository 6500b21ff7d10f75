//! All that the host needs to read one build's log.

use std::collections::BTreeSet;

use gumbomon_model::{Model, ThreadId};
use serde::{Deserialize, Serialize};

use crate::{Finding, Kind};

/// Its file in a build's folder.
pub const MANIFEST: &str = "manifest.json";
pub const MANIFEST_VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub version: u32,
    pub build: u64,
    pub board: String,
    pub baud: Option<u32>,
    pub model: Model,
    pub scenario: Option<String>,
    /// What the scenario's faults should lead to.
    pub expected: Vec<Expected>,
    pub heartbeat_ms: u64,
    /// `None` where the threads schedule themselves; `turns` and `points` are then empty.
    pub frame_us: Option<u64>,
    /// The threads, in the order in which a frame dispatches them.
    pub turns: Vec<ThreadId>,
    /// For each assertion, how many turns come before it.
    pub points: Vec<Option<usize>>,
    pub first_dispatch: u64,
    pub trace: bool,
    /// By thread and clause, as is `elided`.
    pub unchecked: BTreeSet<(ThreadId, usize)>,
    /// By composition and assertion.
    pub unchecked_assertions: BTreeSet<(usize, usize)>,
    /// Clauses that a proof has made needless.
    pub elided: BTreeSet<(ThreadId, usize)>,
}

/// A finding that a scenario provokes. What is left out may be anything.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Expected {
    pub kind: Kind,
    pub thread: Option<ThreadId>,
    pub clauses: Option<Vec<String>>,
    pub blame: Option<ThreadId>,
}

impl Expected {
    pub fn matches(&self, model: &Model, finding: &Finding) -> bool {
        self.kind == finding.kind
            && self
                .thread
                .is_none_or(|thread| finding.thread(model) == Some(thread))
            && self
                .blame
                .is_none_or(|thread| finding.blame.thread() == Some(thread))
            && self.clauses.as_ref().is_none_or(|clauses| {
                BTreeSet::from_iter(clauses.iter().map(String::as_str))
                    == BTreeSet::from_iter(finding.clause_names(model))
            })
    }
}

impl Manifest {
    pub fn from_json(bytes: &[u8]) -> Result<Self, String> {
        // A valid expression can nest deeper than serde_json's own limit, and the compiler bounds it.
        let mut json = serde_json::Deserializer::from_slice(bytes);
        json.disable_recursion_limit();
        match Manifest::deserialize(&mut json) {
            Ok(manifest) if manifest.version == MANIFEST_VERSION => Ok(manifest),
            Ok(Manifest { version, .. }) => Err(format!(
                "the build's manifest is version {version}, and this gumbomon reads version {MANIFEST_VERSION}"
            )),
            Err(error) => Err(format!("the build's manifest cannot be read: {error}")),
        }
    }

    /// How many of its thread's activations came before this one. Unlike its number, it never wraps.
    pub fn ordinal(&self, dispatch: u64) -> u64 {
        dispatch.wrapping_sub(self.first_dispatch)
    }

    /// Whether the scenario provokes this finding on purpose.
    pub fn injects(&self, finding: &Finding) -> bool {
        self.expected
            .iter()
            .any(|expected| expected.matches(&self.model, finding))
    }
}
