//! Proofs and audits of contracts, with Z3.
//!
//! [`check`] decides every obligation of a model, and [`removable`] finds the run-time checks that
//! proofs make needless. Neither writes to a terminal.

mod context;
mod elide;
mod encode;
mod obligations;
mod outcome;
mod runner;
mod rust;
mod smt;
mod sym;

#[cfg(test)]
mod agreement;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use gumbomon_model::{Model, ThreadId};

pub use elide::{Level, Reason, Removal, removable};
pub use outcome::{
    ClauseProof, Counterexample, Obligation, Outcome, Related, Status, clause_proofs,
};

/// How obligations are decided.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The Z3 program.
    pub solver: PathBuf,
    /// The solver time that each obligation may take.
    pub timeout: Duration,
    /// The folder that keeps the solver's answers between runs.
    pub cache: Option<PathBuf>,
}

impl Default for Settings {
    /// The `z3` on the path, five seconds, and the user's cache.
    fn default() -> Self {
        let caches = (std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from))
            .filter(|folder| folder.is_absolute())
            .or_else(|| Some(std::env::home_dir()?.join(".cache")));
        Settings {
            solver: "z3".into(),
            timeout: Duration::from_secs(5),
            cache: caches.map(|folder| folder.join("gumbomon/proofs")),
        }
    }
}

/// The code of a project's threads.
#[derive(Clone, Debug, Default)]
pub struct Implementations {
    /// The text of each thread's Rust module.
    pub sources: BTreeMap<ThreadId, String>,
    /// The names for which `injected!` may be true, each with the thread in which it may.
    pub faults: BTreeSet<(ThreadId, String)>,
}

/// Decides the obligations of one thread, or of all, in a fixed order.
///
/// `progress` hears how many are done, and how many there are.
pub fn check(
    model: &Model,
    implementations: &Implementations,
    only: Option<ThreadId>,
    settings: &Settings,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Vec<Outcome> {
    let threads = (0..model.threads.len()).filter(|&id| only.is_none_or(|only| only == id));
    let tasks = threads.flat_map(|thread| obligations::of(model, implementations, thread));
    runner::run(model, &tasks.collect::<Vec<_>>(), settings, false, progress)
}
