//! The typed form of a model's contracts, and what they mean.

mod expr;
mod ir;

pub use expr::*;
pub use ir::*;
