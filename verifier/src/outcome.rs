//! What became of each obligation.

use gumbomon_model::{Model, Phase, Span, ThreadId};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Obligation {
    Defined,
    Satisfiable,
    Realizable,
    Complete,
    Nonvacuous,
    Constrained,
    Inductive,
    Connection,
    Implementation,
}

impl Obligation {
    pub const ALL: [Obligation; 9] = {
        use Obligation::*;
        [
            Defined,
            Satisfiable,
            Realizable,
            Complete,
            Nonvacuous,
            Constrained,
            Inductive,
            Connection,
            Implementation,
        ]
    };

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// Whether a contract may fail it on purpose.
    pub fn is_advice(self) -> bool {
        matches!(self, Self::Complete | Self::Nonvacuous | Self::Constrained)
    }

    /// What holds if it is proven.
    pub fn claim(self) -> &'static str {
        match self {
            Self::Defined => "Under the assumptions, no clause is undefined.",
            Self::Satisfiable => "Some input meets the assumptions.",
            Self::Realizable => {
                "Every input that meets the assumptions has an output that meets the guarantees."
            }
            Self::Complete => "The cases cover every input that meets the assumptions.",
            Self::Nonvacuous => "Each clause can be exercised, and can fail.",
            Self::Constrained => {
                "No output or state field is left free, and no message is made up."
            }
            Self::Inductive => {
                "Assumptions on state hold after initialize and after each dispatch."
            }
            Self::Connection => "The senders' guarantees imply the receiver's assumptions.",
            Self::Implementation => {
                "The thread's Rust code meets each guarantee, and cannot panic."
            }
        }
    }
}

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Proven,
    /// Proven only if the outcome's `assumptions` hold.
    Assumed,
    Unknown,
    Timeout,
    Unsupported,
    /// There is no solver.
    Unavailable,
    Refuted,
}

impl Status {
    pub const ALL: [Status; 7] = {
        use Status::*;
        [
            Proven,
            Refuted,
            Assumed,
            Unknown,
            Timeout,
            Unsupported,
            Unavailable,
        ]
    };

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

/// Serializes as a line of `check --format json`.
#[derive(Clone, Debug, Serialize)]
pub struct Outcome {
    pub obligation: Obligation,
    pub thread: String,
    pub clauses: Vec<String>,
    pub status: Status,
    /// Whether the proof rests on assumptions that contradict each other.
    pub vacuous: bool,
    /// What it is about, where the clauses do not say: a field, or an entry point.
    pub subject: Option<String>,
    /// Why it is not a clean proof; otherwise empty.
    pub message: String,
    pub assumptions: Vec<String>,
    /// A refuted claim that something exists has none.
    #[serde(flatten, serialize_with = "counterexample")]
    pub counterexample: Option<Counterexample>,
    #[serde(skip)]
    pub thread_id: ThreadId,
    /// The indices of `clauses` in the thread's list.
    #[serde(skip)]
    pub clause_ids: Vec<usize>,
    /// Its first clause, or else its subject or thread.
    #[serde(skip)]
    pub span: Span,
    /// The line of the thread's Rust module that panics or is not supported.
    #[serde(skip)]
    pub code_line: Option<usize>,
}

impl Outcome {
    /// Whether it is proven, from assumptions that can hold.
    pub fn is_clean(&self) -> bool {
        self.status == Status::Proven && !self.vacuous
    }
}

/// Values that the evaluator has confirmed to refute an obligation, given its `assumptions`.
#[derive(Clone, Debug, Serialize)]
pub struct Counterexample {
    /// An object whose keys are the thread's GUMBOX parameters.
    #[serde(rename = "counterexample")]
    pub values: Json,
    /// Which variables it has: those that are judged in this phase.
    #[serde(skip)]
    pub phase: Phase,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub related: Vec<Related>,
    /// The names for which `injected!` is true.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub faults: Vec<String>,
}

/// Another dispatch in a counterexample: a sender's, or a second outcome of the same inputs.
#[derive(Clone, Debug, Serialize)]
pub struct Related {
    pub label: String,
    pub thread: String,
    pub values: Json,
}

/// Keeps the key, as null, where there is no counterexample.
fn counterexample<S: serde::Serializer>(
    value: &Option<Counterexample>,
    to: S,
) -> Result<S::Ok, S::Error> {
    match value {
        Some(counterexample) => counterexample.serialize(to),
        None => to.collect_map([("counterexample", ())]),
    }
}

/// What is known of one clause before the system runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClauseProof {
    pub thread: ThreadId,
    pub clause: usize,
    /// Whether the clause holds: of the code, for a guarantee; of the senders or the thread's own
    /// guarantees, for an assumption. `None` if no obligation claims that it does.
    pub status: Option<Status>,
    pub vacuous: bool,
    /// Every obligation that names the clause.
    pub obligations: Vec<(Obligation, Status)>,
}

/// The outcomes of [`check`](crate::check), clause by clause.
pub fn clause_proofs(model: &Model, outcomes: &[Outcome]) -> Vec<ClauseProof> {
    let decides = |outcome: &&&Outcome| match outcome.obligation {
        Obligation::Implementation => true,
        // These have a subject if they are about only a part of the clause.
        Obligation::Connection | Obligation::Inductive => {
            outcome.subject.is_none() || outcome.status == Status::Refuted
        }
        _ => false,
    };
    let proof = |(thread, clause)| {
        let about = |outcome: &&Outcome| {
            outcome.thread_id == thread && outcome.clause_ids.contains(&clause)
        };
        let about: Vec<_> = outcomes.iter().filter(about).collect();
        ClauseProof {
            thread,
            clause,
            status: about
                .iter()
                .filter(decides)
                .map(|outcome| outcome.status)
                .max(),
            vacuous: about.iter().filter(decides).any(|outcome| outcome.vacuous),
            obligations: about
                .iter()
                .map(|outcome| (outcome.obligation, outcome.status))
                .collect(),
        }
    };
    let threads = model.threads.iter().enumerate();
    let clauses =
        threads.flat_map(|(id, thread)| (0..thread.clauses.len()).map(move |clause| (id, clause)));
    clauses.map(proof).collect()
}
