//! Finds the run-time checks that proofs make needless.

use std::fmt;
use std::time::Duration;

use gumbomon_model::{Clause, Model, Phase, ThreadId};
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::obligations::implementation;
use crate::runner::{self, Decision, Failure, Task};
use crate::{Implementations, Obligation, Outcome, Settings};

/// A proof that takes longer is not worth a build's wait.
const TIMEOUT: Duration = Duration::from_secs(1);

/// Which checks to remove.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Level {
    /// Those that can never fire, on any value.
    #[default]
    Default,
    /// Also the guarantees that are proven of the thread's code.
    Proven,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    NeverFires,
    Implemented,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Reason::NeverFires => "true of every value",
            Reason::Implemented => "proven of the thread's code",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Removal {
    pub thread: ThreadId,
    /// An index into the thread's clauses.
    pub clause: usize,
    pub reason: Reason,
}

/// The clauses that need no check at run time, in order. Without a solver there are none.
///
/// Each rests on a clean proof. The proofs are made afresh from this model and these sources, and
/// only the solver's answers are cached, under the hash of each query. So no edit can keep a proof
/// that it invalidates.
pub fn removable(
    model: &Model,
    implementations: &Implementations,
    level: Level,
    settings: &Settings,
) -> Vec<Removal> {
    let (mut candidates, mut proofs) = (Vec::new(), Vec::new());
    for (id, thread) in model.threads.iter().enumerate() {
        // A spec function is the user's code, and the monitor may go on without its answer.
        let is_plain = |clause: &Clause| model.spec_functions_of(clause).is_empty();
        for clause in (0..thread.clauses.len()).filter(|&clause| is_plain(&thread.clauses[clause]))
        {
            candidates.push(Task::new(
                Obligation::Defined,
                id,
                vec![clause],
                move |cx| never_fires(cx, id, clause),
            ));
        }
        let mut assumptions = thread
            .clauses
            .iter()
            .filter(|clause| clause.role.is_judged_in(Phase::Assume));
        if level == Level::Proven && assumptions.all(is_plain) {
            proofs.extend(implementation::tasks(model, implementations, id));
        }
    }
    let count = candidates.len();
    candidates.extend(proofs.into_iter().filter(|task| !task.clauses.is_empty()));
    let settings = Settings {
        timeout: settings.timeout.min(TIMEOUT),
        ..settings.clone()
    };
    let outcomes = runner::run(model, &candidates, &settings, true, &|_, _| {});

    let (tautologies, proofs) = outcomes.split_at(count);
    let removal = |outcome: &Outcome| {
        let (thread, clause) = (outcome.thread_id, outcome.clause_ids[0]);
        // A clause on an output has a proof for each entry point.
        let about =
            |proof: &&Outcome| proof.thread_id == thread && proof.clause_ids.contains(&clause);
        let mut proofs = proofs.iter().filter(about).peekable();
        let reason = match outcome.is_clean() {
            true => Reason::NeverFires,
            false if proofs.peek().is_some() && proofs.all(Outcome::is_clean) => {
                Reason::Implemented
            }
            false => return None,
        };
        Some(Removal {
            thread,
            clause,
            reason,
        })
    };
    tautologies.iter().filter_map(removal).collect()
}

fn never_fires(cx: &Context, id: ThreadId, clause: usize) -> Decision {
    let contract = cx.contract(id)?;
    match cx.is_possible(cx.t.not(contract.truth(clause)?.holds))? {
        true => Failure::default().into(),
        false => cx.follows(cx.exercised(&contract, clause)?, "the clause never applies"),
    }
}
