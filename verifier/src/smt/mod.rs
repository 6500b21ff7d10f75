//! Formulas over bit-vectors, and how they are decided. Nothing here knows of contracts.

mod cache;
mod circuit;
mod op;
mod prover;
mod solver;
mod symmetry;
mod term;

pub use cache::Cache;
pub use circuit::{Assignment, Circuit, Gate};
pub use op::{Op, Width, mask, signed};
pub use prover::{Memo, Prover};
pub use solver::{Solver, Undecided};
pub use term::{FALSE, TRUE, Term, Terms};
