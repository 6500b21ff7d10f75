//! The typed form of a model's contracts, and what they mean.

mod cells;
mod eval;
mod expr;
mod gumbox;
mod ir;
mod json;
#[cfg(feature = "random")]
pub mod random;
mod value;

pub use eval::{Calls, Evaluator, Scope, Truth, conjunction};
pub use expr::*;
pub use gumbox::{Oracle, OracleKind, Parameter};
pub use ir::*;
pub use json::ValueError;
pub use value::{Value, Values};
